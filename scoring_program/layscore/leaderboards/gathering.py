"""Opening folders, files and zips, as far as can be before the protocol is known."""

from __future__ import annotations

import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from layscore.errors import SetupError
from layscore.inputs.archives import ZIP_STARTS, open_zip, unpack
from layscore.inputs.limits import MEGABYTE, check_count, check_size
from layscore.inputs.text import Unreadable, as_setup_error, decode
from layscore.leaderboards import exports, finding
from layscore.leaderboards.entries import Entry, clean, name_some
from layscore.leaderboards.exports import ENTRY_FILE, Origin
from layscore.leaderboards.finding import DATASET_SUFFIX, SCORE_FILES, distinct_names
from layscore.leaderboards.grids import KEEP_LESS, Grid
from layscore.leaderboards.times import Submitted
from layscore.leaderboards.workbooks import is_workbook, workbook_grids
from layscore.protocols import builtin_files, load_protocol
from layscore.protocols.rules import Protocol
from layscore.results.folder import EXAMPLES, REFUSAL
from layscore.results.result import RESULT, Result

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[Any] | Mapping[str, Result | Mapping[str, float]]
Reader = Callable[[str], bytes]  # of one folder's files, by name

MAX_FILE_BYTES = 64 * MEGABYTE  # a platform's list has over 1 KB for each submission
MAX_ZIP_BYTES = 256 * MEGABYTE  # of all that is read from one zip

# How `Result.to_json` begins, so that a file cut short is still known for what it is.
_RESULT_START = re.compile(r'\s*\{\s*"format": *\d+,\s*"official": *\w+,\s*"signature"')
# Another scoring program's file of that name.
_PLAIN_SCORES = re.compile(rb'\s*\{(?:\s*+"(?!format")[^"]++":\s*+[-+.\deE]++,?)++\s*\}\s*')


@dataclass(frozen=True)
class Gathered:
    """What can be read before the protocol is known, since results may name it."""

    entries: list[Entry]  # with a result, or with a reason for having no scores
    score_files: list[tuple[Entry, str, str]]  # an entry, a file's name, and its text
    tables: list[tuple[Path, str | list[Grid]]]  # a file's text, or a workbook's sheets
    records: Any = None


def gather(sources: Sources, notes: list[str]) -> Gathered:
    if not isinstance(sources, str | os.PathLike | Mapping):
        sources = list(sources)
    if not sources:
        raise SetupError("There is nothing to rank. Give at least one source.")
    if isinstance(sources, Mapping):
        results = {n: r for n, r in sources.items() if isinstance(r, Result)}
        entries = [Entry(clean(name), "the given results", result=r) for name, r in results.items()]
        return Gathered(entries, [], [], {n: r for n, r in sources.items() if n not in results})
    items = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if any(isinstance(item, Result) for item in items):
        raise SetupError("Give paths, rows of a table, or a dict from names to results or scores.")
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return Gathered([], [], [], items)
    gathered = Gathered([], [], [])
    try:
        folders, files = finding.find_sources([Path(item) for item in items], notes)
    except OSError as error:
        message = f"Cannot read {error.filename}: {error.strerror}. Check the path."
        raise SetupError(message) from None
    for folder, name in zip(folders.values(), distinct_names(list(folders)), strict=True):
        with as_setup_error(folder):
            _gather_folder(Entry(name, str(folder), folder=folder), folder, gathered)
    for path in files:
        with as_setup_error(path, "Download it again."), path.open("rb") as file:
            if file.read(4) in ZIP_STARTS:
                with open_zip(path) as archive:
                    _gather_zip(archive, path, gathered, notes)
            else:
                _gather_file(_read(path), path, gathered)
    return gathered


def _read(path: Path) -> bytes:
    with as_setup_error(path, KEEP_LESS):
        if path.name != RESULT:  # which is as large as its test set needs
            check_size(path.stat().st_size, MAX_FILE_BYTES)
        return path.read_bytes()


