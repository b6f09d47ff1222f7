"""The models that a protocol names by a path, which no image holds."""

from collections.abc import Iterator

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
