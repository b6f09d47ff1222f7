"""How long the models take on a CPU."""

from collections.abc import Iterable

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


def cpu_seconds(work: Iterable[tuple[str, int]]) -> float:
    """For these metrics, each with its number of summaries. An unmeasured metric counts nothing."""
    return sum(CPU_SECONDS.get(metric, 0) * summaries for metric, summaries in work)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
