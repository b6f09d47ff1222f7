"""Which of the files that a user gave hold which dataset's summaries."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Union

from layscore.errors import Problem, SubmissionError
from layscore.inputs import limits
from layscore.inputs.archives import ZIP_AGAIN, ZIP_STARTS
from layscore.inputs.records import File, ending_of, split_name
from layscore.inputs.text import foreign_format
from layscore.inputs.types import InputRules, Notice, References
from layscore.inputs.uploads import Upload, is_zip, read_bytes
from layscore.wording import first_few, printable, refusal

Source = Union[str, Path]  # a folder, a zip, FILE or DATASET=FILE

_DOCUMENTS = {"doc": "Word", "docx": "Word", "pdf": "PDF", "rtf": "rich-text", "odt": "Writer"}
_ARCHIVES = {"rar": "RAR", "7z": "7z", "tar": "tar", "tgz": "tar", "gz": "gzip"}


class Found(NamedTuple):
    files: dict[str, list[File | Path]]  # by dataset; a path is that of its references
    problems: list[Problem]
    notices: list[Notice]


def group_sources(sources: Sequence[Source], rules: InputRules) -> list[tuple[Source, ...]]:
    """The submissions among a command's arguments.

    A folder or a zip is one. So is a file where one dataset is scored; else the files make one.
    """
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


def find_files(sources: Sequence[Source], references: References, rules: InputRules) -> Found:
    sources = _without_left_out(sources, rules)
    if len(sources) == 1 and not _is_loose_file(sources[0], rules):
        return _search(_existing(Path(sources[0])), rules)
    found, named = Found({}, [], []), set()
    for source in sources:
        try:
            dataset, path = _dataset_and_path(source, rules)
            named.add(dataset)
            shown = printable(str(path) if len(sources) > 1 else path.name)
            if path.samefile(references.files.get(dataset, ".")):
                file: File | Path = path
            else:
                file = File(shown, path.name, read_bytes(path, shown, limits.FILE_BYTES))
            found.files.setdefault(dataset, []).append(file)
        except SubmissionError as error:
            found.problems.extend(error.problems)
    for name in (dataset.name for dataset in rules.datasets if dataset.name not in named):
        remedy = f"Give it as {name}=FILE"
        remedy += f", or add --datasets {','.join(sorted(named))}." if named else "."
        found.problems.append(Problem(name, "This dataset's file is missing.", remedy))
    return found


def _without_left_out(sources: Sequence[Source], rules: InputRules) -> Sequence[Source]:
    """As in a folder, files that are plainly for a dataset that is not scored are passed over."""

    def is_left_out(source: Source) -> bool:
        label, path = split_source(source, rules)
        named = {label} if label else set(re.split(r"[\W_]", path.name.lower()))
        return (
            any(dataset.name in named for dataset in rules.left_out)
            and not any(dataset.name in named for dataset in rules.datasets)
            and _is_loose_file(source, rules)
        )

    return [source for source in sources if not is_left_out(source)] or sources


def _is_loose_file(source: Source, rules: InputRules) -> bool:
    label, path = split_source(source, rules)
    return bool(label) or (path.is_file() and not _is_container(path))


def _is_container(path: Path) -> bool:
    if not path.is_file() or is_zip(path.name):
        return path.exists()
    with contextlib.suppress(OSError), path.open("rb") as file:
        head = file.read(512)
        is_foreign = head.startswith(ZIP_STARTS) or foreign_format(head) not in (
            None,
            "a Parquet file",
        )
        return is_foreign and ending_of(path) != "xlsx"
    return False


def _existing(path: Path) -> Path:
    if not (path.is_file() or path.is_dir()):
        fault = "This is no ordinary file." if path.exists() else "There is no such file or folder."
        raise refusal(printable(str(path), 400), fault, "Check the path.")
    return path


def _dataset_and_path(source: Source, rules: InputRules) -> tuple[str, Path]:
    label, path = split_source(source, rules)
    shown, chosen = printable(str(source)), [dataset.name for dataset in rules.datasets]
    if _is_container(_existing(path)):
        Upload(path, lambda name: False)  # which names a Word file or a RAR as such
        raise refusal(
            shown, "This is a folder or a zip.", "Give it alone, or one file per dataset."
        )
    every = [dataset.name for dataset in rules.every_dataset]
    named = [label] if label else [name for name in every if name in path.name.lower()]
    named = [name for name in named if not any(name in other for other in {*named} - {name})]
    if not named and len(chosen) == 1:
        return chosen[0], path
    remedy = f"Give it as DATASET=FILE, where DATASET is {' or '.join(chosen)}."
    if len(named) != 1:
        raise refusal(shown, "Its name does not say which dataset it is for.", remedy)
    if named[0] not in chosen:
        raise refusal(shown, f"It is for {named[0]}, which --datasets leaves out.", remedy)
    return named[0], path


def _search(path: Path, rules: InputRules) -> Found:
    names = [dataset.name for dataset in rules.datasets]
    upload = Upload(path, lambda name: dataset_of(name) in names)
    files = {name: [f for f in upload.files if dataset_of(f.name) == name] for name in names}
    if len(rules.every_dataset) == 1 and not upload.files and (only := _only_file(upload.others)):
        files = {names[0]: Upload(path, lambda name: printable(name) == only).files}
    missing = [_missing(name, upload) for name in names if not files[name]]
    found = Found({}, [*upload.problems[:20], *missing], upload.notices)
    for name in filter(files.get, names):
        # A workbook beside its export is not read: the platform may be unable to.
        found.files[name] = [f for f in files[name] if ending_of(f) != "xlsx"] or [*files[name]]
    return found


def _only_file(paths: Sequence[str]) -> str | None:
    """The name of the one file that could hold summaries, for a task with one dataset."""
    names = {re.split(r"[/\\]", path)[-1] for path in paths}
    names -= {name for name in names if name.lower().startswith(("readme", "license"))}
    names = {name for name in names if split_name(name)[1]} or names
    return names.pop() if len(names) == 1 else None


def dataset_of(file_name: str) -> str | None:
    stem, ending = split_name(file_name)
    return stem if ending else None


def _missing(dataset: str, upload: Upload) -> Problem:
    expected = f"{dataset}.txt"
    found = sorted([*(file.path for file in upload.files), *upload.others])
    message = f"This file is missing; found {first_few(found) or 'no files'}."
    remedy = f"Add {expected} with one summary a line (or {dataset}.jsonl, .json, .csv or .tsv)."
    for path in upload.others:
        name = path.rpartition("/")[2].lower()
        ending = name.rpartition(".")[2]
        if ending in _ARCHIVES:
            remedy = f"{path} is a {_ARCHIVES[ending]} file, which is not opened. {ZIP_AGAIN}"
        elif dataset in name and ending in _DOCUMENTS:
            remedy = (
                f"{path} is a {_DOCUMENTS[ending]} file. Save it as plain text named {expected}."
            )
        elif dataset in name:
            remedy = f"If {path} is meant, rename it to {dataset}.{split_name(name)[1] or 'txt'}."
    return Problem(expected, message, remedy)
