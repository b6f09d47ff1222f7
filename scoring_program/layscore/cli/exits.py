"""From expected failures to messages and exit statuses."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable

from layscore.errors import SetupError, SubmissionError

INTERNAL_ERROR = 1
BAD_SUBMISSION = 3
BAD_SETUP = 4
INTERRUPTED = 130


def report_refusal(error: SubmissionError, name: str = "The submission") -> None:
    print(f"{name} was refused:", file=sys.stderr)
    for problem in error.problems:
        print(f"  - {problem}", file=sys.stderr)


def run_guarded(command: Callable[[], int], judges_submission: bool = True) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name may not fit the console's encoding
            stream.reconfigure(errors="backslashreplace")
    try:
        return command()
    except SubmissionError as error:
        report_refusal(error)
        return BAD_SUBMISSION
    except SetupError as error:
        aside = " (the submission is not to blame)" if judges_submission else ""
        print(f"Setup error{aside}: {error}", file=sys.stderr)
        return BAD_SETUP
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `layscore rank ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INTERNAL_ERROR
