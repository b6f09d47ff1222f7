"""Which of a text's stops cannot be the end of an English sentence."""

# ruff: noqa: SIM905
from __future__ import annotations

import re

# A stop or a run of them, between two words. The corpus puts a space before its stops too.
_STOP = re.compile(
    r"""(?<![\w'’])(?P<before>[\w'’]+)(?P<closing>[,;:)\]"”%]{0,3})"""
    r"""(?P<stop>\s{0,3}[.!?][.!?\s]{0,9})(?=[(\["“]?(?P<after>[\w-]+))"""
)
_QUESTION = re.compile(r"[^.!?]{0,200}\?")
_NEVER_LAST = frozenset(
    "a an the and or but nor of than whose whereas whether because although its their our your "
    "into between during including via".split()
)
# These can end a sentence, but do so about once in a thousand.
_SELDOM_LAST = frozenset("to in with for from by as at that which is are was were has have".split())
_NEVER_FIRST = frozenset("than whose including".split())
_SELDOM_FIRST = frozenset("of and or which is are was were has have had been into".split())
_ABBREVIATIONS = frozenset("subsp approx resp suppl figs refs prof dept univ corp".split())
_ADDRESS_ENDS = frozenset("com org edu gov net html".split())


def count_stops(text: str) -> tuple[int, int]:
    """How many stops stand between words, and how many of those look misplaced."""
    stops = [stop for stop in _STOP.finditer(text) if not _is_in_number(stop)]
    cased = _is_cased(text) and any(stop["after"][0].isupper() for stop in stops)
    return len(stops), sum(_is_false(stop, cased) or _is_doubtful(stop) for stop in stops)


def without_false_stops(text: str) -> str:
    """The text without the stops that surely end no sentence."""
    cased = _is_cased(text)
    return _STOP.sub(
        lambda stop: f"{stop['before']}{stop['closing']} " if _is_false(stop, cased) else stop[0],
        text,
    )


def _is_cased(text: str) -> bool:
    """Whether its sentences begin with capitals; some systems write none."""
    return next((c.isupper() for c in text if c.isalpha()), False)


def _is_in_number(stop: re.Match[str]) -> bool:
    return stop["before"][-1].isdigit() and stop["after"][0].isdigit()


def _is_false(stop: re.Match[str], cased: bool) -> bool:
    before, after, closing = stop["before"], stop["after"], stop["closing"]
    if after in _ADDRESS_ENDS or _is_in_number(stop):
        return False
    if closing.endswith((",", ";")):
        return True
    # In lower case, `a.` may be a genus.
    if before in _NEVER_LAST and not closing and (cased or before != "a"):
        return True
    is_word = before in _SELDOM_LAST or (len(before) > 3 and before.lower() not in _ABBREVIATIONS)
    starts_small = cased and after.isalpha() and after.islower()
    return is_word and (after.lower() in _NEVER_FIRST or starts_small)


def _is_doubtful(stop: re.Match[str]) -> bool:
    if stop["before"] in _SELDOM_LAST and not stop["closing"]:
        return True
    is_odd_start = len(stop["before"]) > 3 and stop["after"].lower() in _SELDOM_FIRST
    return is_odd_start and not _QUESTION.match(stop.string, stop.end())
