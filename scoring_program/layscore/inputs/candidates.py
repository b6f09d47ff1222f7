"""Which of the files that a user gave hold which dataset's summaries."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Union

from layscore.errors import Problem, refusal
from layscore.inputs import limits
from layscore.inputs.records import File, ending_of, split_name
from layscore.inputs.text import as_refusal, foreign_format
from layscore.inputs.types import InputRules, Notice, References
from layscore.inputs.uploads import Upload, read_bytes
from layscore.wording import first_few, printable

Source = Union[str, Path]  # a folder, a zip, FILE or DATASET=FILE
# By dataset its files, or its list.
Found = tuple[dict[str, list[Any]], list[Problem], list[Notice]]

_UNREAD = {"doc": "Word", "docx": "Word", "pdf": "PDF", "rar": "RAR", "7z": "7z", "gz": "gzip"}


def group_sources(sources: Sequence[Source], rules: InputRules) -> list[tuple[Source, ...]]:
    """A folder or a zip is a submission. So is a file of the only dataset; else all files are."""
    sources = _without_left_out(sources, rules)
    alone = [s for s in sources if len(rules.datasets) == 1 or not _is_loose_file(s, rules)]
    loose = tuple(source for source in sources if source not in alone)
    return [*((source,) for source in alone), *([loose] if loose else [])]


def split_source(source: Source, rules: InputRules) -> tuple[str | None, Path]:
    """The dataset of DATASET=FILE, and the path."""
    label, equals, rest = str(source).partition("=")
    if equals and any(label.lower() == dataset.name for dataset in rules.every_dataset):
        return label.lower(), Path(rest).expanduser() if rest.startswith("~/") else Path(rest)
    return None, Path(source)


def find_files(
    given: Source | Sequence[Source], references: References, rules: InputRules, bound: bool = True
) -> Found:
    """A file stays a path, and free of limits, if it holds the references or is not `bound`."""
    sources = _without_left_out([given] if isinstance(given, (str, Path)) else given, rules)
    chosen = [dataset.name for dataset in rules.datasets]
    files: dict[str, list[File | Path]] = {}
    for source in sources:
        path = split_source(source, rules)[1]
        shown = printable(str(path) if len(sources) > 1 else path.name)
        if not (path.is_file() or path.is_dir()):
            raise refusal(printable(str(path), 400), "There is no such file.", "Check the path.")
        if not _is_loose_file(path, rules):
            if len(sources) == 1:
                return _search(path, rules)
            raise refusal(shown, "This is a folder or an archive.", "Give it alone.")
        named = _named_datasets(source, rules) or chosen
        if len(named) > 1 or named[0] not in chosen:
            remedy = f"Give it as DATASET=FILE, where DATASET is {' or '.join(chosen)}."
            raise refusal(shown, "Its name is not that of one dataset that is scored.", remedy)
        with as_refusal(shown):
            is_free = not bound or path.samefile(references.files.get(named[0], "."))
            data = b"" if is_free else read_bytes(path, limits.FILE_BYTES)
        files.setdefault(named[0], []).append(path if is_free else File(shown, path.name, data))
    remedy = f"Give it as DATASET=FILE, or add --datasets {','.join(files)}."
    missing = [name for name in chosen if name not in files]
    return files, [Problem(name, "This dataset's file is missing.", remedy) for name in missing], []


def _named_datasets(source: Source, rules: InputRules) -> list[str]:
    label, path = split_source(source, rules)
    named = {d.name for d in rules.every_dataset if d.name in (label or path.name.lower())}
    return [name for name in named if not any(name in other for other in named - {name})]


def _without_left_out(sources: Sequence[Source], rules: InputRules) -> Sequence[Source]:
    """As in a folder, files that are plainly for a dataset that is not scored are passed over."""
    left_out = [[dataset.name] for dataset in rules.left_out]
    loose = [source for source in sources if _is_loose_file(source, rules)]
    kept = [s for s in sources if s not in loose or _named_datasets(s, rules) not in left_out]
    return kept or sources


def _is_loose_file(source: Source, rules: InputRules) -> bool:
    """And no folder or archive."""
    label, path = split_source(source, rules)
    if label or not path.is_file() or path.name.lower().endswith(".zip"):
        return bool(label)
    with contextlib.suppress(OSError), path.open("rb") as file:
        kind = foreign_format(file.read(512))
        return kind in (None, "a Parquet file") or ending_of(path) == "xlsx"
    return True


def _search(path: Path, rules: InputRules) -> Found:
    names = [dataset.name for dataset in rules.datasets]
    upload = Upload(path, lambda name: dataset_of(name) in names)
    found = {name: [f for f in upload.files if dataset_of(f.name) == name] for name in names}
    # A task with one dataset takes the only file that could hold summaries.
    others = {re.split(r"[/\\]", other)[-1] for other in upload.others}
    others = {name for name in others if not name.lower().startswith(("readme", "license"))}
    others = {*filter(dataset_of, others)} or others
    if len(rules.every_dataset) == len(others) == 1 and not upload.files:
        found = {names[0]: Upload(path, lambda name: printable(name) in others).files}
    files = {
        # A workbook beside its export is not read: the platform may be unable to.
        name: [file for file in found[name] if ending_of(file) != "xlsx"] or [*found[name]]
        for name in filter(found.get, names)
    }
    missing = [_missing(name, upload) for name in names if name not in files]
    return files, [*upload.problems[:20], *missing], upload.notices


def dataset_of(file_name: str) -> str | None:
    stem, ending = split_name(file_name)
    return stem if ending else None


def _missing(dataset: str, upload: Upload) -> Problem:
    found = first_few(sorted([*(file.path for file in upload.files), *upload.others]))
    remedy = f"Add {dataset}.txt with one summary a line (or {dataset}.jsonl, .json or .csv)."
    kinds = {path: _UNREAD.get(path.rpartition(".")[2].lower()) for path in upload.others}
    remedy += "".join([f" {p} is a {kind} file." for p, kind in kinds.items() if kind][:3])
    return Problem(f"{dataset}.txt", f"This file is missing; found {found or 'no files'}.", remedy)
