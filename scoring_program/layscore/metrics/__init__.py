"""Metrics. Each is one module here, found by its name, that defines the members of `Metric`.

Protocols import these modules to validate options, so heavy libraries load inside `score`.
"""

from __future__ import annotations

import functools
import pkgutil
import typing
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, cast

from layscore.inputs.types import Evidence, Pair
from layscore.metrics._interface import Column, Context, Direction, ModelOptions, Scored
from layscore.metrics._outside import installed_metrics, load_installed
from layscore.schema import Record

__all__ = [
    "Column",
    "Context",
    "Direction",
    "Evidence",
    "Metric",
    "ModelOptions",
    "Pair",
    "Record",
    "Scored",
    "load_metric",
]


class Metric(typing.Protocol):
    """The members of a metric's module. It may also define these:

    `VERSION`: raised with any change that moves a number; 1 by default.
    `SEVERAL_REFERENCES = True`: it reads `Pair.references`, not only `Pair.reference`.
    `WORST`: for each output, what an unusable summary gets under `on_invalid="worst"`.
    `from_totals(totals)`: makes it a corpus metric. `totals` is an array whose last axis is the
    sum of some examples' `Scored.statistics`; it returns an array for each output. An unusable
    summary's statistics come from `worst_statistics(pair, options)`.
    `groups(pairs, options)`: where a value depends on its batch mates, the indices of one
    submission's pairs for each call of `score`.
    """

    Options: type[Record]
    OUTPUTS: tuple[str, ...]
    LIBRARIES: tuple[str, ...]  # their versions are recorded with a result
    READS_SOURCE: bool

    def score(self, pairs: Sequence[Pair], options: Any, context: Context) -> Iterable[Scored]:
        """Yield one result per pair, in order. Pairs that share an article come together.

        A first call with no pairs lets a metric fail before any slow work has been done.
        """


def builtin_metrics() -> list[str]:
    return [m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_")]


@functools.cache
def load_metric(name: str) -> Metric:
    known = builtin_metrics()
    if name in known:
        return cast(Metric, import_module(f"{__name__}.{name}"))
    if name in (installed := installed_metrics()):
        return cast(Metric, load_installed(installed[name]))
    raise LookupError(f"there is no metric {name}; use one of {', '.join([*known, *installed])}")
