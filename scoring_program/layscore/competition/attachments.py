"""What a protocol names by a path, and must travel with it: models, and metrics' own files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from layscore.errors import SetupError
from layscore.metrics import ModelOptions
from layscore.protocols.rules import Protocol
from layscore.runtime.checkpoints import is_folder_name


def model_options(protocol: Protocol) -> dict[str, ModelOptions]:
    every = {metric: protocol.options(metric) for metric in protocol.metric_names}
    return {metric: found for metric, found in every.items() if isinstance(found, ModelOptions)}


def local_models(protocol: Protocol) -> Iterator[tuple[str, str, ModelOptions]]:
    """Each one's metric, its path as written, and the metric's options."""
    for metric, options in model_options(protocol).items():
        for name in dict.fromkeys(map(options.model_for, protocol.datasets)):
            if is_folder_name(name) or (protocol.folder / name).exists():
                yield metric, name, options


def metric_files(protocol: Protocol) -> dict[str, Path]:
    """By the name that each has beside a phase's protocol.yaml."""
    files: dict[str, Path] = {}
    for module in _modules(protocol.metrics).values():
        path = protocol.folder / module.expanduser()
        if files.setdefault(path.name, path).resolve() != path.resolve():
            raise SetupError(f"The metrics {files[path.name]} and {path} share a name. Rename one.")
    return files


def with_files_beside(rules: dict[str, Any]) -> dict[str, Any]:
    """A protocol's settings, for a folder that also gets its `metric_files`."""
    metrics = dict(rules.get("metrics") or {})
    for metric, module in _modules(metrics).items():
        metrics[metric] = metrics[metric] | {"module": f"./{module.name}"}
    return rules | {"metrics": metrics} if metrics else rules


def _modules(metrics: dict[str, Any]) -> dict[str, Path]:
    modules = {name: Path(str((given or {}).get("module"))) for name, given in metrics.items()}
    return {name: module for name, module in modules.items() if module.suffix == ".py"}
