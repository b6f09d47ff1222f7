"""Metrics from another package, from a user's file, or from a plain function."""

import functools
import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import EntryPoint, entry_points
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

from layscore.errors import SetupError
from layscore.inputs.types import Pair
from layscore.metrics._interface import Context, Metric, Scored, column
from layscore.schema import Record

_MEMBERS = ("Options", "OUTPUTS", "LIBRARIES", "READS_SOURCE", "score")
_TEXTS = ("summary", "reference", "references", "article")


def installed_metrics() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="layscore.metrics")}


def load_installed(point: EntryPoint) -> Metric:
    return _checked(point.value, point.load)


def load_module(module: str, base: Path) -> Metric:
    """`module` is a path that ends in .py, which may start at `base`, or a name to import."""
    if not module.endswith(".py"):
        return load_installed(EntryPoint("", module, ""))
    path = (base / Path(module).expanduser()).resolve()
    try:
        return _run_file(path, path.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read the metric {path}: {error.strerror}.") from None


@functools.cache  # by content, so that a notebook sees an edit
def _run_file(path: Path, source: bytes) -> Metric:
    digest = hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:8]
    module = ModuleType(f"layscore_metric_{digest}")
    module.__file__ = str(path)

    def run() -> ModuleType:
        sys.modules[module.__name__] = module  # where dataclasses and pydantic look for it
        exec(compile(source, path, "exec"), vars(module))
        # Nobody raises the version of a file that they are still editing.
        vars(module)["VERSION"] = f"{getattr(module, 'VERSION', 1)}+{digest}"
        return module

    return _checked(str(path), run)


def _checked(name: str, load: Callable[[], Any]) -> Metric:
    try:
        metric: Metric = load()
    except Exception as error:  # somebody else's code may raise anything
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == name]
        place = f"{name}, line {lines[-1]}" if lines else name
        raise SetupError(f"The metric {place} fails to load: {error!r}. Correct it.") from error
    if missing := [member for member in _MEMBERS if not hasattr(metric, member)]:
        raise SetupError(f"The metric {name} lacks {', '.join(missing)}. Define them in it.")
    return metric


class FunctionMetric:
    """Its parameters' names say what it reads. Attributes may give direction, anchors, worst."""

    Options, OUTPUTS, LIBRARIES = Record, ("value",), ()

    def __init__(self, function: Callable[..., float]) -> None:
        inner = getattr(function, "func", function)  # of a functools.partial
        self.name = getattr(inner, "__name__", type(inner).__name__).strip("_")
        parameters = inspect.signature(function).parameters
        self._function, self._reads = function, [name for name in _TEXTS if name in parameters]
        direction = getattr(function, "direction", "higher")
        given = {"direction": direction, "anchors": getattr(function, "anchors", None)}
        try:
            inspect.signature(function).bind(**dict.fromkeys({"summary", *self._reads}))
            self.COLUMNS = [column(self.name, "value", self.name, "", **given)]
        except (TypeError, ValueError) as error:
            raise SetupError(
                f"The function {self.name} cannot be a metric ({error}). Define it with `def`, "
                "with the parameter summary, and any of reference, references and article."
            ) from None
        self.READS_SOURCE = "article" in parameters
        self.SEVERAL_REFERENCES = "references" in parameters
        self.READS_REFERENCES = "reference" in parameters or self.SEVERAL_REFERENCES
        worst = getattr(function, "worst", 0.0 if direction == "higher" else None)
        self.WORST = {} if worst is None else {"value": worst}
        try:
            code = inspect.getsource(inner if inspect.isroutine(inner) else type(inner))
        except (OSError, TypeError):  # typed at a prompt
            code = self.name
        bound = [*getattr(function, "args", ()), *getattr(function, "keywords", {}).values()]
        code += repr([value for value in bound if isinstance(value, str | Real)])
        self.VERSION = hashlib.sha256(code.encode()).hexdigest()[:8]

    def score(self, pairs: Sequence[Pair], options: Record, context: Context) -> Iterator[Scored]:
        for pair in pairs:
            given = pair.summary, pair.reference, list(pair.references), pair.source
            texts = {n: text for n, text in zip(_TEXTS, given, strict=True) if n in self._reads}
            if not hasattr(value := self._function(**texts), "__float__"):
                raise SetupError(f"{self.name} returned {type(value).__name__}. Return a number.")
            yield Scored({"value": float(value)})
