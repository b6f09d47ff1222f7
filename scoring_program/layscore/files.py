"""Writing files whole or not at all, and never over one that layscore did not write."""

import contextlib
import csv
import hashlib
import io
import json
import os
import secrets
import shutil
import stat
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from layscore.errors import SetupError
from layscore.wording import visible

Members = Mapping[str, bytes | Path]
Files = Mapping[str, str | bytes | Path]  # a path's content is copied

_LEDGER, _LOCK = ".layscore.json", ".layscore.lock"
# Date, system and mode of every member of our zips. One that a user adds has its own.
_ZIP_STAMP = (1980, 1, 1, 0, 0, 0), 3, (stat.S_IFREG | 0o644) << 16
_NOT_WORTH_COMPRESSING = (".zip", ".gz", ".png", ".safetensors", ".bin")


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Choose a writable folder with free space."
        raise SetupError(f"Cannot write {path}: {error.strerror}. {remedy}") from error


@contextlib.contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block completes."""
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with _writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: str | bytes | Path) -> None:
    with open_atomically(path) as file:
        if isinstance(content, Path):
            with content.open("rb") as source:
                shutil.copyfileobj(source, file)
        else:
            file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for every other run that writes to `folder`. The holder may take it again."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.resolve() / _LOCK, is_singleton=True).acquire()
    with lock:
        yield


def require_free(
    folder: Path, names: Iterable[str], inputs: Iterable[Path] = (), adopted: Collection[str] = ()
) -> None:
    """Refuse to take the place of one of the command's `inputs`, or of a user's own file.

    `adopted` names the files that the caller knows for layscore's, should no ledger list them.
    """
    ledger = _read_ledger(folder)
    _refuse({folder / name: _is_ours(folder / name, ledger, adopted) for name in names}, inputs)


def write_files(
    folder: Path,
    files: Files,
    *,
    inputs: Iterable[Path] = (),
    stale: Iterable[str] = (),
    private: Collection[str] = (),
    adopted: Collection[str] = (),
) -> None:
    """Write `files` in order, and remove those of `stale` that layscore wrote.

    All is written before anything is replaced, and the first file changes while no other is there,
    so two runs' files never mix. Git is told to ignore the `private` ones, which hold references.
    """
    with locked(folder), _writing(folder), contextlib.ExitStack() as cleanup:
        ledger = _read_ledger(folder)
        stale = [name for name in stale if _is_ours(folder / name, ledger, adopted)]
        require_free(folder, [*files, *stale], inputs, adopted)
        staged = folder / ".layscore-partial"
        cleanup.callback(shutil.rmtree, staged, ignore_errors=True)
        for name, content in files.items():
            write_atomically(staged / name, content)
        ignore_in_git(folder, private)
        # Until all are in place, either content is ours.
        for name in files:
            ledger[name] = [_digest(p) for p in (folder / name, staged / name) if p.exists()]
        write_atomically(folder / _LEDGER, json.dumps(ledger))
        for name in reversed([*(name for name in stale if name not in files), *[*files][1:]]):
            (folder / name).unlink(missing_ok=True)
        for name in files:
            (staged / name).replace(folder / name)


def ignore_in_git(folder: Path, names: Iterable[str]) -> None:
    """A `.gitignore` that is there already keeps all its lines."""
    path = folder / ".gitignore"
    with _writing(path):
        present = path.read_bytes() if path.exists() else b""
        escaped = ("".join(f"\\{c}" if c in "\\[]*?" else c for c in name) for name in names)
        rules = [os.fsencode(f"/{name}") for name in escaped]
        if missing := [rule for rule in rules if rule not in present.splitlines()]:
            with path.open("ab") as file:
                file.write(b"\n".join([b"\n# These hold reference text.", *missing, b""]))


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    """The hashes of the files that layscore wrote there. One that a user edits becomes theirs."""
    try:
        return dict(json.loads((folder / _LEDGER).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _is_ours(path: Path, ledger: Mapping[str, list[str]], adopted: Collection[str]) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    return _digest(path) in ledger[path.name] if path.name in ledger else path.name in adopted


def _refuse(is_ours: Mapping[Path, bool], inputs: Iterable[Path]) -> None:
    given = [path for path in inputs if path.is_file()]
    if taken := [path for path in is_ours if path.exists() and any(map(path.samefile, given))]:
        raise SetupError(f"Writing {taken[0]} would overwrite an input. Choose another --out.")
    if foreign := [str(path) for path in is_ours if os.path.lexists(path) and not is_ours[path]]:
        remedy = "Nothing was replaced. Write elsewhere, or move it away."
        raise SetupError(f"{', '.join(foreign)} is your own file, or was edited. {remedy}")


def spreadsheet(records: Sequence[Mapping[str, object]]) -> str:
    """CSV, in which no spreadsheet runs a text that somebody typed as a formula."""

    def as_text(text: str) -> str:
        is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t")
        return visible(f"'{text}" if is_formula else text)

    names = list(dict.fromkeys(name for record in records for name in record))
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    rows: list[list[Any]] = [names, *([record.get(name) for name in names] for record in records)]
    for row in rows:
        writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()


def require_free_zip(path: Path, inputs: Iterable[Path] = ()) -> None:
    stamps = set()
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        stamps = {(m.date_time, m.create_system, m.external_attr) for m in archive.infolist()}
    _refuse({path: stamps == {_ZIP_STAMP}}, inputs)


def write_zip(path: Path, members: Members, inputs: Iterable[Path] = ()) -> Path:
    """The same members give the same bytes. Files are streamed: a checkpoint may be gigabytes."""
    require_free_zip(path, inputs)
    with open_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.date_time, entry.create_system, entry.external_attr = _ZIP_STAMP
            if not name.endswith(_NOT_WORTH_COMPRESSING):
                entry.compress_type = zipfile.ZIP_DEFLATED
            if isinstance(content, bytes):
                archive.writestr(entry, content)
                continue
            if not os.access(content, os.R_OK):
                raise SetupError(f"Cannot read {content}. Restore or remove it.")
            entry.file_size = content.stat().st_size
            with content.open("rb") as source, archive.open(entry, "w") as target:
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


def written_with(report: Path, key: str, later_key: str) -> list[str]:
    """What a release without a ledger wrote: a JSON report of its keys, and that minute's files."""
    with contextlib.suppress(OSError, TypeError, ValueError):
        if key in (stored := json.loads(report.read_bytes())) and later_key not in stored:
            times = {file.name: file.lstat().st_mtime for file in report.parent.iterdir()}
            return [name for name, time in times.items() if abs(time - times[report.name]) < 60]
    return []
