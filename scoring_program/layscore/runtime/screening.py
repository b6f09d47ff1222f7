"""Exact answers from fast arithmetic: bfloat16 for everything, float32 where it could matter."""

import copy
import logging
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import torch

from layscore.runtime import kernels
from layscore.runtime.model import Model

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Leeway = Callable[[Mapping[Item, float]], Mapping[Item, float]]

# In log-odds. docs/measurements.md has the errors that these rest on.
_LEAST_MARGIN = 0.15
_WIDEST_MARGIN = 1.0
_SAFETY = 4  # the margin is at least this many times the largest error that the run has seen
_FIRST_SAMPLE = 8
_SAMPLE_EVERY = 32
_WORTH_A_SECOND_NETWORK = 48  # items
_MOST_CONFIRMED = 1 / 3  # on a CPU, float32 alone is then as quick


class Screen(Generic[Item]):
    def __init__(self, model: Model, compute: Callable[[Any, list[Item]], dict[Item, float]]):
        """`compute(model, items)` gives log-odds. The model's weights are not loaded yet."""
        self._model, self._compute = model, compute
        self._rough: Model | None = None
        if model.dtype == torch.float32 and kernels.bfloat16_pays(model.device):
            self._rough = copy.copy(model)
            self._rough.dtype = torch.bfloat16
        self.margin = _LEAST_MARGIN
        self._seen = self.screened = self.confirmed = 0

    def log_odds(self, items: Iterable[Item], leeway: Leeway[Item]) -> dict[Item, float]:
        """Values that give float32's answer, and are float32's own wherever that could differ.

        `leeway` tells, for each of some values, how large an error would change the answer.
        """
        distinct = list(dict.fromkeys(items))
        self._seen += len(distinct)
        if self._rough is None or not distinct or self._seen < _WORTH_A_SECOND_NETWORK:
            return self._compute(self._model, distinct)
        rough = self._compute(self._rough, distinct)
        exact = self._confirm(rough, leeway) if all(map(math.isfinite, rough.values())) else None
        if exact is None:
            log.info("bfloat16 is too rough for this model, so all of it runs in float32.")
            self._rough = None
            return self._compute(self._model, distinct)
        self.screened += len(rough)
        self.confirmed += len(exact)
        if self.confirmed - _FIRST_SAMPLE > _MOST_CONFIRMED * self.screened:
            self._rough = None
        return rough | exact

    def _confirm(self, rough: dict[Item, float], leeway: Leeway[Item]) -> dict[Item, float] | None:
        """Exact values for a sample and for all within the margin, which their errors widen."""
        room = leeway(rough)
        closest = sorted(rough, key=room.__getitem__)
        due = [*closest[: 0 if self.screened else _FIRST_SAMPLE], *closest[::_SAMPLE_EVERY]]
        exact: dict[Item, float] = {}
        while True:
            due += (item for item in closest if room[item] <= self.margin)
            if not (due := [item for item in dict.fromkeys(due) if item not in exact]):
                return exact
            exact |= self._compute(self._model, due)
            self.margin = max(self.margin, *(_SAFETY * abs(exact[i] - rough[i]) for i in due))
            if self.margin > _WIDEST_MARGIN:
                return None
