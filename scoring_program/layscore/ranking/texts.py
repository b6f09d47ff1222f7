"""What entries' summaries show: near copies, and reference text. Flags never change a rank."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from layscore.leaderboards.entries import Entry
from layscore.results.texts import Texts
from layscore.wording import places

# Honest systems that copy from one abstract do meet these limits, but on few lines.
COPIED_PAIRS = 0.5  # of two summaries' word pairs, the share that both have
COPIED_LINES = 0.5  # of a dataset
HELD_TRIPLES = 0.7  # of the shorter text's word triples, the share that the other has
HELD_LINES = 0.02
_FEWEST_TRIPLES = 6  # a short phrase turns up by chance

_WORD = re.compile(r"[^\W_]+")
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=(65, 1), dtype=np.uint32) | 1

Hashes = NDArray[np.uint32]


@dataclass(frozen=True)
class Flag:
    """`lines` count from 1 in each dataset. No text is quoted, as a ranking may be published."""

    code: str  # "near_copy" or "holds_reference"
    entries: tuple[str, ...]
    lines: dict[str, tuple[int, ...]]
    message: str


def texts_of(entry: Entry) -> dict[str, list[Texts]] | None:
    """By dataset, where `layscore score` left them beside the result."""
    texts = entry.folder and entry.result and entry.result.texts_in(entry.folder)
    return {name: list(lines) for name, lines in texts.items()} if texts else None


def find_flags(entries: Sequence[Entry], labels: Sequence[str]) -> tuple[list[Flag], list[str]]:
    """The flags, and the entries that have no texts to check. One entry is in memory at a time."""
    reference_triples = cache(lambda reference: _runs(_words(reference), 3))
    flags, unchecked = [], []
    earlier: list[tuple[str, str, dict[str, NDArray[np.uint8]]]] = []
    for entry, label in zip(entries, labels, strict=True):
        if (texts := texts_of(entry)) is None:
            unchecked.append(label)
            continue
        sizes = {name: len(lines) for name, lines in texts.items()}
        held, sketches = {}, {}
        for name, lines in texts.items():
            summaries = [_words(line.summary) for line in lines]
            sketches[name] = np.array([_sketch(words) for words in summaries])
            held[name] = np.array(
                [
                    _holds(_runs(words, 3), reference_triples(line.reference))
                    for words, line in zip(summaries, lines, strict=True)
                ]
            )
        if any(found.mean() >= HELD_LINES for found in held.values()):
            finding = f"{label} holds most of the reference, word for word, in"
            flags.append(_flag("holds_reference", (label,), finding, held, sizes))
        # Only its closest match, so that a hundred copies of a baseline give 99 flags, not 4,950.
        matches = (
            (other, {name: _alike(sketches[name], theirs[name]) for name in sketches})
            for team, other, theirs in earlier
            if team != entry.name
        )
        copies = [m for m in matches if any(f.mean() >= COPIED_LINES for f in m[1].values())]
        if copies:
            other, alike = max(copies, key=lambda match: sum(f.sum() for f in match[1].values()))
            finding = f"{other} and {label} share about half of their word pairs or more in"
            flags.append(_flag("near_copy", (other, label), finding, alike, sizes))
        earlier.append((entry.name, label, sketches))
    return flags, unchecked


def _flag(
    code: str,
    entries: tuple[str, ...],
    finding: str,
    found: dict[str, NDArray[np.bool_]],
    sizes: dict[str, int],
) -> Flag:
    lines = {name: tuple((np.flatnonzero(f) + 1).tolist()) for name, f in found.items() if f.any()}
    evidence = " and ".join(
        f"{len(numbers)} of {sizes[name]} {name} summaries ({places(numbers)})"
        for name, numbers in lines.items()
    )
    return Flag(code, entries, lines, f"{finding} {evidence}.")


def _words(text: str) -> Hashes:
    words = _WORD.findall(text.casefold()) or [text]
    return np.array([zlib.crc32(word.encode(errors="replace")) for word in words], dtype=np.uint32)


def _runs(words: Hashes, length: int) -> Hashes:
    """The distinct runs of `length` words; a shorter text is one run."""
    runs = words
    for shift in range(1, min(length, len(words))):
        runs = runs[:-1] * _MULTIPLIERS[0] + words[shift:]
    runs = np.sort(runs)
    return np.asarray(runs[np.append(True, runs[1:] != runs[:-1])])


def _holds(summary: Hashes, reference: Hashes) -> bool:
    shared = len(np.intersect1d(summary, reference, assume_unique=True))
    needed = max(HELD_TRIPLES * min(len(summary), len(reference)), _FEWEST_TRIPLES)
    return shared >= needed or shared == len(summary) == len(reference)


def _sketch(words: Hashes) -> NDArray[np.uint8]:
    """MinHash: two texts agree at a position as often as a word pair of either is in both."""
    smallest = (_runs(words, 2) * _MULTIPLIERS[1:]).min(axis=1)
    return np.asarray(smallest % 251, dtype=np.uint8)


def _alike(ours: NDArray[np.uint8], theirs: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.asarray((ours == theirs).sum(axis=1, dtype=np.uint8) >= COPIED_PAIRS * ours.shape[1])
