"""Are the summaries on the right lines? Judged from the public articles alone.

A summary that is merely off topic also resembles some other article, by chance. Misplaced ones
show a pattern: the same offset line after line, or close matches to articles that lack their own.
"""

from __future__ import annotations

import heapq
import math
import re
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from layscore.inputs.listing import Listing
from layscore.inputs.types import Notice

# Cosine similarities. A real summary and its own article typically reach 0.35 to 0.65.
_UNRELATED = 0.06
_RELATED = 0.12
_CLOSE = 0.3

_SHIFT_LINES = 3  # with one offset,
_SHIFT_GAP = 4  # each at most this far from the last
_OFF_TOPIC_SHARE = 0.1

_STEM = re.compile(r"([^\W\d_]\w{2,5})\w*")  # a word's first six letters
_CHARACTERS = 6_000  # an article's opening says what it is about
# These bound the work for one summary, so that checking grows linearly.
_WORDS_PER_SUMMARY = 30
_WORDS_PER_ARTICLE = 100
_ARTICLES_PER_WORD = 40
_DAMPED = [0.0, *(1 + math.log(count) for count in range(1, _CHARACTERS))]

Vector = dict[str, float]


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
        name: {pool.setdefault(text, len(pool)): i for i, text in enumerate(texts) if text}
        for name, texts in articles.items()
    }
    index = ArticleIndex(list(pool))
    notices = []
    for name, listing in listings.items():
        if not positions[name]:
            message = "The alignment check was skipped: the references hold no articles."
            notices.append(Notice("alignment_skipped", name, message))
            continue
        strays, unrelated = [], []
        for position, (summary, text) in enumerate(zip(listing.summaries, articles[name])):
            if not text:
                continue
            vector = index.vector(summary.text)
            fit, nearest = index.similarity(vector, pool[text]), index.nearest(vector)
            best = 0.0 if nearest is None else index.similarity(vector, nearest)
            if nearest is not None and best >= max(_RELATED, 2 * fit):
                strays.append(_Stray(position, nearest, best))
            if fit < _UNRELATED and nearest != pool[text]:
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
        if other != name and 3 * len(found) > len(listing.summaries):
            finding = f"The files look swapped. Matching the {other} article of their position"
            advice = f"Check that this is not the file for {other}."
            summaries = [listing.summaries[position] for position in found]
            return [listing.notice("swapped", name, summaries, finding, advice)]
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
        start = listing.where([listing.summaries[found[0]]])
        advice = f"Look for a missing or extra summary at or just before {start}."
        summaries = [listing.summaries[position] for position in found]
        notices.append(listing.notice("shifted", name, summaries, finding, advice))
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
            f"For one, {listing.where([listing.summaries[first]])} matches article "
            f"{targets[first] + 1}. Put them in the order of the articles, or give them ids."
        )
        summaries = [listing.summaries[position] for position in found]
        notices.append(listing.notice("shuffled", name, summaries, finding, advice))
    return notices


def _shifts(targets: Mapping[int, int]) -> dict[int, list[int]]:
    """By offset, the positions that are in a run of that offset."""
    runs: dict[int, list[list[int]]] = defaultdict(list)
    for position, target in targets.items():
        earlier = runs[target - position]
        if earlier and position - earlier[-1][-1] <= _SHIFT_GAP:
            earlier[-1].append(position)
        else:
            earlier.append([position])
    return {
        offset: [position for run in found for position in run]
        for offset, found in runs.items()
        if any(len(run) >= _SHIFT_LINES for run in found)
    }


def _off_topic(name: str, listing: Listing, unrelated: list[int]) -> list[Notice]:
    if len(unrelated) < max(2, _OFF_TOPIC_SHARE * len(listing.summaries)):
        return []
    finding = "Off topic, with hardly a distinctive word of their article"
    advice = (
        "Nothing suggests that they belong on other lines: check that your system saw the "
        "article, and that this is the right phase."
    )
    summaries = [listing.summaries[position] for position in unrelated]
    return [listing.notice("off_topic", name, summaries, finding, advice)]


def _stems(text: str) -> Counter[str]:
    return Counter(_STEM.findall(text[:_CHARACTERS].lower()))


class ArticleIndex:
    """Which articles a summary resembles: the cosine similarity of TF-IDF vectors."""

    def __init__(self, articles: Sequence[str]) -> None:
        # Shared strings and arrays: a dictionary for each article costs several times as much.
        counts = [
            (tuple(map(sys.intern, tally)), array("H", tally.values()))
            for tally in map(_stems, articles)
        ]
        spread = Counter(stem for stems, _ in counts for stem in stems)
        self._rarest = math.log(len(articles) + 1)
        self._rarity = {stem: self._rarest - math.log(n) for stem, n in spread.items()}
        self._articles = []
        postings: dict[str, list[tuple[float, int]]] = defaultdict(list)
        for index, (stems, numbers) in enumerate(counts):
            vector = self._weigh(zip(stems, numbers))
            self._articles.append((stems, array("d", vector.values())))
            for stem in sorted(stems, key=vector.__getitem__)[-_WORDS_PER_ARTICLE:]:
                postings[stem].append((vector[stem], index))
        self._postings = {
            stem: heapq.nlargest(_ARTICLES_PER_WORD, holders) for stem, holders in postings.items()
        }

    def vector(self, summary: str) -> Vector:
        return self._weigh(_stems(summary).items())

    def similarity(self, summary: Vector, article: int) -> float:
        pairs = zip(*self._articles[article])
        return sum(weight * summary[stem] for stem, weight in pairs if stem in summary)

    def nearest(self, summary: Vector) -> int | None:
        scores: dict[int, float] = defaultdict(float)
        known = [stem for stem in summary if stem in self._postings]
        for stem in heapq.nlargest(_WORDS_PER_SUMMARY, known, key=summary.__getitem__):
            for weight, article in self._postings[stem]:
                scores[article] += weight * summary[stem]
        return max(scores, key=scores.__getitem__, default=None)

    def _weigh(self, counts: Iterable[tuple[str, int]]) -> Vector:
        rarity, rarest = self._rarity.get, self._rarest
        weights = {stem: _DAMPED[count] * rarity(stem, rarest) for stem, count in counts}
        length = math.hypot(*weights.values())
        return {stem: weight / length for stem, weight in weights.items()}
