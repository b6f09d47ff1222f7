"""What a metric is given and what it returns."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar, cast

from pydantic import Field, FiniteFloat

from layscore.inputs.types import Evidence, Pair
from layscore.runtime.checkpoints import Checkpoint, downloads, is_folder_name, locate
from layscore.runtime.runtime import Runtime
from layscore.schema import Record

Direction = Literal["higher", "lower"]
LENGTH = "Length"  # an aspect that describes summaries, and by default decides nothing
Kept = TypeVar("Kept")


class Column(Record):
    """One leaderboard column. Without `metric` it can be ranked but not computed."""

    key: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=36)
    title: str = Field(min_length=1, max_length=36)
    aspect: str
    direction: Direction
    metric: str | None = None
    output: str | None = None
    scale: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    decimals: int = Field(default=4, ge=1, le=10)
    aliases: tuple[str, ...] = ()
    description: str = ""
    range: tuple[FiniteFloat | None, FiniteFloat | None] | None = None  # its possible values
    anchors: tuple[FiniteFloat, FiniteFloat] | None = None  # worst and best, for fixed scales

    @property
    def sign(self) -> int:
        return 1 if self.direction == "higher" else -1


def column(key: str, output: str, aspect: str, description: str = "", **fields: Any) -> Column:
    """For a metric's `COLUMNS`. Higher is better by default, and `scale=100` is a percentage."""
    usual = {"decimals": 2, "range": (0, 100)} if fields.get("scale") == 100 else {}
    named = {"key": key, "title": key, "output": output, "aspect": aspect, "direction": "higher"}
    return Column.parse({**named, "description": description, **usual, **fields})


@dataclass(frozen=True)
class Scored:
    values: Mapping[str, float]
    cut: bool = False  # part of the summary lay beyond the model's window
    evidence: tuple[Evidence, ...] = ()
    statistics: tuple[float, ...] = ()  # what a corpus metric sums; see `Metric`
    # Warnings by code, each the end of a sentence that begins "3 of 24 summaries".
    remarks: Mapping[str, str] = field(default_factory=dict)


class ModelOptions(Record):
    """Options of a metric that runs a model: a hub name or a folder, or one per dataset."""

    model: str | dict[str, str]

    def model_for(self, dataset: str) -> str:
        return self.model if isinstance(self.model, str) else self.model[dataset]

    def rules(self) -> dict[str, Any]:
        """Where a folder lies changes no number, so only its name counts."""

        def portable(model: str) -> str:
            return Path(model).name if is_folder_name(model) else model

        if isinstance(self.model, str):
            return self.model_dump() | {"model": portable(self.model)}
        return self.model_dump() | {"model": {d: portable(m) for d, m in self.model.items()}}

    def caveats(self) -> list[str]:
        """Why these options make a run unofficial under any protocol."""
        return []

    def locate(self, model: str, base: Path) -> Checkpoint:
        return locate(model, base)

    def downloads(self, model: str, base: Path) -> list[str]:
        """What `locate` would fetch on a bare machine. A folder that lacks something is refused."""
        return downloads(model, base)

    def file_caveats(self, checkpoint: Checkpoint) -> list[str]:
        """Why the files that were found make a run unofficial."""
        return []


@dataclass(frozen=True)
class Context:
    runtime: Runtime = field(default_factory=Runtime)
    model: Checkpoint | None = None
    kept: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    def keep(self, make: Callable[..., Kept], *arguments: Hashable) -> Kept:
        """`make(*arguments)`, made once and kept for later calls, until the scorer frees it."""
        if (make, arguments) not in self.kept:
            self.kept[make, arguments] = make(*arguments)
        return cast(Kept, self.kept[make, arguments])

    @property
    def checkpoint(self) -> Checkpoint:
        if self.model is None:
            raise TypeError("only a metric whose options derive from ModelOptions has a model")
        return self.model


class Metric(Protocol):
    """The members of a metric's module. docs/protocols.md lists the optional ones."""

    Options: type[Record]
    OUTPUTS: tuple[str, ...]
    LIBRARIES: tuple[str, ...]  # their versions are recorded with a result
    READS_SOURCE: bool

    def score(self, pairs: Sequence[Pair], options: Any, context: Context) -> Iterable[Scored]:
        """Yield one result per pair, in order. Pairs that share an article come together.

        A first call with no pairs lets a metric fail before any slow work has been done.
        """


def reads_references(metric: Metric, options: Record) -> bool:
    reads = getattr(metric, "READS_REFERENCES", True)
    return bool(reads(options) if callable(reads) else reads)
