"""Opening folders, files and zips, as far as can be before the protocol is known."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile, ZipInfo, is_zipfile

from layscore.errors import SetupError
from layscore.inputs.archives import ZIP_STARTS, open_zip, unpack
from layscore.inputs.limits import MEGABYTE, check_count, check_size
from layscore.inputs.text import Unreadable, as_setup_error, decode
from layscore.inputs.workbooks import is_workbook
from layscore.leaderboards import exports
from layscore.leaderboards.entries import Entry, clean
from layscore.leaderboards.exports import ENTRY_FILE, Origin
from layscore.leaderboards.sheets import KEEP_LESS
from layscore.results.folder import REFUSAL, RUN, SCORES, is_copy
from layscore.results.result import RESULT, Result
from layscore.results.runs import distinct_names
from layscore.wording import natural_key

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[Any] | Mapping[Any, Result | Mapping[str, float]]
Files = dict[str, Callable[[], bytes]]  # one folder's, on disk or in a zip, by name

MAX_DEPTH = 4
MAX_FILE_BYTES = 64 * MEGABYTE  # a platform's list has over 1 KB for each submission
MAX_ZIP_BYTES = 256 * MEGABYTE  # of all that may be read from one zip

_OVERALL = (RESULT, SCORES, "scores.json")  # the preferred first
_MARKS = {*_OVERALL, REFUSAL, ENTRY_FILE}  # of one submission's folder
_PART = f"_{SCORES}"  # as in plos_scores.txt
_REPORTS = {"ranking.json", "comparison.json"}
_SHEETS = (".csv", ".tsv", ".xlsx")
_TABLES = (*_SHEETS, ".txt", ".json", ".jsonl")
_OTHER_TABLES = (".md", ".xls", ".ods", ".zip")  # a README may lie beside the tables
# The start of a result, by which one that is cut short is still known; or a field of its own.
_A_RESULT = re.compile(r'(?s)\s*\{(\s*"format": *\d+,\s*"official"|.*"submission_hash":)')
_ZIPPED_COPY = re.compile(rb'"copy_of": *"')  # in the run.json of a top that repeats a run
# Another scoring program's result.json.
_PLAIN_SCORES = re.compile(rb'\s*\{(?:\s*+"(?!format")[^"]++":\s*+[-+.\deE]++,?)++\s*\}\s*')


class ScoreFile(NamedTuple):
    """Scores that only a protocol's columns can make sense of."""

    source: str
    content: Any  # text, a workbook's bytes, or a Python caller's lists and dicts
    entry: Entry | None = None  # whose they are, if they lie in one submission's folder


Found = Iterator[Entry | ScoreFile]


def open_sources(sources: Sources, notes: list[str]) -> tuple[list[Entry], list[ScoreFile]]:
    """The entries that have a result, or a reason for having none; and all other scores."""
    try:
        found = list(_open(sources, notes))
    except OSError as error:
        raise SetupError(f"Cannot read {error.filename}: {error.strerror}. Check it.") from None
    if not found:
        raise SetupError("There is nothing to rank. Give at least one source.")
    entries = [item for item in found if isinstance(item, Entry)]
    return entries, [item for item in found if isinstance(item, ScoreFile)]


def _open(sources: Sources, notes: list[str]) -> Found:
    if hasattr(sources, "to_csv"):  # a DataFrame
        yield ScoreFile("the given scores", sources.to_csv())
    elif isinstance(sources, Mapping):
        results = {name: r for name, r in sources.items() if isinstance(r, Result)}
        for name, result in results.items():
            yield Entry(clean(name), "the given results").with_result(result)
        if scores := {name: s for name, s in sources.items() if name not in results}:
            yield ScoreFile("the given scores", scores)
    else:
        items = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
        if any(isinstance(item, Result) for item in items):
            raise SetupError("Give paths, a table, or a dict from names to results or scores.")
        if all(isinstance(item, str | os.PathLike) for item in items):
            yield from _open_paths(list(map(Path, items)), notes)
        else:
            yield ScoreFile("the given scores", items)


