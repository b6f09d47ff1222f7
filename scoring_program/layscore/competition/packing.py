"""From summaries to the plain files that a platform is sent."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from layscore.files import write_files, write_zip


def submission_files(summaries: Mapping[str, Sequence[str]]) -> dict[str, bytes]:
    return {
        f"{dataset}.txt": "".join(f"{summary}\n" for summary in texts).encode()
        for dataset, texts in summaries.items()
    }


def write_submission(
    path: Path, summaries: Mapping[str, Sequence[str]], inputs: Iterable[Path] = ()
) -> None:
    """Write a zip where `path` ends in .zip, and a folder otherwise."""
    files = submission_files(summaries)
    if path.suffix.lower() == ".zip":
        write_zip(path, files, inputs)
    else:
        same = [n for n in files if (path / n).is_file() and (path / n).read_bytes() == files[n]]
        write_files(path, files, inputs=inputs, adopted=same)
