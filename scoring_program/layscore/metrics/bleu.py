"""Corpus BLEU from 0 to 100, as sacreBLEU defines it: case kept, 13a tokens, exp smoothing."""

from collections.abc import Iterator, Sequence
from typing import Any

from layscore.metrics import Context, Pair, Record, Scored, column

OUTPUTS = ("bleu",)
_MEANS = "Runs of up to four words shared with the references, over a whole dataset."
COLUMNS = [column("BLEU", "bleu", "Relevance", _MEANS, decimals=2, range=(0, 100))]
LIBRARIES = ("sacrebleu",)
READS_SOURCE = False
SEVERAL_REFERENCES = True
WORST = {"bleu": 0.0}
_ORDERS = 4

Options = Record


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    from sacrebleu.metrics.bleu import BLEU

    # The effective order changes no count. It keeps a three-word summary from showing 0.
    bleu = BLEU(tokenize="13a", max_ngram_order=_ORDERS, effective_order=True)
    for pair in pairs:
        found = bleu.sentence_score(pair.summary, pair.references)
        statistics = found.sys_len, found.ref_len, *found.counts, *found.totals
        yield Scored({"bleu": min(found.score, 100.0)}, statistics=statistics)


def worst_statistics(pair: Pair, options: Options) -> tuple[float, ...]:
    """A summary that adds no length, and misses as many n-grams as the reference has."""
    (copy,) = score([Pair(pair.reference, pair.reference)], options, Context())
    return 0, copy.statistics[1], *[0] * _ORDERS, *copy.statistics[-_ORDERS:]


def from_totals(totals: Any) -> dict[str, Any]:
    """The last axis holds both lengths, then each order's matched n-grams, then all its n-grams."""
    import numpy as np

    length, reference_length = totals[..., 0], totals[..., 1]
    matched, written = totals[..., 2 : 2 + _ORDERS], totals[..., 2 + _ORDERS :]
    # Each order without a match counts as half of what the last such order did.
    smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=-1))
    with np.errstate(divide="ignore", invalid="ignore"):
        brevity = np.minimum(0, 1 - reference_length / length)
        bleu = 100 * np.exp(brevity + np.log(smoothed / written).mean(axis=-1))
    return {"bleu": np.where(matched.any(axis=-1) & written.all(axis=-1), bleu, 0.0)}
