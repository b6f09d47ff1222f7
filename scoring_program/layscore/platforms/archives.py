"""Zip files whose bytes depend on their members' names and contents alone."""

from __future__ import annotations

import shutil
import stat
import zipfile
from collections.abc import Mapping
from pathlib import Path

from layscore.errors import SetupError
from layscore.files import open_atomically

Members = Mapping[str, bytes | Path]

_UNIX = 3
_NOT_WORTH_COMPRESSING = (".zip", ".gz", ".png", ".safetensors", ".bin")


def write_zip(path: Path, members: Members) -> Path:
    """Write `members` in their order. Files are streamed: a checkpoint may be gigabytes."""
    with open_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            if not name.endswith(_NOT_WORTH_COMPRESSING):
                entry.compress_type = zipfile.ZIP_DEFLATED
            if isinstance(content, bytes):
                archive.writestr(entry, content)
                continue
            try:
                entry.file_size, source = content.stat().st_size, content.open("rb")
            except OSError as error:
                raise SetupError(
                    f"Cannot read {content}: {error.strerror}. Restore or remove it."
                ) from None
            with source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
    return path


def folder_members(folder: Path, prefix: str = "") -> dict[str, Path]:
    """The files under `folder`, sorted, without dot files and Python's caches."""
    members: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_dir():
            members |= folder_members(path, f"{prefix}{path.name}/")
        else:
            members[prefix + path.name] = path
    return members
