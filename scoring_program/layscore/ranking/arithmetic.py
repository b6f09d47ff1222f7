"""The rule of docs/ranking.md, on one table or on a stack of them at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from layscore.metrics._interface import Direction
from layscore.protocols.rules import Protocol
from layscore.results.resampling import Floats

Places = NDArray[np.int64]

TIE = 1e-9  # on the normalised scale, far above floating-point noise
FIXED_DECIMALS = 8
CONSTANT = 1e-12  # a column's range, as a share of its size
BATCH_VALUES = 400_000  # small enough for the processor's cache


class Placings(NamedTuple):
    """Axes: any leading ones, then entries, then columns or aspects where there are any."""

    normalised: Floats
    aspect_scores: Floats
    aspect_places: Places
    overall: Floats
    places: Places


def aspect_directions(protocol: Protocol) -> dict[str, Direction]:
    """Which way each aspect's score is better. Fixed scales all run from worst to best."""
    if protocol.overall.rule == "fixed_scales":
        return dict.fromkeys(protocol.aspects, "higher")
    return protocol.aspects


def _normalise(by_column: Floats, protocol: Protocol) -> Floats:
    if protocol.overall.rule == "fixed_scales":
        worst, best = np.array([column.anchors for column in protocol.columns]).T[..., None]
        return np.asarray(np.clip((by_column - worst) / (best - worst), 0, 1) + 0.0)  # never -0.0
    low, high = by_column.min(axis=-1, keepdims=True), by_column.max(axis=-1, keepdims=True)
    constant = high - low <= CONSTANT * np.maximum(np.abs(low), np.abs(high))
    normalised = (by_column - low) / np.where(constant, np.inf, high - low)
    flipped = np.array([[c.direction != protocol.aspects[c.aspect]] for c in protocol.columns])
    return np.asarray(np.where(flipped & ~constant, 1 - normalised, normalised))


def work_out(scores: Floats, protocol: Protocol) -> Placings:
    """Rank `scores`, whose last two axes are entries and the protocol's columns."""
    by_column = np.ascontiguousarray(np.swapaxes(scores, -1, -2))  # reductions run along rows
    fixed = protocol.overall.rule == "fixed_scales"
    normalised = _normalise(by_column, protocol)

    def best_first(merit: Floats) -> Places:
        # On a grid, a third entry cannot come between two close ones and so tie all three.
        return place(-merit.round(FIXED_DECIMALS) if fixed else -merit)

    members = [[c.aspect == aspect for c in protocol.columns] for aspect in protocol.aspects]
    aspect_scores = np.stack([normalised[..., mask, :].mean(axis=-2) for mask in members], axis=-2)
    higher = np.array([[way == "higher"] for way in aspect_directions(protocol).values()])
    merit = np.where(higher, aspect_scores, 1 - aspect_scores)
    aspect_places = best_first(merit)

    if protocol.overall.rule == "rank_sum":
        overall = aspect_places.sum(axis=-2).astype(np.float64)
        places = place(overall)
    elif protocol.overall.rule in ("mean_aspect", "fixed_scales"):
        overall = merit.mean(axis=-2)
        places = best_first(overall)
    else:
        deciding = [protocol.keys.index(key) for key in protocol.overall.columns]
        overall = by_column[..., deciding[0], :]
        places = np.ones(overall.shape, dtype=np.int64)
        for index in deciding:
            sign = -1 if protocol.aspects[protocol.columns[index].aspect] == "higher" else 1
            within = place(sign * normalised[..., index, :])
            places = place(places * (overall.shape[-1] + 1.0) + within)
    by_entry = (np.swapaxes(a, -1, -2) for a in (normalised, aspect_scores, aspect_places))
    normalised, aspect_scores, aspect_places = by_entry
    return Placings(normalised, aspect_scores, aspect_places, overall, places)


def place(costs: Floats) -> Places:
    """Places along the last axis, lowest first. Ties share the best place: 1, 1, 1, 4."""
    order = np.argsort(costs, axis=-1)
    gaps = np.diff(np.take_along_axis(costs, order, axis=-1), axis=-1, prepend=-np.inf)
    firsts = np.where(gaps > TIE, np.arange(1, costs.shape[-1] + 1), 0)
    places = np.empty_like(order)
    np.put_along_axis(places, order, np.maximum.accumulate(firsts, axis=-1), axis=-1)
    return places


def batches(count: int, values_each: int) -> Iterator[range]:
    """Split `count` tables into batches, so that memory does not grow with their number."""
    step = max(16, BATCH_VALUES // max(1, values_each))
    return (range(start, min(start + step, count)) for start in range(0, count, step))
