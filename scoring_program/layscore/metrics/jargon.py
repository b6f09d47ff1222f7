"""Jargon: how hard a summary's words are for a lay reader, from 0 to 5. Lower is better."""

import functools
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from layscore.checks.characters import as_read
from layscore.errors import SetupError
from layscore.metrics import Context, Evidence, Pair, Record, Scored, column

OUTPUTS = ("jargon",)
_MEANS = "How rare the summary's words are in everyday English, from 0 to 5."
COLUMNS = [
    column("Jargon", "jargon", "Readability", _MEANS, direction="lower", decimals=3, range=(0, 5))
]
LIBRARIES = ("wordfreq",)
READS_SOURCE = False
READS_REFERENCES = False
WORST = {"jargon": 5.0}
TYPICAL = {"jargon": (1.6, 0.6)}

_WORD_LIST_VERSION = "3.1.1"
_FAMILIAR = 5.0  # Zipf: once in 10,000 words
_COMMONEST = 5.5  # about 300 words, most of them grammar
_HARDEST = 10
_HARDEST_WEIGHT = 0.3  # at which the two terms are about equal for a summary of 200 to 300 words
_PIECE = re.compile(r"[^\W_]+")
_CLITIC = re.compile(r"(?:\b(?:ca|wo)n['’]t|n['’]t|['’](?:s|d|m|re|ve|ll))(?=\W*$)")
_SPELLED_OUT = re.compile(r"\b(?:[^\W\d_][\W_]{1,3}){4,}[^\W\d_]\b")  # p. r. o. t. e. i. n
_LETTER = re.compile(r"[^\W\d_]")

Options = Record


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    if (installed := version("wordfreq")) != _WORD_LIST_VERSION:
        raise SetupError(f"Install wordfreq=={_WORD_LIST_VERSION} for Jargon, not {installed}.")
    for pair in pairs:
        words = dict.fromkeys(_words(pair.summary))
        rarity = {w: max(0.0, _FAMILIAR - _zipf(w)) for w in words if _zipf(w) < _COMMONEST}
        hardest = sorted(filter(rarity.get, rarity), key=lambda w: -rarity[w])[:_HARDEST]
        density = sum(rarity.values()) / (len(rarity) + 1)  # which cutting does not lower
        floor = _HARDEST_WEIGHT * sum(rarity[word] for word in hardest) / _HARDEST  # nor padding
        shown = [word for word in hardest if rarity[word] >= 1]
        yield Scored(
            {"jargon": max(density, floor)} if words else WORST,
            evidence=tuple(Evidence(word, "", rarity[word], "hard word") for word in shown),
        )


def _words(text: str) -> Iterator[str]:
    joined = _SPELLED_OUT.sub(lambda run: "".join(_LETTER.findall(run[0])), as_read(text))
    for token in joined.lower().split():
        pieces = _PIECE.findall(_CLITIC.sub("", token))
        yield from filter(_LETTER.search, ["".join(pieces)] if _is_one_word(pieces) else pieces)


def _is_one_word(pieces: list[str]) -> bool:
    """As `pro-te-in` is, whose syllables would pass for easy words; but not `up-to-date`."""
    letters = "".join(pieces)
    if len(pieces) < 3 or not letters.isalpha() or len(letters) > 3.5 * len(pieces):
        return False
    return not all(len(piece) > 1 and _zipf(piece) >= _FAMILIAR for piece in pieces)


@functools.lru_cache(maxsize=1 << 17)
def _zipf(word: str) -> float:
    from wordfreq import zipf_frequency

    return float(zipf_frequency(word, "en"))