def _open_paths(paths: list[Path], notes: list[str]) -> Found:
    folders: dict[Path, tuple[Path, Files]] = {}  # by real path: naming one twice does no harm
    tables: list[Path] = []
    for path in paths:
        inside: dict[Path, Files] = {}
        path.stat()  # so that a mistyped path is named
        if path.is_dir():
            inside = _submission_folders(listed := dict(_walk(path)), notes)
            tables += [] if inside else _tables_among(path, listed[path], notes)
        elif path.name in _MARKS:
            inside = dict(_walk(path.parent, depth=0))
        elif path.name.endswith(_PART):
            inside = {path.parent: {path.name: partial(_read, path)}}
        else:
            tables.append(path)
        for folder, files in inside.items():
            folders.setdefault(folder.resolve(), (folder, {}))[1].update(files)
    for (folder, files), name in zip(
        folders.values(), distinct_names([*folders], "/"), strict=True
    ):
        yield from _open_submission(Entry(clean(name), str(folder), folder=folder), files)
    for path in {table.resolve(): table for table in tables}.values():
        with as_setup_error(path, "Download it again."):
            is_zip = path.is_file() and is_zipfile(path)
            yield from _open_zip(path, notes) if is_zip else [_open_file(path, _read(path))]


def _read(path: Path) -> bytes:
    with as_setup_error(path, KEEP_LESS):
        if path.name != RESULT:  # which is as large as its test set needs
            check_size(path.stat().st_size, MAX_FILE_BYTES)
        return path.read_bytes()


def _walk(folder: Path, depth: int = MAX_DEPTH) -> Iterator[tuple[Path, Files]]:
    """Without hidden files, and the lock file of an open workbook."""
    shown = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    paths = sorted(shown, key=lambda path: natural_key(path.name))
    yield folder, {path.name: partial(_read, path) for path in paths if path.is_file()}
    for path in filter(Path.is_dir, paths if depth else ()):
        yield from _walk(path, depth - 1)


def _zipped(archive: ZipFile, root: Path) -> dict[Path, Files]:
    check_count(len(archive.infolist()), exports.MAX_MEMBERS, "files")
    members = exports.zip_files(archive)
    readable = (m for name, m in members if _holds_scores(name) or name.lower().endswith(_SHEETS))
    check_size(sum(member.file_size for member in readable), MAX_ZIP_BYTES)
    folders: dict[Path, Files] = {root: {}}
    for name, member in members:
        folder = (root / member.filename.lstrip("/")).parent
        folders.setdefault(folder, {})[name] = partial(unpack, archive, member, MAX_FILE_BYTES)
    return folders


def _submission_folders(folders: dict[Path, Files], notes: list[str]) -> dict[Path, Files]:
    """Those that hold one submission's scores each. The first of `folders` holds the others."""
    scored = [folder for folder, files in folders.items() if any(map(_holds_scores, files))]
    above = {parent for folder in scored for parent in folder.parents}
    found = {}
    for folder in scored:
        files = folders[folder]
        if folder not in above or _MARKS.isdisjoint(files):
            found[folder] = files
        elif not (is_copy(folder) or _ZIPPED_COPY.search(files.get(RUN, bytes)())):
            fault = "holds one submission's scores and also folders of scores"
            raise SetupError(f"{folder} {fault}. Name the folders to rank.")
    # What lies beside them may be a team's too.
    siblings = Counter(folder.parent for folder in found)
    lists = {f for f in folders if siblings[f] > 1} | above & {next(iter(folders))}
    unread = [f / name for f in lists - {*scored} for name in folders[f] if name.endswith(_TABLES)]
    empty = folders.keys() - found.keys() - above
    unread += (f for f in empty if f.parent in lists and _REPORTS.isdisjoint(folders[f]))
    notes += (f"{path} not read: it lies beside folders of scores." for path in sorted(unread))
    return found


def _holds_scores(name: str) -> bool:
    return name in _MARKS or name.endswith(_PART)


