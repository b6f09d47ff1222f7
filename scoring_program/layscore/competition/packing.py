"""From predictions in any accepted form to the plain files that a platform is sent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from layscore.files import write_atomically, write_zip
from layscore.inputs.types import Submission


def pack(submission: Submission, out: Path) -> Submission:
    """Write the upload, and return it with the warnings that hold for it."""
    write_submission(out, submission.summaries)
    # Warnings about the upload as a whole concern the old zip, not the new one.
    return replace(submission, warnings=tuple(w for w in submission.warnings if w.dataset))


def submission_files(summaries: Mapping[str, Sequence[str]]) -> dict[str, bytes]:
    return {
        f"{dataset}.txt": "".join(f"{summary}\n" for summary in texts).encode()
        for dataset, texts in summaries.items()
    }


def write_submission(path: Path, summaries: Mapping[str, Sequence[str]]) -> None:
    """Write a zip where `path` ends in .zip, and a folder otherwise."""
    files = submission_files(summaries)
    if path.suffix.lower() == ".zip":
        write_zip(path, files)
    else:
        for name, content in files.items():
            write_atomically(path / name, content)
