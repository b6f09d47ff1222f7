"""Are the summaries on the right lines? Judged from the public articles alone.

A summary that is merely off topic also resembles some other article, by chance. Misplaced ones
show a pattern: the same offset line after line, or close matches to articles that lack their own.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from layscore.inputs.entries import Listing
from layscore.inputs.similarity import ArticleIndex
from layscore.inputs.types import Notice

# Cosine similarities. A real summary and its own article typically reach 0.35 to 0.65.
_UNRELATED = 0.06
_RELATED = 0.12
_CLOSE = 0.3

_SHIFT_LINES = 3  # with one offset,
_SHIFT_GAP = 4  # each at most this far from the last
_OFF_TOPIC_SHARE = 0.1


@dataclass(frozen=True)
class _Stray:
    """A summary that fits another article at least twice as well as its own."""

    position: int
    article: int
    similarity: float


def alignment_signs(
    listings: Mapping[str, Listing], articles: Mapping[str, Sequence[str]]
) -> list[Notice]:
    """`articles` has each dataset's public texts, in the order of its summaries."""
    pool: dict[str, int] = {}  # datasets may share their articles
    positions = {
        name: {pool.setdefault(text, len(pool)): i for i, text in enumerate(own) if text}
        for name, own in articles.items()
    }
    index = ArticleIndex(list(pool))
    notices = []
    for name, listing in listings.items():
        if not positions[name]:
            message = "The alignment check was skipped: the references hold no articles."
            notices.append(Notice("alignment_skipped", name, message))
            continue
        strays, unrelated = [], []
        for position, (entry, text) in enumerate(zip(listing.entries, articles[name])):
            if not text:
                continue
            vector = index.vector(entry.text)
            own, nearest = index.similarity(vector, pool[text]), index.nearest(vector)
            best = 0.0 if nearest is None else index.similarity(vector, nearest)
            if nearest is not None and best >= max(_RELATED, 2 * own):
                strays.append(_Stray(position, nearest, best))
            if own < _UNRELATED and nearest != pool[text]:
                unrelated.append(position)
        misplaced = _swapped(name, listing, strays, positions) or _misplaced(
            name, listing, strays, positions[name]
        )
        notices += misplaced or _off_topic(name, listing, unrelated)
    return notices


def _swapped(
    name: str, listing: Listing, strays: list[_Stray], positions: Mapping[str, Mapping[int, int]]
) -> list[Notice]:
    for other, theirs in positions.items():
        found = [s.position for s in strays if theirs.get(s.article) == s.position]
        if other != name and 3 * len(found) > len(listing.entries):
            finding = f"The files look swapped. Matching the {other} article of their position"
            advice = f"Check that this is not the file for {other}."
            entries = [listing.entries[position] for position in found]
            return [listing.notice("swapped", name, entries, finding, advice)]
    return []


def _misplaced(
    name: str, listing: Listing, strays: list[_Stray], positions: Mapping[int, int]
) -> list[Notice]:
    targets = {s.position: positions[s.article] for s in strays if s.article in positions}
    notices = []
    explained: set[int] = set()
    for offset, found in _shifts(targets).items():
        explained.update(found)
        side = "before" if offset < 0 else "after"
        finding = f"Lines look shifted. Matching the article {abs(offset)} {side} their own"
        start = listing.where([listing.entries[found[0]]])
        advice = f"Look for a missing or extra summary at or just before {start}."
        entries = [listing.entries[position] for position in found]
        notices.append(listing.notice("shifted", name, entries, finding, advice))
    close = {s.position for s in strays if s.similarity >= _CLOSE} - explained
    claims = Counter(targets.values())
    moved = [
        position
        for position, target in targets.items()
        if position in close and claims[target] == 1 and target in targets
    ]
    exchanged = [p for p in moved if targets[targets[p]] == p and targets[p] in close]
    if len(moved) >= max(3, (len(strays) - len(explained)) / 4):
        found = [position for position in targets if position not in explained]
    else:
        found = exchanged
    if len(notices) > 3 or len(found) > len(explained):  # a shuffle has short shifts by chance
        notices, found = [], sorted({*found, *explained})
    if found:
        first = (moved or found)[0]
        finding = "Lines look shuffled. Matching another article far better than their own"
        advice = (
            f"For one, {listing.where([listing.entries[first]])} matches article "
            f"{targets[first] + 1}. Put them in the order of the articles, or give them ids."
        )
        entries = [listing.entries[position] for position in found]
        notices.append(listing.notice("shuffled", name, entries, finding, advice))
    return notices


def _shifts(targets: Mapping[int, int]) -> dict[int, list[int]]:
    """By offset, the positions that are in a run of that offset."""
    runs: dict[int, list[list[int]]] = defaultdict(list)
    for position, target in targets.items():
        own = runs[target - position]
        if own and position - own[-1][-1] <= _SHIFT_GAP:
            own[-1].append(position)
        else:
            own.append([position])
    return {
        offset: [position for run in own for position in run]
        for offset, own in runs.items()
        if any(len(run) >= _SHIFT_LINES for run in own)
    }


def _off_topic(name: str, listing: Listing, unrelated: list[int]) -> list[Notice]:
    if len(unrelated) < max(2, _OFF_TOPIC_SHARE * len(listing.entries)):
        return []
    finding = "Off topic, with hardly a distinctive word of their article"
    advice = (
        "Nothing suggests that they belong on other lines: check that your system saw the "
        "article, and that this is the right phase."
    )
    entries = [listing.entries[position] for position in unrelated]
    return [listing.notice("off_topic", name, entries, finding, advice)]
