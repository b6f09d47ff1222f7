"""Are the summaries on the right lines? Judged from the articles, or from open references.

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

from layscore.checks.artefacts import Finding

# Cosine similarities. A real summary and its own article typically reach 0.35 to 0.65.
_UNRELATED = 0.06
_RELATED = 0.12
_CLOSE = 0.3

_SHIFT_LINES = 3  # with one offset,
_SHIFT_GAP = 4  # each at most this far from the last
_OFF_TOPIC_SHARE = 0.1
_MOVED_SHARE = 0.2  # of the articles; texts about other studies closely match under a tenth
_SAMPLE, _SAMPLE_CHARACTERS = 8, 1_500

_STEM = re.compile(r"([^\W\d_]\w{2,5})\w*")  # a word's first six letters
_CHARACTERS = 6_000  # an article's opening says what it is about
# These bound the work for one summary, so that checking grows linearly.
_WORDS_PER_SUMMARY = 30
_WORDS_PER_ARTICLE = 100
_ARTICLES_PER_WORD = 40
_DAMPED = [0.0, *(1 + math.log(count) for count in range(1, _CHARACTERS))]

Vector = dict[str, float]


def looks_aligned(summaries: Sequence[str], articles: Sequence[str]) -> bool:
    """A quick look at a few lines, which spares most files the whole check."""
    if len({*articles} - {""}) < _SHIFT_LINES:
        return True
    sample = {(2 * n + 1) * len(articles) // (2 * _SAMPLE) for n in range(_SAMPLE)}
    openings = [articles[position][:_SAMPLE_CHARACTERS] for position in sample]
    index = ArticleIndex(openings)
    nearest = (index.nearest(index.vector(summaries[p][:_SAMPLE_CHARACTERS])) for p in sample)
    misses = sum(n is None or openings[n] != own for n, own in zip(nearest, openings))
    return misses <= len(sample) // _SAMPLE


class Alignment:
    """`articles` has each dataset's texts in the order of its summaries; `thing` names them."""

    def __init__(self, articles: Mapping[str, Sequence[str]], thing: str) -> None:
        pool: dict[str, int] = {}  # lines and datasets may share an article
        self._own = {
            name: {p: pool.setdefault(text, len(pool)) for p, text in enumerate(texts) if text}
            for name, texts in articles.items()
        }
        self._index, self._thing = ArticleIndex([*pool]), thing

    def judge(self, name: str, summaries: Sequence[str]) -> tuple[list[Finding], bool]:
        """The findings, and whether most lines are misplaced."""
        index, own, thing = self._index, self._own[name], self._thing
        strays, close, unrelated = {}, set(), []  # strays fit another article twice as well
        for position in filter(summaries.__getitem__, own):
            vector = index.vector(summaries[position])
            fit, nearest = index.similarity(vector, own[position]), index.nearest(vector)
            best = 0.0 if nearest is None else index.similarity(vector, nearest)
            if nearest is not None and best >= max(_RELATED, 2 * fit):
                strays[position] = nearest
                close |= {position} if best >= _CLOSE else set()
            if fit < _UNRELATED and nearest != own[position]:
                unrelated.append(position)
        is_most = 2 * len(strays) > len(summaries)
        for other, theirs in self._own.items():
            found = [position for position in strays if theirs.get(position) == strays[position]]
            if 3 * len(found) > len(summaries):
                what = f"The files look swapped. Matching the {other} {thing} of their position"
                advice = f"Check that this is not the file for {other}."
                return [("swapped", found, what, advice)], is_most and len(found) >= _SHIFT_LINES
        positions = {article: position for position, article in own.items()}
        targets = {p: positions[article] for p, article in strays.items() if article in positions}
        shifts = _shifts(targets)
        shifted = {position for found in shifts.values() for position in found}
        taken = {
            targets[position] for position in targets if position in close or position in shifted
        }
        is_most &= len(taken) >= max(_SHIFT_LINES, _MOVED_SHARE * len(positions))
        claims, close = Counter(targets.values()), close - shifted
        moved = [p for p, t in targets.items() if p in close and claims[t] == 1 and t in targets]
        shuffled = [p for p in moved if targets[targets[p]] == p and targets[p] in close]
        if len(moved) >= max(3, (len(strays) - len(shifted)) / 4) or (is_most and not shifts):
            shuffled = [position for position in targets if position not in shifted]
        if len(shifts) > 3 or len(shuffled) > len(shifted):  # a shuffle has short shifts by chance
            shifts, shuffled = {}, sorted({*shuffled, *shifted})
        findings: list[Finding] = []
        for offset, found in shifts.items():
            side = "before" if offset < 0 else "after"
            what = f"Lines look shifted. Matching the {thing} {abs(offset)} {side} their own"
            advice = "Look for a missing or extra summary at or just before the first of them."
            findings.append(("shifted", found, what, advice))
        for first in (moved or shuffled)[: bool(shuffled)]:
            what = f"Lines look shuffled. Matching another {thing} far better than their own"
            advice = (
                f"Summary {first + 1} matches {thing} {targets[first] + 1}. Sort them, or add ids."
            )
            findings.append(("shuffled", shuffled, what, advice))
        is_off_topic = len(unrelated) >= max(2, _OFF_TOPIC_SHARE * len(summaries))
        if is_off_topic and thing == "article" and not findings:
            what = "Off topic, with hardly a distinctive word of their article"
            advice = "They fit no other line: check that your system saw this phase's articles."
            findings.append(("off_topic", unrelated, what, advice))
        return findings, is_most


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
