"""The files of one result's folder."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from layscore.errors import SetupError
from layscore.files import Files, spreadsheet, write_files
from layscore.results.result import RESULT, Result
from layscore.results.texts import TEXTS, texts_file
from layscore.schema import Record

SCORES = "scores.txt"
PAGE = "detailed_results.html"
EXAMPLES = "examples.csv"
RUN = "run.json"
REFUSAL = "refused.txt"


class RunRecord(Record):
    """What `run.json` holds: which submission a folder is for."""

    format: Literal[1, 2] = 2
    source: str  # its path, from the folder that `--out` named
    other_sources: tuple[str, ...] = ()  # where each dataset has a file
    references: dict[str, str] | None = None  # a hash of each whole dataset
    limit: int | None = None
    copy_of: str | None = None  # the subfolder that these files have moved to


def read_run(folder: Path) -> RunRecord | None:
    try:
        return RunRecord.parse(json.loads((folder / RUN).read_bytes()))
    except (OSError, ValueError):  # the folder is then treated as one that never had it
        return None


def is_copy(folder: Path) -> bool:
    record = read_run(folder)
    return bool(record and record.copy_of)


def stored_result(folder: Path) -> Result | None:
    try:
        return Result.load(folder / RESULT)
    except SetupError:
        return None


def file_names(datasets: Iterable[str], *, local: bool = True) -> list[str]:
    private = [RUN, TEXTS, EXAMPLES] if local else []
    return [RESULT, *private, PAGE, *(f"{name}_{SCORES}" for name in datasets), SCORES]


def stored_names(folder: Path) -> list[str]:
    """The files that the run stored there wrote, by its own account."""
    names = [RUN, REFUSAL] if read_run(folder) else []
    if earlier := stored_result(folder):
        local = any(dataset.examples for dataset in earlier.datasets.values())
        names += file_names(earlier.datasets, local=local)
    return [name for name in dict.fromkeys(names) if (folder / name).exists()]


def result_files(result: Result, page: str | None, run: RunRecord | None = None) -> dict[str, str]:
    """`scores.txt` is last: to a platform, its presence means success."""
    files = {
        RESULT: result.to_json(),
        RUN: run and run.model_dump_json() + "\n",
        TEXTS: result.texts and texts_file(result.texts),
        PAGE: page,
        EXAMPLES: (rows := result.example_rows()) and spreadsheet(rows),
        **{f"{n}_{SCORES}": _scores_text(result, d.scores) for n, d in result.datasets.items()},
        SCORES: _scores_text(result, result.scores),
    }
    return {name: content for name, content in files.items() if isinstance(content, str)}


def store(folder: Path, files: Files, inputs: Iterable[Path] = ()) -> None:
    """Put `files` in the place of an earlier run's, which would otherwise pass for this one's."""
    earlier, private = stored_names(folder), [TEXTS, PAGE] if TEXTS in files else []
    stale = [*earlier, REFUSAL]
    write_files(folder, files, inputs=inputs, stale=stale, private=private, adopted=earlier)


def _scores_text(result: Result, scores: Mapping[str, float]) -> str:
    # The one form that both platforms parse; they store ten decimals.
    digits = {c.key: c.decimals if result.is_rounded else 10 for c in result.columns}
    return "".join(f"{key}: {value:.{digits[key]}f}\n" for key, value in scores.items())