def _text(content: bytes, source: object) -> str:
    with as_setup_error(source, "Save it as CSV or as .xlsx."):
        return decode(content).text


def _gather_file(content: bytes, path: Path, gathered: Gathered) -> None:
    text = _text(content, path)
    if _RESULT_START.match(text) or (text.lstrip()[:1] == "{" and '"submission_hash":' in text):
        result = Result.from_json(text, str(path))
        gathered.entries.append(Entry(clean(path.stem), str(path), result=result))
    else:
        gathered.tables.append((path, text))


def _gather_folder(entry: Entry, folder: Path, gathered: Gathered) -> None:
    names = [path.name for path in folder.iterdir()]
    _gather_submission(entry, folder, names, lambda name: _read(folder / name), gathered)


def _gather_submission(
    entry: Entry, folder: Path, names: list[str], read: Reader, gathered: Gathered
) -> None:
    """One submission's folder, on disk or in a zip."""
    if RESULT in names and REFUSAL in names:
        raise SetupError(f"{folder} holds both {RESULT} and {REFUSAL}. Score it again.")
    if RESULT in names and not _PLAIN_SCORES.fullmatch(content := read(RESULT)):
        entry = replace(entry, result=Result.from_json(content, str(folder / RESULT)))
    elif REFUSAL in names:
        reason = clean(_text(read(REFUSAL), folder / REFUSAL))[:300]
        entry = replace(entry, refused=f"it was refused: {reason}")
    if ENTRY_FILE in names:
        entry = _with_origin(entry, Origin.from_json(read(ENTRY_FILE), folder / ENTRY_FILE))
    overall = [name for name in (RESULT, *SCORE_FILES) if name in names]
    files = overall[:1] or sorted(name for name in names if name.endswith(DATASET_SUFFIX))
    if entry.result or entry.refused or entry.unscored:
        gathered.entries.append(entry)
    elif not files or ENTRY_FILE in names:
        reason = "it has not been scored yet (run `layscore score` again, which resumes)"
        gathered.entries.append(replace(entry, unscored=reason))
    else:
        gathered.score_files.extend(
            (replace(entry, source=str(folder / name)), name, _text(read(name), folder / name))
            for name in files
        )


def _with_origin(entry: Entry, origin: Origin) -> Entry:
    when = origin.created_when or origin.day
    return replace(
        entry,
        name=clean(origin.team),
        submission=str(origin.submission),
        submitted=Submitted.parse(when.isoformat()) if when else None,
        phase=() if origin.phase is None else (str(origin.phase),),
        on_leaderboard=True if origin.platform == "codalab" else None,
        refused=None if origin.lost else entry.refused,
        unscored=None if entry.result else origin.lost,
    )


def _gather_zip(archive: zipfile.ZipFile, path: Path, gathered: Gathered, notes: list[str]) -> None:
    check_count(len(archive.infolist()), exports.MAX_MEMBERS, "files")
    if is_workbook(archive):
        gathered.tables.append((path, workbook_grids(archive, str(path))))
    elif outputs := exports.codalab_members(archive, "output.zip"):
        for origin, member in outputs:
            _gather_codalab_entry(archive, origin, member, gathered)
    elif exports.codabench_members(archive):
        raise SetupError(
            f"{path} holds uploads and no scores. Run `layscore score {path} "
            "--references DIR --out RESULTS`, then `layscore rank RESULTS`."
        )
    else:
        files = [member for _, member in exports.zip_files(archive)]
        tables = [m for m in files if m.filename.lower().endswith((".csv", ".tsv", ".xlsx"))]
        if _gather_zipped_folders(archive, Entry(clean(path.stem), str(path)), gathered):
            if unread := [m.filename for m in tables if not m.filename.endswith(EXAMPLES)]:
                notes.append(f"{path}: {name_some(unread)} not read; only its scores were.")
            return
        if not tables:
            raise SetupError(
                f"{path} holds no scores. If it is a spreadsheet, save it as CSV or as .xlsx; if "
                "it is a submission, run `layscore score` on it first."
            )
        check_size(sum(member.file_size for member in tables), MAX_FILE_BYTES)
        for member in tables:
            content, inner = unpack(archive, member, MAX_FILE_BYTES), path / member.filename
            if content.startswith(ZIP_STARTS):
                with open_zip(content) as workbook:
                    gathered.tables.append((inner, workbook_grids(workbook, str(inner))))
            else:
                _gather_file(content, inner, gathered)


