"""The scoring-program contract of CodaLab and Codabench. All that it prints or writes is public."""

import argparse
import contextlib
import os
import threading
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

from layscore.errors import BAD_SETUP, INTERNAL_ERROR, SetupError, note, run_guarded


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Score INPUT/res against INPUT/ref.")
    parser.add_argument("input", type=Path, metavar="INPUT")
    parser.add_argument("output", type=Path, metavar="OUTPUT")
    parser.add_argument("--dry-run", action="store_true", help="need no GPU, and load no model")
    arguments = parser.parse_args(argv)
    try:
        return run_guarded(lambda: _run(arguments.input, arguments.output, arguments.dry_run))
    except Exception as error:
        # The place but not the message, which could quote a hidden reference.
        blame = "The submission is not to blame: please tell the organisers."
        note(f"layscore failed with {type(error).__name__}. {blame}")
        for frame in traceback.extract_tb(error.__traceback__)[-6:]:
            note(f"  in {Path(frame.filename).name}:{frame.lineno} {frame.name}")
        return INTERNAL_ERROR


def _run(inputs: Path, output: Path, is_dry_run: bool) -> int:
    try:
        from layscore.competition.job import Job

        job = Job(inputs, output)
        with _deadline(None if is_dry_run else job.protocol.phase.time_limit):
            job.run(is_dry_run)
    except ModuleNotFoundError as error:
        raise SetupError(
            f"The library {error.name} is not installed. Use the image that `make image` builds."
        ) from None
    return 0


@contextlib.contextmanager
def _deadline(seconds: int | None) -> Iterator[None]:
    """Stop with a reason: a platform's own limit kills without one, or fails to."""

    def give_up() -> None:
        note(
            f"Setup error (the submission is not to blame): scoring passed the phase's time limit "
            f"of {seconds} seconds. The organisers should use a GPU worker or raise the limit."
        )
        os._exit(BAD_SETUP)

    timer = threading.Timer(seconds or 0, give_up)
    if seconds:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
