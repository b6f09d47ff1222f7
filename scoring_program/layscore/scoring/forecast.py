"""How long the models will take: from measured costs, and from the pace of a run's own start."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

log = logging.getLogger(__name__)
Item = TypeVar("Item")

# Seconds for a lay summary on two CPU cores, in float32 with an empty cache: docs/performance.md.
CPU_SECONDS = {
    "alignscore": 200.0,
    "bartscore": 7.0,
    "bertscore": 3.6,
    "entailment": 15.0,
    "factcc": 9.3,
    "lens": 7.0,
    "summac": 1600.0,
    "support": 6.5,
}
_BETWEEN_BATCHES = 0.05  # seconds; the results of one batch come closer together
_WORTH_SAYING = 20  # seconds


def cpu_seconds(work: Iterable[tuple[str, int]]) -> float:
    """For these metrics, each with its number of summaries. An unmeasured metric counts nothing."""
    return sum(CPU_SECONDS.get(metric, 0) * summaries for metric, summaries in work)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


def with_forecast(results: Iterable[Item], work: Sequence[tuple[str, int]]) -> Iterator[Item]:
    """Pass on the results of `work[0]`, and say once how long all of `work` will still take.

    The pace is that of the second batch, since the first also waits for the model to load.
    """
    (metric, total), later = work[0], work[1:]
    asked, said = time.monotonic(), False
    for done, result in enumerate(results):
        if done and not said and (waited := time.monotonic() - asked) > _BETWEEN_BATCHES:
            pace, said = waited / done, True
            left = pace * max(0, total - 2 * done)
            if metric in CPU_SECONDS:
                left += cpu_seconds(later) * pace / CPU_SECONDS[metric]
            if left >= _WORTH_SAYING:
                log.info("At this pace, scoring takes about %s more.", in_words(left))
        yield result
        asked = time.monotonic()
