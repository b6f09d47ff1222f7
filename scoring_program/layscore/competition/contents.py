"""What goes into a phase's scoring program, reference data and public data."""

import os
from pathlib import Path

import yaml

from layscore.competition.attachments import local_models, metric_files, with_files_beside
from layscore.competition.manifest import MANIFEST, Manifest
from layscore.competition.package import program_files
from layscore.competition.phases import Phase
from layscore.errors import SetupError
from layscore.files import Members, folder_members
from layscore.inputs.types import References
from layscore.protocols import DEFAULT_PROTOCOL, FORMAT, protocol_file
from layscore.protocols.yaml_files import read_yaml

_COMMAND = "python3 $program/score.py $input $output"


def program_members(folder: Path | None) -> Members:
    """This layscore, unless the phase names a scoring program of its own."""
    if folder is None:
        return program_files()
    metadata = read_yaml(folder / "metadata")
    # CodaLab takes any other key for a URL to download, and splits the command at single spaces.
    if metadata.keys() - {"command", "description"} or metadata.get("command") != _COMMAND:
        raise SetupError(f"{folder / 'metadata'} must hold only `command: {_COMMAND}`.")
    return folder_members(folder)


def reference_members(phase: Phase) -> Members:
    """The references, their rules, and the prebuilt cache and checkpoints that lie beside them.

    A blind phase's job only checks an upload, so it gets just what participants have.
    """
    manifest = Manifest(references="public" if phase.has_public_references else "hidden")
    if phase.blind:
        return {**public_members(phase), MANIFEST: manifest.to_yaml()}
    members = {**_data_members(phase, phase.hidden, phase.needs_gpu), MANIFEST: manifest.to_yaml()}
    for written in ["cache", *(name for _, name, _ in local_models(phase.protocol))]:
        name = Path(os.path.normpath(written)).as_posix()
        if name == "." or name.startswith(("..", "~")):
            raise SetupError(
                f"Phase {phase.settings.label}: the model folder {name} cannot travel to the "
                f"workers. Move it under {phase.folder / 'models'} and name it ./models/NAME."
            )
        if not Path(name).is_absolute() and (path := phase.folder / name).exists():
            members |= folder_members(path, f"{name}/") if path.is_dir() else {name: path}
    return members


def public_members(phase: Phase) -> Members:
    return _data_members(phase, phase.public, gpu=False)  # a participant may score on a CPU


def _data_members(phase: Phase, references: References, gpu: bool) -> Members:
    path = protocol_file(phase.folder)
    rules = {"format": FORMAT, **(read_yaml(path) if path else {"extends": DEFAULT_PROTOCOL})}
    rules["phase"] = {"blind": phase.blind, "time_limit": phase.time_limit}
    rules["phase"] |= {"gpu": True} if gpu else {}
    files = {path.name: path for path in sorted(references.files.values())}
    text = yaml.safe_dump(with_files_beside(rules), sort_keys=False)
    return {"protocol.yaml": text.encode(), **metric_files(phase.protocol), **files}
