"""prepared.yaml: what `layscore prepare` says about the reference folder that it wrote."""

from pathlib import Path
from typing import Literal

import yaml

from layscore.errors import SetupError
from layscore.protocols import protocol_file
from layscore.protocols.rules import PhaseRules
from layscore.protocols.yaml_files import read_yaml
from layscore.schema import Record

MANIFEST = "prepared.yaml"


class Manifest(Record):
    format: Literal[1] = 1
    references: Literal["public", "hidden"] = "hidden"
    files: tuple[str, ...] = ()

    def to_yaml(self) -> bytes:
        return yaml.safe_dump(self.model_dump(), sort_keys=False).encode()


def read_manifest(folder: Path) -> Manifest:
    """A folder made by hand has none, and its references count as hidden."""
    path = folder / MANIFEST
    try:
        return Manifest.parse(read_yaml(path) if path.is_file() else {})
    except ValueError as error:
        raise SetupError(f"{path}: {error}. Upgrade layscore, or remove it.") from None


def is_blind(folder: Path) -> bool:
    """Hidden references go to a platform only where their protocol.yaml says `blind: false`."""
    rules = read_yaml(path) if (path := protocol_file(folder)) else {}
    stated = PhaseRules.parse(rules.get("phase") or {}).model_dump(exclude_unset=True)
    return bool(stated.get("blind", read_manifest(folder).references == "hidden"))
