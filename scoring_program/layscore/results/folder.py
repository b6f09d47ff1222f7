"""The files of one result's folder."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from layscore.errors import SetupError
from layscore.files import spreadsheet_text, write_atomically, write_files
from layscore.inputs.types import Example
from layscore.results.result import Result
from layscore.schema import Record

SCORES = "scores.txt"
RESULT = "result.json"
PAGE = "detailed_results.html"
EXAMPLES = "examples.csv"
TEXTS = "texts.jsonl"
RUN = "run.json"
REFUSAL = "refused.txt"


class RunRecord(Record):
    """What `run.json` holds: which submission a folder is for."""

    format: Literal[1] = 1
    source: str  # its path, from the folder that `--out` named
    copy_of: str | None = None  # the subfolder whose files these repeat


class Texts(Record):
    """A line of `texts.jsonl`."""

    format: Literal[1] = 1
    dataset: str
    id: str
    summary: str
    reference: str


def read_run(folder: Path) -> RunRecord | None:
    try:
        return RunRecord.parse(json.loads((folder / RUN).read_bytes()))
    except (OSError, ValueError):  # the folder is then treated as one that never had it
        return None


def is_copy(folder: Path) -> bool:
    """Whether the files at the top only repeat the latest run, which has a subfolder."""
    record = read_run(folder)
    return bool(record and record.copy_of)


def read_texts(folder: Path) -> list[Texts] | None:
    """In the order of the result's examples. None where the folder has none, as from a platform."""
    if not (folder / TEXTS).exists():
        return None
    try:
        return [
            Texts.parse(json.loads(line)) for line in (folder / TEXTS).read_bytes().splitlines()
        ]
    except (OSError, ValueError):  # the reason could quote a reference
        raise SetupError(
            f"{folder / TEXTS} is damaged. Score the submission again, or remove the file."
        ) from None


def require_writable(folder: Path) -> None:
    """Find out now, not after an hour of scoring."""
    write_atomically(folder / ".layscore-probe", b"")
    (folder / ".layscore-probe").unlink(missing_ok=True)


def result_files(result: Result, page: str | None) -> dict[str, str]:
    """`scores.txt` is last: to a platform, its presence means success."""
    files = {RESULT: result.to_json()} | ({} if page is None else {PAGE: page})
    if any(dataset.examples for dataset in result.datasets.values()):
        files[EXAMPLES] = _examples_csv(result)
    files |= {f"{name}_{SCORES}": _scores_text(d.scores) for name, d in result.datasets.items()}
    return files | {SCORES: _scores_text(result.scores)}


def texts_file(
    summaries: Mapping[str, Sequence[str]], examples: Mapping[str, Sequence[Example]]
) -> str:
    lines = (
        Texts(dataset=dataset, id=example.id, summary=summary, reference=example.reference)
        for dataset, texts in summaries.items()
        for summary, example in zip(texts, examples[dataset], strict=True)
    )
    return "".join(json.dumps(line.model_dump()) + "\n" for line in lines)


def stored_result(folder: Path) -> Result | None:
    try:
        return Result.load(folder / RESULT)
    except SetupError:
        return None


def stored_names(folder: Path, datasets: Iterable[str] = ()) -> list[str]:
    """The files that an earlier run wrote there, in the order of `result_files`."""
    earlier = stored_result(folder)
    tables = (f"{d}_{SCORES}" for d in {*datasets, *(earlier.datasets if earlier else ())})
    names = [RESULT, RUN, REFUSAL, TEXTS, PAGE, EXAMPLES, *tables, SCORES]
    return [name for name in names if (folder / name).exists()]


def store(folder: Path, files: Mapping[str, str | bytes], datasets: Iterable[str] = ()) -> None:
    """Put `files` in the place of an earlier run's, which would otherwise pass for this one's."""
    old = stored_names(folder, datasets)
    write_files(folder, files, stale=old, adopted=old)


def _scores_text(scores: Mapping[str, float]) -> str:
    # The one form that both platforms parse; they store ten decimals.
    return "".join(f"{key}: {value:.10f}\n" for key, value in scores.items())


def _examples_csv(result: Result) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["dataset", "id", *result.scores])
    for name, dataset in result.datasets.items():
        if examples := dataset.examples:
            columns = [examples.values[key] for key in result.scores]
            for example, *values in zip(examples.ids, *columns, strict=True):
                writer.writerow([name, spreadsheet_text(example), *values])
    return text.getvalue()
