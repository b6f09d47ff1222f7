"""What entries' summaries show: near copies of each other, reference text, and tricks."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from layscore.inputs.types import MATCHES_REFERENCE
from layscore.leaderboards.entries import Entry
from layscore.ranking.standings import Flag
from layscore.results.result import Result
from layscore.wording import places

# Honest systems that copy from one abstract do meet these limits, but on few lines.
COPIED_PAIRS = 0.5  # of two summaries' word pairs, the share that both have
COPIED_LINES = 0.5  # of a dataset
HELD_LINES = 0.02
TRICK = "copied_or_stuffed"

_SAID = {
    "near_copy": "share about half of their word pairs or more",
    "holds_reference": "holds most of the reference",
    TRICK: "is copied from the article, or stop-stuffed,",
}
_WORD = re.compile(r"[^\W_]+")
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=(65, 1), dtype=np.uint32) | 1
_BANDS = 400  # looked up for each dataset; a near copy shares at least one in 32 of them
_CANDIDATES = 5

Lines = Mapping[str, Collection[int]]  # by dataset, from 1


def warning_flags(label: str, result: Result) -> Iterator[Flag]:
    """The warnings of scoring that cover enough of an entry to bear on its place."""

    def warned(*codes: str) -> dict[str, set[int]]:
        lines: dict[str, set[int]] = defaultdict(set)
        for warning in (warning for warning in result.warnings if warning.code in codes):
            lines[warning.dataset].update(warning.positions or warning.lines)
        return {name: lines[name] for name in result.datasets}

    sizes = result.signature.examples
    held, tricks = warned(MATCHES_REFERENCE), warned("copied", "stop_stuffing")
    held = {name: held[name] - copied for name, copied in warned("copied").items()}
    if any(len(lines) >= HELD_LINES * sizes[name] for name, lines in held.items()):
        yield _flag("holds_reference", (label,), held, result)
    if 2 * sum(map(len, tricks.values())) >= sum(sizes.values()):
        yield _flag(TRICK, (label,), tricks, result)


def near_copies(entries: Mapping[str, Entry]) -> tuple[list[Flag], list[str]]:
    """Each entry with its closest earlier match; and the entries that have no texts to check."""
    flags = []
    sketches: dict[str, dict[str, NDArray[np.uint8]]] = defaultdict(dict)
    # Who first had each band of a sketch. Only they are compared, so time stays linear.
    holders: dict[str, dict[int, str]] = defaultdict(dict)
    for label, entry in entries.items():
        if not (result := entry.result):
            continue
        texts = result.texts_in(entry.folder) if entry.folder else result.texts
        hits: Counter[str] = Counter()
        for name, lines in (texts or {}).items():
            sketch = sketches[label][name] = np.array([_sketch(line.summary) for line in lines])
            bands = sketch.view(np.uint32)[:, : 1 + _BANDS // len(sketch)]
            keys = (bands + (np.arange(len(sketch))[:, None] << 32)).ravel().tolist()
            hits.update(holders[name].setdefault(key, label) for key in keys)
        rivals = [other for other, _ in hits.most_common() if entries[other].name != entry.name]
        for other in rivals[:_CANDIDATES]:  # the likeliest first
            shares = {n: (s == sketches[other][n]).mean(axis=1) for n, s in sketches[label].items()}
            alike = {n: (np.flatnonzero(s >= COPIED_PAIRS) + 1).tolist() for n, s in shares.items()}
            if any(len(alike[name]) >= COPIED_LINES * len(shares[name]) for name in alike):
                flags.append(_flag("near_copy", (other, label), alike, result))
                break
    return flags, [label for label in entries if label not in sketches]


def _flag(code: str, who: tuple[str, ...], found: Lines, result: Result) -> Flag:
    lines = {name: tuple(sorted(numbers)) for name, numbers in found.items() if numbers}
    sizes = result.signature.examples
    shares = (f"{len(at)} of {sizes[n]} {n} summaries ({places(at)})" for n, at in lines.items())
    return Flag(code, who, lines, f"{' and '.join(who)} {_SAID[code]} in {' and '.join(shares)}.")


def _sketch(text: str) -> NDArray[np.uint8]:
    """MinHash: two texts agree at a position as often as a word pair of either is in both."""
    words = _WORD.findall(text.casefold()) or [text]
    hashes = np.array([zlib.crc32(word.encode(errors="replace")) for word in words], np.uint32)
    pairs = hashes[:-1] * _MULTIPLIERS[0] + hashes[1:] if words[1:] else hashes
    return np.asarray((pairs * _MULTIPLIERS[1:]).min(axis=1) % 251, dtype=np.uint8)
