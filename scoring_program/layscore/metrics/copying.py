"""The share of a summary that is lifted from its article, from 0 to 1, and its length in words."""

from collections.abc import Iterator, Sequence

from layscore.checks.copying import copied_share, copied_stretches
from layscore.metrics import Context, Pair, Record, Scored, column
from layscore.metrics._interface import LENGTH

OUTPUTS = ("copied", "words")
_COPIED = "The share of the summary that is lifted from the article, even with small changes."
_WORDS = "The summary's length, between spaces."
COLUMNS = [
    column("Copied", "copied", "Readability", _COPIED, direction="lower", scale=100),
    column("Words", "words", LENGTH, _WORDS, direction="lower", decimals=1, range=(0, None)),
]
LIBRARIES = ()
READS_SOURCE = True
READS_REFERENCES = False
WORST = {"copied": 1.0, "words": 0.0}  # no length is worst: the call's longest takes its place

Options = Record


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    for pair in pairs:
        yield Scored(
            {"copied": copied_share(pair.summary, pair.source), "words": len(pair.summary.split())},
            evidence=copied_stretches(pair.summary, pair.source),
        )
