"""Warnings about a submission that is scored as given."""

from __future__ import annotations

from collections.abc import Mapping

from layscore.inputs.entries import Listing
from layscore.inputs.types import InputRules, Notice, References


def find_signs(
    listings: Mapping[str, Listing], references: References, rules: InputRules
) -> list[Notice]:
    message = "The alignment check was skipped: the references hold no articles."
    return [
        Notice("alignment_skipped", name, message)
        for name in listings
        if not any(example.source for example in references.examples[name])
    ]
