"""Scoring, leaderboards and ranking for summarisation shared tasks.

The names in `__all__` are the public interface. Every submodule is private.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from layscore.errors import SetupError, SubmissionError

if TYPE_CHECKING:
    from layscore.ranking import compare, rank
    from layscore.results.result import Result
    from layscore.scoring.scorer import Scorer, evaluate

__version__ = "2.0.0"
__all__ = ["Result", "Scorer", "SetupError", "SubmissionError", "compare", "evaluate", "rank"]

# Imported on first use, so that the participant's checker needs the standard library only.
_HOMES = {"compare": "ranking", "rank": "ranking", "Result": "results.result"}
_HOMES |= {"Scorer": "scoring.scorer", "evaluate": "scoring.scorer"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'layscore' has no attribute {name!r}")
    return getattr(import_module(f"layscore.{_HOMES[name]}"), name)
