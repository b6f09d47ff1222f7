"""The rules of an evaluation: its datasets, metrics, columns and ranking."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from layscore.errors import SetupError
from layscore.inputs.types import DatasetRules, InputRules
from layscore.metrics import Column, Metric, ModelOptions, builtin_metrics, load_metric
from layscore.metrics._interface import Direction
from layscore.metrics._outside import load_module
from layscore.schema import Record

LowercaseName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]*$")]
# Columns of examples.csv, and words that Codabench's YAML parser would not read as text.
_RESERVED_KEYS = {"dataset", "id", "warnings", "yes", "no", "on", "off", "true", "false", "null"}
# Stored results hold a hash of these options. Any other of these metrics enters it once changed.
_ALWAYS_HASHED = {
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


class Inputs(Record):
    """The part of a protocol that reading needs, and that runs no code."""

    name: str = Field(min_length=1)
    datasets: dict[LowercaseName, Dataset] = Field(min_length=1)
    lowercase: bool = False
    compose_accents: bool = True
    token_limit: int | None = Field(default=None, gt=0)
    any_metrics: bool = False  # it is nobody's edition, so no choice of metrics departs from it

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
            compose_accents=self.compose_accents,
            takes_wordless=self.any_metrics,
        )


class Protocol(Inputs):
    format: Literal[1] = 1
    description: str = ""
    metrics: dict[LowercaseName, dict[str, Any]] = Field(default_factory=dict)
    aspects: dict[str, Direction] = Field(default_factory=dict)
    columns: tuple[Column, ...] = ()
    overall: Overall = Overall()
    phase: PhaseRules = PhaseRules()
    # The rest is no part of a file. Relative paths start at `folder`.
    folder: Path = Field(default=Path(), exclude=True)
    # Only a file that the user named may run code, and none that was found beside some data.
    named_by_user: bool = Field(default=False, exclude=True)
    functions: dict[str, Any] = Field(default_factory=dict, exclude=True)  # as metrics, by name

    @model_validator(mode="after")
    def _check_cross_references(self) -> Self:
        for metric in dict.fromkeys([*self.metrics, *self.metric_names]):
            self._check_options(metric)
        if not self.columns:
            raise ValueError("metrics: name at least one, or list `columns`")
        for index, column in enumerate(self.columns):
            if fault := self._column_fault(column, self.keys[:index]):
                raise ValueError(f"columns.{index}.{fault}")
        if unused := sorted(self.aspects.keys() - {column.aspect for column in self.columns}):
            raise ValueError(f"aspects.{unused[0]}: no column has this aspect")
        if (self.overall.rule == "columns") != bool(self.overall.columns):
            raise ValueError("overall.columns: give it with the rule 'columns', and only then")
        if unknown := [key for key in self.overall.columns if key not in self.keys]:
            raise ValueError(f"overall.columns: no column has the key {', '.join(unknown)}")
        return self

    def _column_fault(self, column: Column, earlier: Sequence[str]) -> str | None:
        low, high = column.range or (None, None)
        if fault := key_fault(column.key, earlier):
            return f"key: {fault}"
        if column.aspect not in self.aspects:
            return f"aspect: use one of {', '.join(self.aspects)}"
        if column.metric and column.output not in (outputs := self.metric(column.metric).OUTPUTS):
            return f"output: use one of {', '.join(outputs)}"
        if low is not None and high is not None and low >= high:
            return "range: give the lowest possible value, then the highest"
        if column.anchors:
            worst, best = column.anchors
            if worst == best or (best > worst) != (column.direction == "higher"):
                return "anchors: give the worst value, then the best"
        elif self.overall.rule == "fixed_scales":
            return f"anchors: the rule 'fixed_scales' needs [worst, best] for {column.key}"
        return None

    def _check_options(self, metric: str) -> None:
        try:
            models = getattr(self.options(metric), "model", None)
        except (LookupError, ValueError) as error:
            separator = ": " if isinstance(error, LookupError) else "."
            raise ValueError(f"metrics.{metric}{separator}{error.args[0]}") from None
        if isinstance(models, dict) and set(models) != set(self.datasets):
            each = ", ".join(self.datasets)
            raise ValueError(f"metrics.{metric}.model: give one model, or one each for {each}")

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(column.key for column in self.columns)

    @property
    def metric_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column.metric for column in self.columns if column.metric))

    def metric(self, name: str) -> Metric:
        """A `module` never replaces a built-in metric."""
        module = self.metrics.get(name, {}).get("module")
        if module is None or name in builtin_metrics():
            return self.functions.get(name) or load_metric(name)
        if not self.named_by_user:
            raise LookupError(
                f"{name} runs code from its `module`, which a protocol that was found beside data "
                "may not do. If you trust it, give this file with --protocol"
            )
        return load_module(str(module), self.folder)

    def options(self, name: str) -> Record:
        metric, given = self.metric(name), dict(self.metrics.get(name, {}))
        if name not in builtin_metrics():
            given.pop("module", None)
        usual = {"model": metric.MODEL} if hasattr(metric, "MODEL") else {}
        return metric.Options.parse(usual | given)

    def default_columns(self, name: str) -> list[Column]:
        metric = self.metric(name)
        return [c.model_copy(update={"metric": name}) for c in getattr(metric, "COLUMNS", ())]

    def with_metrics(self, names: Iterable[str]) -> Self:
        """Each of these metrics that has no column gets its default ones. Raises LookupError."""
        columns, aspects = list(self.columns), dict(self.aspects)
        for name in (name for name in dict.fromkeys(names) if name not in self.metric_names):
            if not (added := self.default_columns(name)):
                raise LookupError(f"{name} has no COLUMNS. Define them, or list it in `columns`")
            for column in added:
                if fault := key_fault(column.key, [c.key for c in columns]):
                    raise LookupError(f"{name} cannot add its column: {fault}")
                columns.append(column)
                aspects.setdefault(column.aspect, column.direction)
        return self.model_copy(update={"columns": tuple(columns), "aspects": aspects})

    def scoring_rules(self) -> dict[str, Any]:
        """What decides a number, without wording, ranking rules or phase settings."""
        unread = {"title", "reference_file"}
        return {
            "datasets": {name: d.model_dump(exclude=unread) for name, d in self.datasets.items()},
            "lowercase": self.lowercase,
            "token_limit": self.token_limit,
            "metrics": {name: _portable(name, self.options(name)) for name in self.metric_names},
            "columns": {c.key: [c.metric, c.output, c.scale] for c in self.columns},
        }

    @property
    def digest(self) -> str:
        rules = json.dumps(self.scoring_rules(), sort_keys=True)
        return hashlib.sha256(rules.encode()).hexdigest()[:16]


def key_fault(key: str, taken: Iterable[str]) -> str | None:
    if key.lower() in _RESERVED_KEYS:
        return f"{key} is reserved; choose another"
    return f"{key} is used twice" if key.lower() in map(str.lower, taken) else None


def _portable(metric: str, options: Record) -> dict[str, Any]:
    rules = options.rules() if isinstance(options, ModelOptions) else options.model_dump()
    kept = {*_ALWAYS_HASHED.get(metric, rules), *options.model_dump(exclude_defaults=True)}
    return {option: value for option, value in rules.items() if option in kept}
