"""What no summary may be: empty, wordless, or past a limit."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import islice

from layscore.errors import Problem
from layscore.inputs import limits
from layscore.inputs.entries import Entry, Listing

_LETTER = re.compile(r"[^\W\d_]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Wherever a sentence splitter could see an end.
_SENTENCE_END = re.compile(r"""[.!?](?=[\s)";}\]*:@'({\[]|$)""")
_WRITE_ONE = "Write a summary for every article."
_SHORTEN = "Shorten it; a model that loops is the usual cause."


def invalid_summaries(listing: Listing) -> list[Problem]:
    """One problem for each kind of fault, naming all its places."""
    faults: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in listing.entries:
        if fault := _fault(entry.text):
            faults[fault].append(entry)
    problems = []
    for (message, remedy), entries in faults.items():
        also = f" The same on {listing.where(entries[1:])}." if len(entries) > 1 else ""
        problems.append(listing.problem(entries[0].place, message + also, remedy))
    return problems


def _fault(text: str) -> tuple[str, str] | None:
    if not text:
        return "The summary is empty.", _WRITE_ONE
    if len(text) > limits.SUMMARY_CHARACTERS:
        return _past(f"{limits.SUMMARY_CHARACTERS:,} characters")
    if not _LETTER.search(text):
        return "The summary has no word in it.", _WRITE_ONE
    if "\0" in text or _SURROGATE.search(text):
        return "The summary holds a zero byte or half a character.", "Remove that escape."
    if next(islice(_SENTENCE_END.finditer(text), limits.SUMMARY_SENTENCES, None), None):
        return _past(f"{limits.SUMMARY_SENTENCES:,} sentences")
    if max(map(len, text.split())) > limits.WORD_CHARACTERS:
        return _past(f"{limits.WORD_CHARACTERS:,} characters without a space")
    return None


def _past(limit: str) -> tuple[str, str]:
    return f"The summary is past the limit of {limit}.", _SHORTEN
