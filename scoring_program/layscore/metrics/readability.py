"""Flesch-Kincaid grade, Dale-Chall score and Coleman-Liau index, from textstat 0.7.3."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from layscore.errors import SetupError
from layscore.metrics import Context, Pair, Record, Scored

OUTPUTS = ("fkgl", "dcrs", "cli")
LIBRARIES = ("textstat", "pyphen")
READS_SOURCE = False
_AGREEING_VERSIONS = ("0.7.3", "0.7.4")


class Options(Record):
    distance_from_reference: bool = False


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    statistics = _textstat()

    def measure(text: str) -> dict[str, float]:
        return {
            "fkgl": statistics.flesch_kincaid_grade(text),
            "dcrs": statistics.dale_chall_readability_score(text),
            "cli": statistics.coleman_liau_index(text),
        }

    for pair in pairs:
        values = measure(pair.summary)
        if options.distance_from_reference:
            reference = measure(pair.reference)
            values = {name: abs(value - reference[name]) for name, value in values.items()}
        yield Scored(values)


def _textstat() -> Any:
    remedy = "Run: pip install textstat==0.7.3 'setuptools<81'"
    if (installed := version("textstat")) not in _AGREEING_VERSIONS:
        raise SetupError(f"textstat {installed} does not give the official numbers. {remedy}")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "pkg_resources is deprecated")
            from textstat.textstat import textstatistics
    except ImportError as error:
        raise SetupError(f"textstat cannot be imported ({error}). {remedy}") from None

    # Our own instance: a caller may have changed the shared one's language or rounding.
    statistics = textstatistics()
    # textstat remembers 128 words; a corpus repeats tens of thousands.
    remember = functools.lru_cache(maxsize=1 << 17)
    statistics.pyphen.positions = remember(statistics.pyphen.positions)
    statistics.is_difficult_word = remember(statistics.is_difficult_word)
    return statistics
