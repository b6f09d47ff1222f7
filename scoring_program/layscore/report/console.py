"""What scoring prints: progress, warnings and the closing table."""

import contextlib
import logging
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from tabulate import tabulate
from tqdm import tqdm

from layscore.errors import note
from layscore.inputs.types import Notice
from layscore.metrics import Scored
from layscore.results.result import Result
from layscore.wording import first_few, natural_key, printable, visible

_SECONDS_BETWEEN_LINES = 15


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with tqdm.external_write_mode(sys.stderr):
            note(self.format(record))


@contextlib.contextmanager
def showing_log() -> Iterator[None]:
    logger, handler = logging.getLogger("layscore"), _AboveTheBar()
    settings = logger.level, logger.propagate
    logger.setLevel(logging.INFO)
    logger.propagate = False  # a library may have put a second handler on the root
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(settings[0])
        logger.propagate = settings[1]


def show_progress(results: Iterable[Scored], label: str, total: int) -> Iterator[Scored]:
    """A bar on a terminal, and plain lines in a log."""
    if sys.stderr.isatty():
        # No smoothing: models finish summaries in bursts.
        yield from tqdm(results, desc=label, total=total, unit=" summaries", smoothing=0)
        return
    start = last_line = time.monotonic()
    for done, result in enumerate(results, 1):
        now = time.monotonic()
        if done == total or now - last_line >= _SECONDS_BETWEEN_LINES:
            left = f", about {(now - start) * (total / done - 1):.0f} s left" * (1 < done < total)
            note(f"{label}: {done}/{total} summaries, {now - start:.0f} s{left}")
            last_line = now
        yield result


def show_warnings(results: Mapping[str, Result], named: bool = False) -> None:
    """A kind of warning that several runs share is shown once."""
    kinds: dict[object, dict[str, list[Notice]]] = defaultdict(lambda: defaultdict(list))
    for name, result in results.items():
        for warning in result.warnings:
            kinds[warning.code, warning.dataset][name].append(warning)
    for runs in kinds.values():
        first, *others = runs
        for warning in runs[first]:
            note(f"Warning: {printable(first)}: {warning}" if named else f"Warning: {warning}")
        if others:
            note(f"  Likewise {first_few(others)}; each run's page gives its lines.")


def score_table(results: Mapping[str, Result]) -> str:
    """One result by dataset, or several by name, above the signature that they share."""
    first = next(iter(results.values()))
    rows = [(printable(name), results[name].scores) for name in sorted(results, key=natural_key)]
    if len(results) == 1:
        rows = [(dataset.title, dataset.scores) for dataset in first.datasets.values()]
        rows += [("Mean", first.scores)] if len(rows) > 1 else []
    table = tabulate(
        [[name, *(f"{row[c.key]:.{c.decimals}f}" for c in first.columns)] for name, row in rows],
        ["\nbetter:", *(f"{c.key}\n{c.direction}" for c in first.columns)],
        colalign=["left", *["right"] * len(first.columns)],
        disable_numparse=True,
    )
    reasons = "; ".join(first.signature.unofficial)
    mark = f"UNOFFICIAL: {reasons}.\n" if reasons else ""
    return visible(f"{table}\n\n{mark}Signature: {first.signature}")
