"""Corpus SARI from 0 to 100, as EASSE defines it: lower case, 13a tokens, 1- to 4-grams.

A summary adds, keeps and deletes n-grams of its article, and so do the references. Each operation
has an F1 for each order, from counts summed over the dataset, and SARI is the mean of the twelve.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from layscore.metrics import Context, Pair, Record, Scored, column

OUTPUTS = ("sari", "add", "keep", "delete")
_MEANS = "Words added, kept and deleted as the references do, over a whole dataset."
COLUMNS = [column("SARI", "sari", "Relevance", _MEANS, decimals=2, range=(0, 100))]
LIBRARIES = ("sacrebleu",)
READS_SOURCE = True
SEVERAL_REFERENCES = True
WORST = dict.fromkeys(OUTPUTS, 0.0)
_ORDERS = range(1, 5)

Options = Record
Grams = Counter[tuple[str, ...]]


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    import numpy as np
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    tokenise = Tokenizer13a()
    for pair in pairs:
        texts = pair.source, pair.summary, *pair.references
        article, summary, *references = (tokenise(text.lower()).split() for text in texts)
        counts = [
            _counts(_grams(n, article), _grams(n, summary), _grams(n, *references), len(references))
            for n in _ORDERS
        ]
        statistics = np.ravel(counts)
        values = {output: float(value) for output, value in from_totals(statistics).items()}
        yield Scored(values, statistics=tuple(statistics.tolist()))


def _grams(order: int, *texts: list[str]) -> Grams:
    runs = (zip(*(words[start:] for start in range(order)), strict=False) for words in texts)
    return Counter(gram for run in runs for gram in run)


def _counts(article: Grams, summary: Grams, references: Grams, weight: int) -> list[list[int]]:
    """For each operation, the changes that summary and references share, then the sum of theirs."""
    added = [{gram for gram in grams if gram not in article} for grams in (summary, references)]
    kept = both = 0
    for gram in summary.keys() | references.keys():
        most = weight * article[gram]
        ours, theirs = min(most, weight * summary[gram]), min(most, references[gram])
        kept, both = kept + ours + theirs, both + min(ours, theirs)
    whole = weight * article.total()  # what is not kept is deleted
    additions = [len(added[0] & added[1]), len(added[0]) + len(added[1])]
    return [additions, [both, kept], [whole - kept + both, 2 * whole - kept]]


def worst_statistics(pair: Pair, options: Options) -> tuple[float, ...]:
    """As many changes as a reference makes, and none right. A blank would earn its deletions."""
    (copy,) = score([replace(pair, summary=pair.reference)], options, Context())
    return tuple(count if place % 2 else 0 for place, count in enumerate(copy.statistics))


def from_totals(totals: Any) -> dict[str, Any]:
    """The last axis holds `_counts` for each order."""
    import numpy as np

    counts = np.reshape(totals, (*totals.shape[:-1], len(_ORDERS), 3, 2))
    parts = (200 * counts[..., 0] / np.maximum(counts[..., 1], 1)).mean(axis=-2)
    return dict(zip(OUTPUTS, (parts.mean(axis=-1), *np.moveaxis(parts, -1, 0)), strict=True))
