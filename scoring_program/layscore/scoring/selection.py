"""What one run scores, and whether that is the official thing."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, cast

from layscore.errors import SetupError
from layscore.inputs.types import InputRules
from layscore.metrics import Column, ModelOptions
from layscore.protocols import builtin_files, load_protocol
from layscore.protocols.rules import Protocol
from layscore.runtime.checkpoints import Checkpoint, require_neural_extra
from layscore.schema import Record
from layscore.scoring.jobs import definition, library_versions


@dataclass(frozen=True)
class Selection:
    protocol: Protocol
    columns: tuple[Column, ...]
    rules: InputRules
    limit: int | None = None
    declared: Protocol | None = None  # before the caller chose other models

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(column.metric for column in self.columns if column.metric))

    @property
    def datasets(self) -> list[str]:
        return [dataset.name for dataset in self.rules.datasets]

    @functools.cached_property
    def options(self) -> dict[str, Record]:
        return {metric: self.protocol.options(metric) for metric in self.metrics}

    @functools.cached_property
    def checkpoints(self) -> dict[tuple[str, str], Checkpoint]:
        """By metric and dataset. Asking for them downloads those that are missing."""
        options = {name: o for name, o in self.options.items() if isinstance(o, ModelOptions)}
        if neural := [name for name in options if "torch" in self.protocol.metric(name).LIBRARIES]:
            require_neural_extra(neural)
        find = functools.cache(
            lambda name, model: options[name].locate(model, self.protocol.folder)
        )
        return {
            (name, dataset): find(name, options[name].model_for(dataset))
            for name in options
            for dataset in self.datasets
        }

    @functools.cached_property
    def signed(self) -> dict[str, Any]:
        """The part of the signature that is the same for any references."""
        protocol, models = self.protocol, {}
        for (metric, dataset), model in self.checkpoints.items():
            shared = all(self.checkpoints[metric, other] == model for other in self.datasets)
            models[metric if shared else f"{metric}.{dataset}"] = str(model)
        options = protocol.model_dump(include={"lowercase", "token_limit"}, exclude_defaults=True)
        for metric, chosen in self.options.items():
            changed = chosen.model_dump(mode="json", exclude_defaults=True, exclude={"model"})
            options |= {f"{metric}.{option}": value for option, value in changed.items()}
        metrics = {name: protocol.metric(name) for name in self.metrics}
        return {
            "protocol": protocol.name,
            "protocol_hash": protocol.digest,
            "definitions": {name: definition(metric) for name, metric in metrics.items()},
            "options": options,
            "models": models,
            "libraries": library_versions(*(n for m in metrics.values() for n in m.LIBRARIES)),
        }

    @functools.cached_property
    def unofficial(self) -> tuple[str, ...]:
        protocol = self.protocol
        reasons = unofficial_reasons(protocol, self.metrics, self.declared)
        for (metric, _), checkpoint in self.checkpoints.items():
            reasons += cast(ModelOptions, self.options[metric]).file_caveats(checkpoint)
        if left_out := [c.key for c in protocol.columns if c not in self.columns]:
            reasons.append(f"not scored: {', '.join(left_out)}")
        if len(self.datasets) < len(protocol.datasets):
            reasons.append(f"scored on {', '.join(self.datasets)} only")
        return tuple(dict.fromkeys(reasons))


def select(
    protocol: Protocol,
    metrics: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    limit: int | None = None,
    models: Mapping[str, str | Path] | None = None,
) -> Selection:
    """By default, every dataset and every column that layscore can compute."""
    if limit is not None and (
        isinstance(limit, bool) or not isinstance(limit, Integral) or limit < 1
    ):
        raise SetupError(f"The limit is {limit!r}. Give a whole number above 0.")
    declared = protocol
    for metric, model in (models or {}).items():
        protocol = _with_model(protocol, metric.lower(), str(model))
    wanted = [name.lower() for name in metrics] if metrics else list(protocol.metric_names)
    require_computable(protocol, wanted if metrics else [])
    if unknown := [name for name in wanted if name not in protocol.metric_names]:
        raise SetupError(
            f"The protocol {protocol.name} has no metric {', '.join(unknown)}. Choose from "
            f"{', '.join(protocol.metric_names)}, or choose another protocol."
        )
    columns = tuple(column for column in protocol.columns if column.metric in wanted)
    if not columns:
        raise SetupError(f"No column of {protocol.name} names a metric. It can only be ranked.")
    return Selection(protocol, columns, protocol.input_rules(datasets), limit, declared)


def require_computable(protocol: Protocol, names: Sequence[str]) -> None:
    wanted = {name.lower() for name in names}
    if beyond := [c.key for c in protocol.columns if not c.metric and c.key.lower() in wanted]:
        raise SetupError(
            f"layscore cannot compute {', '.join(beyond)}; it only ranks tables that hold them. "
            f"The protocol's other metrics are {', '.join(protocol.metric_names) or 'none'}."
        )


def _with_model(protocol: Protocol, metric: str, model: str) -> Protocol:
    with_models = [
        m for m in protocol.metric_names if isinstance(protocol.options(m), ModelOptions)
    ]
    if metric not in with_models:
        raise SetupError(
            f"The protocol {protocol.name} runs no model for {metric}. "
            f"It does for: {', '.join(with_models) or 'no metric'}."
        )
    options = protocol.metrics[metric]
    usual = options["model"]
    folder = Path(model).expanduser().absolute()
    choice: str | dict[str, str] = model
    if folder.exists() or model.startswith("."):  # relative to the caller, not to the protocol
        choice = str(folder.resolve())
        if isinstance(usual, dict) and not (folder / "config.json").exists():
            choice = {dataset: str(folder / Path(name).name) for dataset, name in usual.items()}
    elif isinstance(usual, str) and usual.partition("@")[0] == model:
        choice = usual  # the same model keeps its pinned revision
    metrics = {**protocol.metrics, metric: {**options, "model": choice}}
    return protocol.model_copy(update={"metrics": metrics})


def unofficial_reasons(
    protocol: Protocol, metrics: Sequence[str] | None = None, declared: Protocol | None = None
) -> list[str]:
    """Stand-ins, and departures from the built-in protocol of that name, or else `declared`."""
    metrics = metrics or protocol.metric_names
    caveats = {
        metric: options.caveats()
        for metric in metrics
        if isinstance(options := protocol.options(metric), ModelOptions)
    }
    reasons = [caveat for several in caveats.values() for caveat in several]
    declared = declared or protocol
    standard = load_protocol(protocol.name) if protocol.name in builtin_files() else declared
    ours, official = protocol.scoring_rules(), standard.scoring_rules()
    for metric in filter(official["metrics"].__contains__, metrics):
        given, expected = ours["metrics"][metric], official["metrics"][metric]
        reasons += [
            f"{metric} runs with {option} {_shown(given.get(option))}, "
            f"not {_shown(expected.get(option))}"
            for option in given | expected
            if given.get(option) != expected.get(option)
            and not (option == "model" and caveats.get(metric))
        ]
        if given == expected and _bypasses_folder(protocol, declared, metric):
            reasons.append(f"{metric} runs with a model from another folder than the protocol's")
    return reasons + [
        f"the field {field} differs from that of the built-in {protocol.name}"
        for field in ours
        if field != "metrics" and ours[field] != official[field]
    ]


def _bypasses_folder(protocol: Protocol, declared: Protocol, metric: str) -> bool:
    """Rules know a folder by its name alone, and another folder may bear the same."""
    chosen, usual = protocol.options(metric), declared.options(metric)
    if not (isinstance(chosen, ModelOptions) and isinstance(usual, ModelOptions)):
        return False
    folders = (
        [declared.folder / Path(o.model_for(dataset)).expanduser() for o in (usual, chosen)]
        for dataset in protocol.datasets
    )
    return any(ours.exists() and ours.resolve() != given.resolve() for ours, given in folders)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return " and ".join(map(str, value.values()))
    return "its default" if value is None else str(value)
