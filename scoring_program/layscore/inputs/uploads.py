"""The files in an upload: a folder, a zip, or zips in either. Nothing is ever extracted."""

from __future__ import annotations

import os
import re
import stat
import zipfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from layscore.errors import Problem
from layscore.inputs import limits
from layscore.inputs.archives import ZIP_AGAIN, open_zip, unpack
from layscore.inputs.records import File
from layscore.inputs.text import Unreadable, as_refusal, foreign_format
from layscore.inputs.types import Notice
from layscore.wording import printable, refusal

_LITTER = {"__macosx", "__pycache__", "metadata", "metadata.yaml", "thumbs.db", "desktop.ini"}
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")


class Upload:
    """Reads the files whose names are wanted. The limits hold for the upload as a whole."""

    def __init__(self, path: Path, is_wanted: Callable[[str], bool]) -> None:
        self.files: list[File] = []
        self.others: list[str] = []  # paths of the rest, without litter
        self.problems: list[Problem] = []
        self.notices: list[Notice] = []
        self._is_wanted = is_wanted
        self._members = self._unpacked = self._read_from_disk = 0
        with as_refusal(shown := printable(path.name or str(path))):
            if path.is_dir():
                self._visit_folder(path)
            else:
                self._visit_zip(self._read(path, shown, limits.UNPACKED_BYTES), shown, "", depth=1)

    def _visit_folder(self, root: Path) -> None:
        waiting = [root]
        while waiting:
            with os.scandir(waiting.pop()) as listing:
                children = sorted(islice(listing, limits.MEMBERS + 1), key=lambda e: e.name)
            self._count_members(printable(root.name or "."), len(children))
            for child in children:
                path = Path(child.path)
                shown = printable(path.relative_to(root).as_posix())
                # Unzipped on Linux, a Windows path is one name with backslashes in it.
                parts = [part for part in child.name.split("\\") if part != "."] or [""]
                if child.is_symlink():
                    self._refuse_link(shown)
                elif any(_is_litter(part) for part in parts):
                    continue
                elif child.is_dir():
                    waiting.append(path)
                elif child.is_file() and is_zip(child.name):
                    data = self._read(path, shown, limits.UNPACKED_BYTES)
                    self._visit_zip(data, shown, f"{shown}/", depth=1)
                elif child.is_file() and self._is_wanted(parts[-1]):
                    data = self._read(path, shown, limits.FILE_BYTES)
                    self.files.append(File(shown, parts[-1], data))
                else:
                    self.others.append(shown)

    def _visit_zip(self, data: bytes, shown: str, prefix: str, depth: int) -> None:
        if depth > limits.NESTING:
            raise refusal(shown, f"Zips are nested past the limit of {limits.NESTING}.", ZIP_AGAIN)
        # Counted before zipfile builds an object for each member.
        if data.count(b"PK\x01\x02") > limits.MEMBERS:
            self._count_members(shown, limits.MEMBERS + 1)
        with as_refusal(shown), open_zip(data) as archive:
            if {"[Content_Types].xml", "word/document.xml"} & set(archive.namelist()):
                raise Unreadable(f"This is {foreign_format(data)}", ZIP_AGAIN)
            members = archive.infolist()
            self._count_members(shown, len(members))
            self._unpacked += sum(member.file_size for member in members)
            limits.check_size(self._unpacked, limits.UNPACKED_BYTES)
            for member in members:
                path = member.filename.replace("\\", "/")
                with as_refusal(prefix + printable(path)):
                    self._visit_member(archive, member, path, prefix, depth)

    def _visit_member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str, prefix: str, depth: int
    ) -> None:
        shown = prefix + printable(path)
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if ".." in parts or (parts and _ABSOLUTE.match(path)):
            self.problems.append(Problem(shown, "This path leaves the submission.", ZIP_AGAIN))
        elif stat.S_ISLNK(member.external_attr >> 16):
            self._refuse_link(shown)
        elif not prefix and path in ("metadata", "metadata.yaml"):
            message = f"Codabench fails a zip with a file named {path} at its top. Leave it out."
            self.notices.append(Notice("metadata_file", "", message))
        elif not parts or path.endswith("/") or any(_is_litter(part) for part in parts):
            return
        elif is_zip(path):
            data = unpack(archive, member, limits.UNPACKED_BYTES)
            self._visit_zip(data, shown, f"{shown}/", depth + 1)
        elif self._is_wanted(parts[-1]):
            self.files.append(File(shown, parts[-1], unpack(archive, member, limits.FILE_BYTES)))
        else:
            self.others.append(shown)

    def _read(self, path: Path, shown: str, limit: int) -> bytes:
        self._read_from_disk += len(data := read_bytes(path, shown, limit))
        limits.check_size(self._read_from_disk, limits.UNPACKED_BYTES)
        return data

    def _count_members(self, shown: str, count: int) -> None:
        self._members += count
        if self._members > limits.MEMBERS:
            message = f"It has more members than the limit of {limits.MEMBERS:,} files and folders."
            raise refusal(shown, message, ZIP_AGAIN)

    def _refuse_link(self, shown: str) -> None:
        message = "This is a link, and links are not followed."
        self.problems.append(Problem(shown, message, "Send the file itself."))


def read_bytes(path: Path, shown: str, limit: int) -> bytes:
    with as_refusal(shown):
        limits.check_size(path.stat().st_size, limit)
        return path.read_bytes()


def _is_litter(part: str) -> bool:
    return part.startswith(".") or part.lower() in _LITTER


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")
