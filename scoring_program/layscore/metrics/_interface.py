"""What a metric is given and what it returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from layscore.checkpoints import Checkpoint, is_folder_name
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


class ModelOptions(Record):
    """Options of a metric that runs a model: a hub name or a folder, or one per dataset."""

    model: str | dict[str, str]

    def models_for(self, dataset: str) -> dict[str, str]:
        """The name of each model that the metric needs, by the option that holds it."""
        return {"model": self.model if isinstance(self.model, str) else self.model[dataset]}

    def rules(self) -> dict[str, Any]:
        """Where a folder lies changes no number, so only its name counts."""

        def portable(model: Any) -> Any:
            if isinstance(model, dict):
                return {dataset: portable(name) for dataset, name in model.items()}
            return Path(model).name if is_folder_name(model) else model

        options = self.model_dump()
        return {k: portable(v) if k.endswith("model") else v for k, v in options.items()}

    def caveats(self) -> list[str]:
        """Why these options make a run unofficial under any protocol."""
        return []


@dataclass(frozen=True)
class Context:
    runtime: Runtime = field(default_factory=Runtime)
    checkpoints: Mapping[str, Checkpoint] = field(default_factory=dict)
