"""The rules of an evaluation: its datasets, metrics, columns and ranking."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

from pydantic import Field, StringConstraints, model_validator

from layscore.errors import SetupError
from layscore.inputs.types import DatasetRules, InputRules
from layscore.metrics import Column, Direction, Metric, ModelOptions, builtin_metrics, load_metric
from layscore.metrics._outside import load_module
from layscore.schema import Record

LowercaseName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]*$")]
# Columns of examples.csv, and words that Codabench's YAML parser would not read as text.
_RESERVED_KEYS = {"dataset", "id", "yes", "no", "on", "off", "true", "false", "null"}
# A result of format 1 is matched by a hash of these. Later options enter it only when changed.
_FORMAT_1_OPTIONS = {
    "rouge": ("stemming", "lcs", "target"),
    "readability": ("distance_from_reference",),
    "bertscore": ("layer",),
    "bartscore": ("max_tokens", "append_newline"),
    "factcc": ("max_tokens", "consistent_label"),
    "support": (),
}


class Dataset(Record):
    title: str
    reference_file: str | None = None
    reference_field: str | None = None
    source_field: str | None = None


class Overall(Record):
    rule: Literal["rank_sum", "mean_aspect", "columns", "fixed_scales"] = "rank_sum"
    columns: tuple[str, ...] = ()


class PhaseRules(Record):
    """A competition phase's own settings. None of them changes a score."""

    blind: bool = False
    time_limit: int | None = Field(default=None, gt=0)
    gpu: bool = False