def _gather_codalab_entry(
    archive: zipfile.ZipFile, origin: Origin, member: zipfile.ZipInfo | None, gathered: Gathered
) -> None:
    source = f"{archive.filename}/{member.filename if member else ''}"
    entry = Entry(
        clean(origin.team), source, submission=str(origin.submission), on_leaderboard=True
    )
    reason = origin.lost or "its output holds no scores.txt"
    if member:
        try:
            with open_zip(unpack(archive, member, MAX_FILE_BYTES)) as output:
                if _gather_zipped_folders(output, entry, gathered):
                    return
        except (Unreadable, SetupError) as error:
            reason = f"its output cannot be read ({error})"
    gathered.entries.append(replace(entry, unscored=reason))


def _gather_zipped_folders(archive: zipfile.ZipFile, entry: Entry, gathered: Gathered) -> bool:
    """A platform's zip of one submission's output, or a zipped folder of results."""
    folders: dict[Path, dict[str, zipfile.ZipInfo]] = defaultdict(dict)
    for name, member in exports.zip_files(archive):
        if finding.holds_scores(name):
            folders[Path(entry.source, member.filename.lstrip("/")).parent][name] = member
    check_size(
        sum(m.file_size for files in folders.values() for m in files.values()), MAX_ZIP_BYTES
    )
    # The files over a folder's runs only repeat the latest.
    runs = {(path.parent, files[RESULT].CRC) for path, files in folders.items() if RESULT in files}
    kept = [
        p
        for p, files in folders.items()
        if RESULT not in files or (p, files[RESULT].CRC) not in runs
    ]
    for path, name in zip(kept, distinct_names(kept), strict=True):
        files = folders[path]

        def read(name: str, files: Mapping[str, zipfile.ZipInfo] = files) -> bytes:
            return unpack(archive, files[name], MAX_FILE_BYTES)

        alone = len(kept) == 1 or entry.submission
        named = entry if alone else replace(entry, name=name, source=str(path))
        _gather_submission(named, path, list(files), read, gathered)
    return bool(kept)


def choose_protocol(choice: PathLike | Protocol | None, gathered: Gathered) -> Protocol:
    """The chosen one; else the one that the results were scored under; else the default."""
    if isinstance(choice, Protocol):
        return choice
    if choice is not None:
        return load_protocol(choice if isinstance(choice, str) else Path(choice))
    names = Counter(e.result.signature.protocol for e in gathered.entries if e.result)
    if not names:
        return load_protocol()
    name = min(names, key=lambda name: (-names[name], name))
    if name not in builtin_files():
        raise SetupError(
            f"The results were scored under {name}, which is not built in. Give its file with "
            "--protocol, usually protocol.yaml in the reference folder."
        )
    builtin = load_protocol(name)
    anchors = {column.key: column.anchors for column in builtin.columns}
    for result in (e.result for e in gathered.entries if e.result):
        differs = (result.aspects, result.overall) != (builtin.aspects, builtin.overall) or any(
            column.anchors != anchors.get(column.key) for column in result.columns
        )
        if differs and result.signature.protocol == name:
            raise SetupError(
                f"The results were scored under a variant of {name} that ranks differently. Give "
                f"its file with --protocol, or --protocol {name} for the built-in rule."
            )
    return builtin
