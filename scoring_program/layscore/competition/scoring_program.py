"""The scoring-program contract of CodaLab and Codabench. All that it prints or writes is public."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

from layscore.errors import BAD_SETUP, INTERNAL_ERROR, SetupError, run_guarded


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Score INPUT/res against INPUT/ref.")
    parser.add_argument("input", type=Path, metavar="INPUT")
    parser.add_argument("output", type=Path, metavar="OUTPUT")
    args = parser.parse_args(argv)
    try:
        return run_guarded(lambda: _score_if_installed(args.input, args.output))
    except Exception as error:
        # The place but not the message, which could quote a hidden reference.
        print(
            f"layscore failed with {type(error).__name__}. The submission is not to blame: "
            "please tell the organisers.",
            file=sys.stderr,
        )
        for frame in traceback.extract_tb(error.__traceback__)[-6:]:
            print(f"  in {Path(frame.filename).name}:{frame.lineno} {frame.name}", file=sys.stderr)
        return INTERNAL_ERROR


def _score_if_installed(inputs: Path, output: Path) -> int:
    try:
        _score(inputs, output)
    except ModuleNotFoundError as error:
        raise SetupError(
            f"The library {error.name} is not installed. Use the image that `make image` builds."
        ) from None
    return 0


def _score(inputs: Path, output: Path) -> None:
    from layscore.protocols import load_protocol
    from layscore.report import console
    from layscore.report.result_page import render_result
    from layscore.results import folder
    from layscore.runtime.cache import Cache
    from layscore.runtime.runtime import reuse_freed_memory
    from layscore.scoring.scorer import Scorer

    reuse_freed_memory()
    folder.store(output, {})
    protocol = load_protocol(references=inputs / "ref")
    with _deadline(protocol.phase.time_limit), console.showing_log():
        cache = Cache(inputs / "ref" / "cache", read_only=True)
        device = "cuda" if protocol.phase.gpu else "auto"
        every = [column.metric or column.key for column in protocol.columns]  # all or none
        scorer = Scorer(protocol, metrics=every, device=device, cache=cache)
        scorer.runtime.require_device()
        submission = scorer.read(inputs / "res", inputs / "ref")
        result = scorer.score_all([submission], console.show_progress)[0].aggregates_only()
    console.show_warnings({"": result})
    blind = protocol.phase.blind
    report = "The submission was scored." if blind else console.score_table({"": result})
    folder.store(output, folder.result_files(result, None if blind else render_result(result)))
    print(report)


@contextlib.contextmanager
def _deadline(seconds: int | None) -> Iterator[None]:
    """Stop with a reason: a platform's own limit kills without one, or fails to."""

    def give_up() -> None:
        print(
            f"Setup error (the submission is not to blame): scoring passed the phase's time limit "
            f"of {seconds} seconds. The organisers should use a GPU worker or raise the limit.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(BAD_SETUP)

    timer = threading.Timer(seconds or 0, give_up)
    if seconds:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
