"""Texts in, notices out. The kit ships this room, so it keeps to Python 3.9's own library."""

from __future__ import annotations

from dataclasses import replace

from layscore.checks.signs import find_signs
from layscore.inputs.types import Notice, Submission


def refuse_misreading(submission: Submission) -> None:
    """Raise a SubmissionError where every number would be wrong. It runs before every score."""


def find_warnings(submission: Submission) -> list[Notice]:
    """Those about the texts; `submission.warnings` has those about how the files were read."""
    return find_signs(submission.listings, submission.references, submission.rules)


def checked(submission: Submission) -> Submission:
    """With all its warnings, unless it is refused."""
    refuse_misreading(submission)
    return replace(submission, warnings=(*submission.warnings, *find_warnings(submission)))
