"""Metrics. Each is one module here, found by its name, that defines the members of `Metric`.

Protocols import these modules to validate options, so heavy libraries load inside `score`.
"""

import functools
import pkgutil
from importlib import import_module

from layscore.inputs.types import Evidence, Pair
from layscore.metrics._interface import Column, Context, Metric, ModelOptions, Scored, column
from layscore.metrics._outside import installed_metrics, load_installed
from layscore.schema import Record

__all__ = ["Column", "Context", "Evidence", "Metric", "ModelOptions", "Pair", "Record", "Scored"]
__all__ += ["column", "load_metric"]


@functools.cache
def builtin_metrics() -> list[str]:
    modules = pkgutil.iter_modules(__path__)
    return [m.name for m in modules if not (m.ispkg or m.name.startswith("_"))]


@functools.cache
def load_metric(name: str) -> Metric:
    known = builtin_metrics()
    if name in known:
        return import_module(f"{__name__}.{name}")
    if name in (installed := installed_metrics()):
        return load_installed(installed[name])
    raise LookupError(f"there is no metric {name}; use one of {', '.join([*known, *installed])}")
