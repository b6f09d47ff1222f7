"""Rank correlations and Krippendorff's alpha. What is undefined is NaN.

A resample is a row of weights: how often each item was drawn.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from layscore.results.resampling import TAIL, Floats

Estimate = tuple[float | None, tuple[float, float] | None]  # a value and its 95% interval

_DRAWS = [50] * 20  # resamples, in batches that fit in memory


def estimates(statistic: Callable[[Floats], Floats], groups: int, seed: int = 0) -> list[Estimate]:
    """`statistic` takes rows of weights for the groups, and gives a row of values for each."""
    generator, even = np.random.default_rng(seed), np.full(groups, 1 / groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        (observed,) = statistic(np.ones((1, groups)))
        batches = (generator.multinomial(groups, even, size).astype(float) for size in _DRAWS)
        drawn = np.vstack([statistic(weights) for weights in batches])
    found: list[Estimate] = []
    for value, values in zip(observed.tolist(), drawn.T, strict=True):
        values = values[np.isfinite(values)]
        ends = np.quantile(values, [TAIL, 1 - TAIL]) if groups > 1 and len(values) else None
        interval = None if ends is None else (float(ends[0]), float(ends[1]))
        found.append((value, interval) if np.isfinite(value) else (None, None))
    return found


def correlations(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Spearman's rho and Kendall's tau-b for each row of weights, in n log n."""
    order = np.lexsort((y, x))
    x, y, weights = x[order], y[order], weights[:, order]
    (x_ranks, x_ties), (y_ranks, y_ties) = ranks(x, weights), ranks(y, weights)
    products = [(weights * a * b).sum(axis=1) for a, b in _pairings(x_ranks, y_ranks)]
    changes = np.cumsum(np.r_[False, (np.diff(x) != 0) | (np.diff(y) != 0)])
    pairs, both_ties = weights.sum(axis=1) ** 2, ranks(changes, weights)[1]
    net = pairs - x_ties - y_ties + both_ties - 4 * _inversions(y, weights)
    return np.stack([_cosine(*products), _cosine(net, pairs - x_ties, pairs - y_ties)], axis=-1)


def ranks(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Mid-ranks less their mean; and the number of ordered pairs that tie, an item's own too."""
    _, levels, sizes = np.unique(values, return_inverse=True, return_counts=True)
    tied = np.add.reduceat(weights[:, np.argsort(levels)], sizes.cumsum() - sizes, axis=1)
    middles = tied.cumsum(axis=1) - (tied + tied.sum(axis=1, keepdims=True)) / 2
    return middles[:, levels], (tied**2).sum(axis=1)


def _inversions(values: Floats, weights: Floats) -> Floats:
    """Pairs whose earlier value is larger, counted at the first bit in which their ranks differ."""
    levels, total = np.unique(values, return_inverse=True)[1], np.zeros(len(weights))
    for bit in range(int(levels.max()).bit_length()):
        order = np.argsort(levels >> bit + 1, kind="stable")
        prefixes, ones = levels[order] >> bit + 1, weights[:, order] * (levels[order] >> bit & 1)
        before = ones.cumsum(axis=1) - ones
        before -= before[:, np.searchsorted(prefixes, prefixes)]
        total += (before * (weights[:, order] - ones)).sum(axis=1)
    return total


def row_correlations(x: Floats, y: Floats) -> Floats:
    """Rho and tau-b for each row of a few items, among which NaN is a gap in both."""
    signs = [(v[:, :, None] > v[:, None]).astype(np.int8) for v in (x, y)]
    signs = [above - above.swapaxes(1, 2) for above in signs]
    rho = [(a * b).sum(axis=1) for a, b in _pairings(*(s.sum(axis=2) * 1.0 for s in signs))]
    tau = [(a * b).sum(axis=(1, 2)) * 1.0 for a, b in _pairings(*signs)]
    with np.errstate(invalid="ignore"):
        return np.stack([_cosine(*rho), _cosine(*tau)], axis=-1)


def _pairings(x: Any, y: Any) -> list[tuple[Floats, Floats]]:
    return [(x, y), (x, x), (y, y)]


def _cosine(xy: Floats, xx: Floats, yy: Floats) -> Floats:
    return np.asarray(xy / np.sqrt(xx * yy))


def alpha(units: Sequence[Sequence[float]], ordinal: bool = False) -> float | None:
    """Krippendorff's, for an interval or an ordinal scale. Each unit has two ratings or more."""
    values = np.array([value for unit in units for value in unit])
    if len(set(values)) < 2:
        return None
    values = ranks(values, np.ones((1, len(values))))[0][0] if ordinal else values
    parts = np.split(values, np.cumsum([len(unit) for unit in units])[:-1])
    within = sum(len(part) * part.var(ddof=1) for part in parts)
    return float(1 - within / (len(values) * values.var(ddof=1)))
