"""What goes into a phase's scoring program, hidden references and public data."""

from __future__ import annotations

import os
import re
from pathlib import Path

import yaml

from layscore.competition.phases import Phase
from layscore.errors import SetupError
from layscore.files import Members, folder_members
from layscore.inputs.types import References
from layscore.metrics import ModelOptions
from layscore.protocols import DEFAULT_PROTOCOL, FORMAT, protocol_file
from layscore.protocols.yaml_files import read_yaml
from layscore.runtime.checkpoints import is_folder_name

_COMMAND = re.compile(r"python3 \$program/(?P<script>[\w./-]+) \$input \$output")


def program_members(folder: Path) -> Members:
    metadata = read_yaml(folder / "metadata")
    command = _COMMAND.fullmatch(str(metadata.get("command")))
    members = folder_members(folder)
    # CodaLab takes any other key for a URL to download, and splits the command at single spaces.
    if metadata.keys() - {"command", "description"} or not command:
        raise SetupError(
            f"{folder / 'metadata'} would not run on both platforms. It must hold only "
            "`command: python3 $program/score.py $input $output` and, optionally, a description."
        )
    if missing := [n for n in (command["script"], "layscore/__init__.py") if n not in members]:
        raise SetupError(f"{folder} lacks {', '.join(missing)}. Restore it from the repository.")
    return members


def reference_members(phase: Phase) -> Members:
    """The references, their rules, and the prebuilt cache and checkpoints that lie beside them."""
    members: dict[str, bytes | Path] = {**_data_members(phase, phase.hidden, gpu=phase.needs_gpu)}
    for name in ("cache", *local_models(phase)):
        if Path(name).is_absolute():
            continue
        if (path := phase.folder / name).is_dir():
            members |= folder_members(path, f"{name}/")
        elif path.is_file():
            members[name] = path
    return members


def public_members(phase: Phase) -> Members:
    return _data_members(phase, phase.public, gpu=False)  # a participant may score on a CPU


def hub_models(phase: Phase) -> set[str]:
    """The protocol's models that the image must hold."""
    names = (name for name in _models(phase) if not is_folder_name(name))
    return {name for name in names if not (phase.folder / name).exists()}


def local_models(phase: Phase) -> list[str]:
    """The protocol's models that are folders or files: absolute, or relative to the references."""
    paths = _models(phase) - hub_models(phase)
    names = sorted({Path(os.path.normpath(path)).as_posix() for path in paths})
    for name in names:
        if name == "." or name.startswith(("..", "~")):
            raise SetupError(
                f"Phase {phase.settings.label}: the model folder {name} cannot travel to the "
                f"workers. Move it under {phase.folder / 'models'} and name it ./models/NAME."
            )
    return names


def _models(phase: Phase) -> set[str]:
    protocol = phase.protocol
    return {
        options.model_for(dataset)
        for options in map(protocol.options, protocol.metric_names)
        if isinstance(options, ModelOptions)
        for dataset in protocol.datasets
    }


def _data_members(phase: Phase, references: References, *, gpu: bool) -> Members:
    files = {path.name: path for path in sorted(references.files.values())}
    return {"protocol.yaml": _protocol_with_limits(phase, gpu), **files}


def _protocol_with_limits(phase: Phase, gpu: bool) -> bytes:
    path = protocol_file(phase.folder)
    written = read_yaml(path) if path else {"extends": DEFAULT_PROTOCOL}
    limits = {**phase.protocol.phase.model_dump(exclude={"gpu"}), "time_limit": phase.time_limit}
    if gpu:
        limits["gpu"] = True
    return yaml.safe_dump({"format": FORMAT, **written, "phase": limits}, sort_keys=False).encode()
