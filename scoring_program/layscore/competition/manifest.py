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
FORMAT = 1


class Manifest(Record):
    format: int = FORMAT
    references: Literal["public", "hidden"] = "hidden"
    files: tuple[str, ...] = ()

    def to_yaml(self) -> bytes:
        return yaml.safe_dump(self.model_dump(), sort_keys=False).encode()


def read_manifest(folder: Path) -> Manifest:
    """A folder made by hand has none, and its references count as hidden."""
    path = folder / MANIFEST
    settings = read_yaml(path) if path.is_file() else {"format": FORMAT}
    if settings.get("format") != FORMAT:
        raise SetupError(
            f"{path}: this layscore reads format {FORMAT}, not {settings.get('format')!r}. "
            "Upgrade layscore, or remove the file and run `layscore prepare` again."
        )
    try:
        return Manifest.parse(settings)
    except ValueError as error:
        raise SetupError(f"{path}: {error}. Remove it and run `layscore prepare` again.") from None


def is_blind(folder: Path) -> bool:
    """Hidden references go to a platform only where their protocol.yaml says `blind: false`."""
    rules = read_yaml(path) if (path := protocol_file(folder)) else {}
    stated = PhaseRules.parse(rules.get("phase") or {}).model_dump(exclude_unset=True)
    return bool(stated.get("blind", read_manifest(folder).references == "hidden"))