def _tables_among(folder: Path, names: Files, notes: list[str]) -> list[Path]:
    others = [folder / name for name in names if name.lower().endswith(_OTHER_TABLES)]
    tables = [folder / name for name in names if name.lower().endswith(_TABLES)]
    if not (tables := tables or [path for path in others if path.suffix == ".md"]):
        raise SetupError(f"{folder} holds no {RESULT}, {SCORES} or score table. Check the path.")
    notes += (f"{path} not read: it lies beside tables." for path in others if path not in tables)
    return tables


def _text(content: bytes, source: Path) -> str:
    with as_setup_error(source, "Save it as CSV or as .xlsx."):
        return decode(content).text


def _open_file(path: Path, content: bytes) -> Entry | ScoreFile:
    if content.startswith(ZIP_STARTS):
        return ScoreFile(str(path), content)
    if _A_RESULT.match(text := _text(content, path)):
        return Entry(clean(path.stem), str(path)).with_result(Result.from_json(text, str(path)))
    return ScoreFile(str(path), text)


def _open_submission(entry: Entry, files: Files, folder: Path | None = None) -> Found:
    folder = folder or Path(entry.source)
    if RESULT in files and REFUSAL in files:
        raise SetupError(f"{folder} holds both {RESULT} and {REFUSAL}. Score it again.")
    if RESULT in files and not _PLAIN_SCORES.fullmatch(content := files[RESULT]()):
        entry = entry.with_result(Result.from_json(content, str(folder / RESULT)))
    elif REFUSAL in files:
        reason = clean(_text(files[REFUSAL](), folder / REFUSAL))[:300]
        entry = replace(entry, refused=f"it was refused: {reason}")
    elif ENTRY_FILE in files:
        reason = "it has not been scored yet (run `layscore score` again, which resumes)"
        entry = replace(entry, unscored=reason)
    elif RESULT not in files and (folder / RESULT).is_file():  # only its other files were named
        entry = replace(entry, unofficial=Result.load(folder).signature.unofficial)
    if ENTRY_FILE in files:
        entry = Origin.load(folder / ENTRY_FILE, files[ENTRY_FILE]()).describe(entry)
    if entry.result or entry.refused or entry.unscored:
        yield entry
        return
    for name in [n for n in _OVERALL if n in files][:1] or [n for n in files if n.endswith(_PART)]:
        yield ScoreFile(str(folder / name), _text(files[name](), folder / name), entry)


def _open_zip(path: Path, notes: list[str]) -> Found:
    with open_zip(path) as archive:
        if path.stat().st_size <= MAX_FILE_BYTES and is_workbook(content := path.read_bytes()):
            yield ScoreFile(str(path), content)
        elif outputs := exports.codalab_members(archive, "output.zip"):
            for origin, member in outputs:
                yield from _open_codalab_output(archive, origin, member)
        elif exports.codabench_members(archive):
            raise SetupError(f"{path} holds only uploads. Run `layscore score` on it first.")
        elif found := _submission_folders(folders := _zipped(archive, path), notes):
            names = distinct_names([*found], "/") if len(found) > 1 else [path.stem]
            for (folder, files), name in zip(found.items(), names, strict=True):
                yield from _open_submission(Entry(clean(name), str(folder)), files)
        elif tables := [f / n for f in folders for n in folders[f] if n.lower().endswith(_SHEETS)]:
            yield from (_open_file(table, folders[table.parent][table.name]()) for table in tables)
        else:
            raise SetupError(f"{path} holds no scores, no CSV and no .xlsx. Is it scored yet?")


def _open_codalab_output(archive: ZipFile, origin: Origin, member: ZipInfo | None) -> Found:
    entry = origin.describe(Entry("", f"{archive.filename}/{member.filename if member else ''}"))
    found, reason = [], "its output holds no scores.txt"
    try:
        with open_zip(unpack(archive, member, MAX_FILE_BYTES) if member else b"") as output:
            folders = _submission_folders(_zipped(output, Path(entry.source)), [])
            found = [item for f in folders for item in _open_submission(entry, folders[f], f)]
    except (Unreadable, SetupError) as error:
        reason = origin.lost or f"its output cannot be read ({error})"
    yield from found or [replace(entry, unscored=reason)]
