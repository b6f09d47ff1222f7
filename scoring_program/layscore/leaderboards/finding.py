"""Which of the given paths, and of what lies in them, hold scores; and what to call each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from layscore.errors import SetupError
from layscore.leaderboards.entries import clean, name_some
from layscore.leaderboards.exports import ENTRY_FILE
from layscore.results.folder import REFUSAL, SCORES, is_copy
from layscore.results.result import RESULT
from layscore.wording import natural_key

SCORE_FILES = (SCORES, "scores.json")
DATASET_SUFFIX = f"_{SCORES}"
MAX_DEPTH = 4

_MARKS = {RESULT, REFUSAL, ENTRY_FILE, *SCORE_FILES}  # of one submission's folder
_REPORTS = ("ranking.json", "comparison.json")
_TABLES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx")
_OTHER_TABLES = (".md", ".xls", ".ods", ".zip")  # a README may lie beside the tables


def holds_scores(name: str) -> bool:
    return name in _MARKS or name.endswith(DATASET_SUFFIX)


def find_sources(paths: Sequence[Path], notes: list[str]) -> tuple[dict[Path, Path], list[Path]]:
    """The folders that hold one submission's scores each, and the files, which hold any number."""
    folders: dict[Path, Path] = {}  # by real path, so that naming one twice does no harm
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise SetupError(f"There is no file or folder {path}. Check the path.")
        if path.is_dir():
            inside = _search(path, notes)
            loose = [] if inside else _tables_to_read(path, notes)
        elif path.name in (RESULT, REFUSAL, *SCORE_FILES):
            inside, loose = [path.parent], []
        else:
            inside, loose = [], [path]
        folders |= {folder.resolve(): folder for folder in inside}
        files |= {file.resolve(): file for file in loose}
    return folders, list(files.values())


def _children(folder: Path) -> list[Path]:
    """Without hidden files, and the lock file of an open workbook."""
    shown = (child for child in folder.iterdir() if not child.name.startswith((".", "~$")))
    return sorted(shown, key=lambda child: natural_key(child.name))


def _search(folder: Path, notes: list[str], depth: int = 0) -> list[Path]:
    children = _children(folder)
    names = {child.name for child in children}
    below = [child for child in children if child.is_dir()] if depth < MAX_DEPTH else []
    inside = {child: _search(child, notes, depth + 1) for child in below}
    found = [entry for entries in inside.values() for entry in entries]
    if found and is_copy(folder):
        children = below  # its files only repeat the latest run
    elif names & _MARKS:
        if found:
            raise SetupError(
                f"{folder} holds one submission's scores and also folders of scores "
                f"({name_some([path.name for path in found])}), as two runs into one --out leave "
                "it. Name the folders to rank, or remove what is left of the earlier run."
            )
        return [folder]
    elif depth > 0 and any(name.endswith(DATASET_SUFFIX) for name in names):
        return [folder, *found]
    if len(found) > (0 if depth == 0 else 1):
        empty = [c for c in below if not inside[c] and not any((c / r).exists() for r in _REPORTS)]
        _note_unread(folder, [*empty, *_with_suffix(children, _TABLES)], "folders of scores", notes)
    return found


def _with_suffix(paths: Iterable[Path], suffixes: Sequence[str]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in suffixes and path.is_file()]


def _tables_to_read(folder: Path, notes: list[str]) -> list[Path]:
    children = _children(folder)
    files = _with_suffix(children, _TABLES) or _with_suffix(children, [".md"])
    if not files:
        raise SetupError(
            f"{folder} holds no {RESULT}, {SCORES} or score table. Give the folder that "
            "`layscore score --out` wrote."
        )
    files = [path for path in files if path.name.endswith(DATASET_SUFFIX)] or files
    others = set(_with_suffix(children, (*_TABLES, *_OTHER_TABLES))) - set(files)
    _note_unread(folder, [path for path in children if path in others], "other files", notes)
    return files


def _note_unread(folder: Path, unread: Sequence[Path], instead: str, notes: list[str]) -> None:
    if unread:
        names = name_some(path.name for path in unread)
        notes.append(f"{folder}: {names} not read; only its {instead} were.")


def distinct_names(folders: Sequence[Path]) -> list[str]:
    """Each folder's own name, or as much of its path as tells it from the others."""
    parts = [folder.parts for folder in folders]
    while len(parts) > 1 and min(map(len, parts)) > 1 and len({p[-1] for p in parts}) == 1:
        parts = [p[:-1] for p in parts]  # as in a/output, b/output
    lengths = [1] * len(parts)
    while True:
        names = ["/".join(p[-n:]) for p, n in zip(parts, lengths, strict=True)]
        counts = Counter(names)
        if len(counts) == len(names):
            return [clean(name) for name in names]
        lengths = [n + (counts[name] > 1) for n, name in zip(lengths, names, strict=True)]
