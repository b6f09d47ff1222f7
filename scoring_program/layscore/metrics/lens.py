"""LENS: a learned rating, from 0 to 100, of a summary as a simplification of the abstract."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Literal

from layscore.metrics import Context, ModelOptions, Pair, Scored, column
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.published import locate_lens

OUTPUTS = ("lens",)
COLUMNS = [
    column(
        "LENS",
        "lens",
        "Readability",
        "A learned rating of simplification.",
        decimals=2,
        range=(0, 100),
    )
]
MODEL = "davidheineman/lens"
LIBRARIES = ("torch", "transformers")
READS_SOURCE = True
WORST = {"lens": 0.0}
_MAX_TOKENS = {"0.1.1": 512, "0.2.0": 510}
_BATCH = 8


class Options(ModelOptions):
    package: Literal["0.1.1", "0.2.0"] = "0.2.0"  # the version of lens-metric to reproduce
    append_newline: bool = False

    @property
    def has_batch_mates(self) -> bool:
        return self.package == "0.1.1"

    def locate(self, model: str, base: Path) -> Checkpoint:
        return locate_lens(model, base)


def groups(pairs: Sequence[Pair], options: Options) -> list[list[int]] | None:
    """0.1.1 sorts a dataset by the abstracts' lengths, and normalises each eight together."""
    if not options.has_batch_mates:
        return None
    import numpy as np

    # Its sort is unstable. For long doubles, NumPy runs that sort's plain form on any processor.
    lengths = np.array([len(_abstract(pair)) for pair in pairs], dtype=np.longdouble)
    order = np.argsort(lengths, kind="quicksort").tolist()
    return [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    from layscore.runtime.simplicity import SimplicityRater

    rater = context.keep(
        SimplicityRater, context.checkpoint, context.runtime, _MAX_TOKENS[options.package]
    )
    ending = "\n" if options.append_newline else ""
    together = options.has_batch_mates
    for window in rater.model.windows(pairs, lambda pair: together or pair.source):
        triples = [(_abstract(p), p.summary.lower() + ending, p.reference.lower()) for p in window]
        for rating, cut in rater.rate(triples, together):
            yield Scored({"lens": 100 * NormalDist().cdf(rating)}, cut)


def _abstract(pair: Pair) -> str:
    return pair.source.partition("\n")[0].lower()
