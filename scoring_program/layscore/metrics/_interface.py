"""What a metric is given and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from layscore.runtime import Runtime
from layscore.schema import Record


@dataclass(frozen=True)
class Pair:
    """A summary with the texts that it is judged against."""

    summary: str
    reference: str = ""
    source: str = ""


@dataclass(frozen=True)
class Evidence:
    """A summary sentence, the article's passage that it was judged on, and its value."""

    sentence: str
    passage: str
    value: float


@dataclass(frozen=True)
class Scored:
    values: Mapping[str, float]
    cut: bool = False  # part of the summary lay beyond the model's window
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Checkpoint:
    """A model on this machine. `revision` is the hub's commit or a hash of the folder."""

    name: str
    folder: Path
    revision: str


class ModelOptions(Record):
    """Options of a metric that runs a model: a hub name or a folder, or one per dataset."""

    model: str | dict[str, str]

    def model_for(self, dataset: str) -> str:
        return self.model if isinstance(self.model, str) else self.model[dataset]


@dataclass(frozen=True)
class Context:
    runtime: Runtime = field(default_factory=Runtime)
    checkpoint: Checkpoint | None = None
    advance: Callable[[float], None] = lambda pairs_done: None

    def counting(self, steps: int, pairs: int) -> Context:
        """The same context for work whose `steps` together finish `pairs` pairs."""
        return replace(self, advance=lambda done: self.advance(done * pairs / steps))