class Protocol(Record):
    format: Literal[1] = 1
    name: str = Field(min_length=1)
    description: str = ""
    datasets: dict[LowercaseName, Dataset] = Field(min_length=1)
    lowercase: bool = False
    token_limit: int | None = Field(default=None, gt=0)
    metrics: dict[LowercaseName, dict[str, Any]] = Field(default_factory=dict)
    aspects: dict[str, Direction] = Field(min_length=1)
    columns: tuple[Column, ...] = Field(min_length=1)
    overall: Overall = Overall()
    phase: PhaseRules = PhaseRules()
    # Relative model folders start here. The loader sets it; it is no part of the rules.
    folder: Path = Field(default=Path(), exclude=True)
    # Only a file that the user named may run code, and none that was found beside some data.
    named_by_user: bool = Field(default=False, exclude=True)

    @model_validator(mode="after")
    def _check_cross_references(self) -> Self:
        seen: set[str] = set()
        for index, column in enumerate(self.columns):
            field = f"columns.{index}"
            if column.key.lower() in seen:
                raise ValueError(f"{field}.key: {column.key} is used twice")
            if column.key.lower() in _RESERVED_KEYS:
                raise ValueError(f"{field}.key: {column.key} is reserved; choose another")
            seen.add(column.key.lower())
            if column.aspect not in self.aspects:
                raise ValueError(f"{field}.aspect: use one of {', '.join(self.aspects)}")
            if column.metric is not None:
                self._check_output(column, field)
            _check_ends(column, field, self.overall)
        for aspect in self.aspects:
            if all(column.aspect != aspect for column in self.columns):
                raise ValueError(f"aspects.{aspect}: no column has this aspect")
        if (self.overall.rule == "columns") != bool(self.overall.columns):
            raise ValueError("overall.columns: give it with the rule 'columns', and only then")
        if unknown := [key for key in self.overall.columns if key not in self.keys]:
            raise ValueError(f"overall.columns: no column has the key {', '.join(unknown)}")
        for metric in {*self.metrics, *self.metric_names}:
            self._check_options(metric)
        return self

    def _check_output(self, column: Column, field: str) -> None:
        try:
            outputs = self.metric(column.metric or "").OUTPUTS
        except LookupError as error:
            raise ValueError(f"{field}.metric: {error.args[0]}") from None
        if column.output not in outputs:
            raise ValueError(f"{field}.output: use one of {', '.join(outputs)}")

    def _check_options(self, metric: str) -> None:
        try:
            options = self.options(metric)
        except (LookupError, ValueError) as error:
            separator = ": " if isinstance(error, LookupError) else "."
            raise ValueError(f"metrics.{metric}{separator}{error.args[0]}") from None
        models = getattr(options, "model", None)
        if isinstance(models, dict) and set(models) != set(self.datasets):
            raise ValueError(
                f"metrics.{metric}.model: give one model, or one each for "
                f"{', '.join(self.datasets)}"
            )

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(column.key for column in self.columns)

    @property
    def metric_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column.metric for column in self.columns if column.metric))

    def metric(self, name: str) -> Metric:
        if (module := self._module(name)) is None:
            return load_metric(name)
        if not self.named_by_user:
            raise LookupError(
                f"{name} runs code from its `module`, which only a protocol given with --protocol "
                "may do. For a platform, install the metric in the image, with an entry point"
            )
        return cast(Metric, load_module(module, self.folder))

    def options(self, metric: str) -> Record:
        given = dict(self.metrics.get(metric, {}))
        if self._module(metric) is not None:
            del given["module"]
        return self.metric(metric).Options.parse(given)

    def _module(self, metric: str) -> str | None:
        """Where the protocol says that a metric's code is. It never replaces a built-in one."""
        module = self.metrics.get(metric, {}).get("module")
        return None if module is None or metric in builtin_metrics() else str(module)

    def scoring_rules(self) -> dict[str, Any]:
        """All that decides a number, without wording, ranking rules or phase settings."""
        return {
            "datasets": {
                name: dataset.model_dump(exclude={"title", "reference_file"})
                for name, dataset in self.datasets.items()
            },
            "lowercase": self.lowercase,
            "token_limit": self.token_limit,
            "metrics": {name: _portable(name, self.options(name)) for name in self.metric_names},
            "columns": {c.key: [c.metric, c.output, c.scale] for c in self.columns},
        }

    @property
    def digest(self) -> str:
        rules = json.dumps(self.scoring_rules(), sort_keys=True)
        return hashlib.sha256(rules.encode()).hexdigest()[:16]

    def input_rules(self, datasets: Sequence[str] | None = None) -> InputRules:
        """What the readers need, for all datasets or for the named ones."""
        wanted = [name.lower() for name in datasets] if datasets else list(self.datasets)
        if unknown := [name for name in wanted if name not in self.datasets]:
            raise SetupError(
                f"The protocol {self.name} has no dataset {', '.join(unknown)}. "
                f"Choose from {', '.join(self.datasets)}."
            )
        every = [
            DatasetRules(name, d.title, d.reference_file or name, d.reference_field, d.source_field)
            for name, d in self.datasets.items()
        ]
        return InputRules(
            tuple(rules for rules in every if rules.name in wanted),
            self.token_limit,
            self.lowercase,
            left_out=tuple(rules for rules in every if rules.name not in wanted),
        )


def _portable(metric: str, options: Record) -> dict[str, Any]:
    rules = options.rules() if isinstance(options, ModelOptions) else options.model_dump()
    kept = {*_FORMAT_1_OPTIONS.get(metric, rules), *options.model_dump(exclude_defaults=True)}
    return {option: value for option, value in rules.items() if option in kept}


def _check_ends(column: Column, field: str, overall: Overall) -> None:
    low, high = column.range or (None, None)
    if low is not None and high is not None and low >= high:
        raise ValueError(f"{field}.range: give the lowest possible value, then the highest")
    if column.anchors:
        worst, best = column.anchors
        if worst == best or (best > worst) != (column.direction == "higher"):
            raise ValueError(f"{field}.anchors: give the worst value, then the best")
    elif overall.rule == "fixed_scales":
        raise ValueError(f"{field}.anchors: the rule 'fixed_scales' needs [worst, best]")
