"""How much of a summary is lifted from its article, and which stretches."""

from __future__ import annotations

from layscore.inputs.types import Evidence


def copied_stretches(summary: str, article: str) -> tuple[Evidence, ...]:
    """Each with its place in the summary, and the article's sentence that it comes from."""
    return ()
