"""Whether two systems really differ: a paired randomisation test, corrected for all the tests.

If neither is better, swapping their summaries of any article is as likely as not. The p-value
is the share of swaps that give a difference at least as large, in either direction. It is
computed, not sampled: among many systems the corrected threshold lies far below 1 / resamples.
"""

import math
from itertools import product

import numpy as np

from layscore.results.resampling import TAIL, Floats, Sample

ALPHA = 0.05
_ENUMERATED = 12  # with no more differing examples, every swap is counted
_SIGNS = np.array([(1, *rest) for rest in product((1.0, -1.0), repeat=_ENUMERATED - 1)]).T
_NEWTON_STEPS = 60
_erfc = np.vectorize(math.erfc, otypes=[float])


def contributions(sample: Sample) -> list[Floats]:
    """What each example adds to its dataset's score, by system, column and example.

    A corpus score is no sum, so it is shared out by the jackknife.
    """
    observed = sample.observed()
    datasets = []
    for number, values in enumerate(sample.datasets):
        count = len(values)
        shares = values[..., : observed.shape[-1]] / count
        for column in sample.corpus:
            statistics = values[..., column.features]
            shares[..., column.index] = observed[number, :, column.index] / count
            if count > 1:
                without = column.of_totals(statistics.sum(axis=0) - statistics)
                shares[..., column.index] += (without.mean(axis=0) - without) * (1 - 1 / count)
        datasets.append(np.ascontiguousarray(np.moveaxis(shares, 0, -1)))
    return datasets


def gaps(ours: Floats, theirs: Floats) -> Floats:
    """The differences, without those that are floating-point noise."""
    differences = ours - theirs
    return np.where(np.abs(differences) > 1e-12 * np.abs(theirs), differences, 0)


def p_values(differences: Floats) -> Floats:
    """Two-sided, for the sum along the last axis."""
    rows = differences.reshape(-1, differences.shape[-1])
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    rows = rows / np.where(lengths > 0, lengths, 1)
    sizes, observed = np.abs(rows), np.abs(rows.sum(axis=1))
    differing = np.count_nonzero(rows, axis=1)
    p = 0.5 ** (differing - 1.0)  # where all differ one way, no other swap is as extreme
    few = differing <= _ENUMERATED
    mixed = ~few & (rows.min(axis=1) < 0) & (rows.max(axis=1) > 0)
    p[mixed] = np.maximum(p[mixed], _saddlepoint(sizes[mixed], observed[mixed]))
    largest = np.sort(sizes[few], axis=1)[:, -_ENUMERATED:]
    swapped = np.abs(largest @ _SIGNS[: largest.shape[1]])
    p[few] = (swapped >= observed[few, None] - 1e-9).mean(axis=1)
    return np.asarray(p).reshape(differences.shape[:-1])


def _saddlepoint(sizes: Floats, observed: Floats) -> Floats:
    """The chance that random signs on `sizes`, of unit length, sum to `observed` or beyond.

    Their sum has the cumulant function K(t) = sum(log cosh(t * size)). Where K'(t) = observed,
    the tail is that of a normal at w + log(u / w) / w (Barndorff-Nielsen's formula).
    """
    t, curvature = observed.copy(), np.ones(len(sizes))
    moving = np.arange(len(sizes))
    for _ in range(_NEWTON_STEPS):  # K' is concave, so the steps rise to the root
        part = sizes[moving]
        slopes = part * np.tanh(t[moving, None] * part)
        curvature[moving] = np.maximum(1 - np.einsum("ij,ij->i", slopes, slopes), 1e-14)
        step = (observed[moving] - slopes.sum(axis=1)) / curvature[moving]
        t[moving] += step
        moving = moving[step > 1e-4 * t[moving] + 1e-9]
        if not len(moving):
            break
    tilted = np.abs(t[:, None]) * sizes
    exponent = t * observed - (tilted + np.log1p(np.exp(-2 * tilted)) - math.log(2)).sum(axis=1)
    w = np.sqrt(2 * np.maximum(exponent, 1e-8))
    u = np.maximum(t, 1e-8) * np.sqrt(curvature)
    z = np.where(observed > 1e-3, w + np.log(u / w) / w, observed)  # at 0 the formula is 0 / 0
    chernoff = 2 * np.exp(-exponent)  # always an upper bound, and tight at the far end
    return np.asarray(np.minimum(np.minimum(_erfc(z / math.sqrt(2)), chernoff), 1))


