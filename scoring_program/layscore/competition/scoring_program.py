"""The scoring-program contract of CodaLab and Codabench. All that it prints or writes is public."""

import argparse
import traceback
from collections.abc import Sequence
from pathlib import Path

from layscore.errors import BAD_SETUP, INTERNAL_ERROR, note, run_guarded


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Score INPUT/res against INPUT/ref.")
    parser.add_argument("input", type=Path, metavar="INPUT")
    parser.add_argument("output", type=Path, metavar="OUTPUT")
    parser.add_argument("--dry-run", action="store_true", help="need no GPU, and load no model")
    arguments, blame = parser.parse_args(argv), "The submission is not to blame"
    try:
        from layscore.competition.job import run_job

        return run_guarded(lambda: run_job(arguments.input, arguments.output, arguments.dry_run))
    except ModuleNotFoundError as error:
        note(f"{blame}: {error.name} is not installed. Use the image that `make image` builds.")
        return BAD_SETUP
    except Exception as error:
        if arguments.dry_run:  # on the organiser's own machine
            raise
        # The place but not the message, which could quote a hidden reference.
        note(f"layscore failed with {type(error).__name__}. {blame}: please tell the organisers.")
        for frame in traceback.extract_tb(error.__traceback__)[-6:]:
            note(f"  in {Path(frame.filename).name}:{frame.lineno} {frame.name}")
        return INTERNAL_ERROR
