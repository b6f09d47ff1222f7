"""Several columns as one number: their weights, and the reward that TRL's trainers ask for."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from layscore.errors import SetupError
from layscore.metrics import Column
from layscore.metrics._interface import LENGTH
from layscore.protocols.rules import Protocol

Weights = Mapping[Column, float]


def column_weights(
    protocol: Protocol, columns: Sequence[Column], given: Mapping[str, float] | None
) -> Weights:
    """Shares that add up to 1: as `given`, or else the same for each aspect and within it."""
    by_key = {column.key.lower(): column for column in columns}
    if unknown := [key for key in given or () if key.lower() not in by_key]:
        keys = ", ".join(column.key for column in columns)
        raise SetupError(f"No column is called {', '.join(unknown)}. Give weights to {keys}.")
    if given:
        if not (all(0 <= weight < math.inf for weight in given.values()) and any(given.values())):
            raise SetupError("Give weights of 0 or more, not all 0. A column keeps its direction.")
        weights = {by_key[key.lower()]: weight for key, weight in given.items() if weight}
    else:
        columns = [c for c in columns if c.key in protocol.overall.columns] or columns
        columns = [column for column in columns if column.aspect != LENGTH] or columns
        left_out = {c: getattr(protocol.metric(c.metric or ""), "UNWEIGHTED", ()) for c in columns}
        covered = {c.metric for c in columns if c.output not in left_out[c]}
        columns = [c for c in columns if c.output not in left_out[c] or c.metric not in covered]
        sizes = Counter(column.aspect for column in columns)
        weights = {column: 1 / sizes[column.aspect] for column in columns}
    return {column: weight / sum(weights.values()) for column, weight in weights.items()}


@dataclass(frozen=True)
class Reward:
    """From 0 to 1 on a fixed scale. A blank, looping or stop-stuffed completion gets 0."""

    __name__ = "layscore"  # TRL logs it

    measure: Callable[..., list[dict[Column, float]]]
    protocol: Protocol
    weights: Weights
    fields: Mapping[str, str]  # the training data's columns for `references` and `articles`

    def __call__(self, completions: Sequence[Any], **data: Any) -> list[float]:
        if missing := [name for name in self.fields.values() if name not in data]:
            known = ", ".join(name for name, given in data.items() if isinstance(given, list))
            raise SetupError(f"The data has no column {missing[0]}. Name one of {known}.")
        texts = {role: data[name] for role, name in self.fields.items()}
        every = self.measure(self.weights, completions, **texts)
        return [math.fsum(map(self._share, values, values.values())) for values in every]

    def _share(self, column: Column, value: float) -> float:
        """0.25 for a poor value, 0.75 for a good one. Clipping would leave nothing to learn."""
        typical = getattr(self.protocol.metric(column.metric or ""), "TYPICAL", {})
        low, high = column.range or (None, None)
        ends = (0.0, column.scale) if low is None or high is None else (low, high)
        usual = [end * column.scale for end in typical.get(column.output, ())]
        poor, good = column.anchors or usual or sorted(ends, reverse=column.direction == "lower")
        distance = 2 * (value - poor) / (good - poor) - 1
        return self.weights[column] * (1 + distance / (1 + abs(distance))) / 2