def holm(p: Floats) -> Floats:
    return _step_down(p, p.ravel())


def holm_ryan(p: Floats) -> Floats:
    """Holm's correction for `p` by system, system and column, with Ryan's levels.

    Equality is transitive, so a column's equal systems form groups. Each system of a group
    brings an even share of the 5%, which the group's pairs split. A pair is then charged for the
    largest group that it could be in, and not for every pair of the column.
    """
    count = len(p)
    charged = np.empty_like(p)
    for column in range(p.shape[-1]):
        square = np.ascontiguousarray(p[..., column])
        for system, row in enumerate(square):
            # For each partner, how well every third system would fit in a group with both.
            fits = np.minimum(np.minimum(row, square[system:]), row[system:, None])
            fits.sort(axis=1)
            worst = (fits * np.arange(count - 1, -1, -1)).max(axis=1) / 2
            charged[system, system:, column] = charged[system:, system, column] = worst
            charged[system, system, column] = 0
    return _step_down(charged, charged.max(axis=1).ravel())


def _step_down(charged: Floats, holders: Floats) -> Floats:
    """From the smallest value up, multiply each by the number of `holders` not yet below it."""
    order = np.argsort(charged, axis=None)
    rising = charged.ravel()[order]
    remaining = len(holders) - np.searchsorted(np.sort(holders), rising)
    adjusted = np.empty(charged.size)
    adjusted[order] = np.maximum.accumulate(rising * remaining)
    return np.minimum(adjusted, 1).reshape(charged.shape)


def paired_tests(shares: Floats, baseline: int | None) -> tuple[Floats, Floats]:
    """Plain and corrected p-values by system, system and column; 1 for a pair not tested.

    `shares` holds contributions by system, column and example.
    """
    count = len(shares)
    p = np.ones((count, count, shares.shape[1]))
    if baseline is None:
        for a in range(count - 1):
            p[a, a + 1 :] = p[a + 1 :, a] = p_values(gaps(shares[a + 1 :], shares[a]))
        return p, np.where(np.eye(count, dtype=bool)[..., None], 1, holm_ryan(p))
    others = np.arange(count) != baseline
    adjusted = p.copy()
    p[others, baseline] = p_values(gaps(shares[others], shares[baseline]))
    adjusted[others, baseline] = holm(p[others, baseline])
    return p, adjusted


class Intervals:
    """95% paired bootstrap intervals. Drawn scores are kept as small offsets, in half the room."""

    def __init__(self, sample: Sample, resamples: int, seed: int) -> None:
        self.scores = sample.observed().mean(axis=0)
        self._offsets = np.empty((*self.scores.shape, resamples), dtype=np.float32)
        done = 0
        for batch in sample.drawn(resamples, seed):
            window = slice(done, done := done + batch.shape[1])
            self._offsets[..., window] = np.moveaxis(batch.mean(axis=0) - self.scores, 0, -1)

    def of(self, system: int, column: int, less: int | None = None) -> tuple[float, float]:
        """For a system's score, or for that `less` another system's."""
        score, drawn = self.scores[system, column], self._offsets[system, column]
        if less is not None:
            score, drawn = score - self.scores[less, column], drawn - self._offsets[less, column]
        positions = np.array([TAIL, 1 - TAIL]) * (len(drawn) - 1)
        low, high = (score + np.interp(positions, np.arange(len(drawn)), np.sort(drawn))).tolist()
        return low, high
