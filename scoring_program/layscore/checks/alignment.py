"""Are the summaries on the right lines? Judged from the articles, or from open references.

A summary that is merely off topic also resembles some other article, by chance. Misplaced ones
show a pattern: the same offset line after line, or close matches to articles that lack their own.
"""

from __future__ import annotations

import heapq
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from layscore.checks.artefacts import Finding

# Cosine similarities. A real summary and its own article typically reach 0.35 to 0.65.
_UNRELATED, _RELATED, _CLOSE = 0.06, 0.12, 0.3
_FEWEST, _SHIFT_SPAN = 3, 8  # lines that make a pattern, and how far a shift's may lie apart
_OFF_TOPIC_SHARE = 0.1
_MOVED_SHARE = 0.2  # of the articles; texts about other studies closely match under a tenth
_SAMPLE, _SAMPLE_CHARACTERS = 8, 1_500

_STEM = re.compile(r"([^\W\d_]\w{2,5})\w*")  # a word's first six letters
_CHARACTERS = 6_000  # an article's opening says what it is about
# These bound the work for one summary, so that checking grows linearly.
_WORDS_PER_SUMMARY, _WORDS_PER_ARTICLE, _ARTICLES_PER_WORD = 30, 100, 40


def looks_aligned(summaries: Sequence[str], articles: Sequence[str]) -> bool:
    """A quick look at a few lines, which spares most files the whole check."""
    if len({*articles} - {""}) < _FEWEST:
        return True
    sample = {(2 * n + 1) * len(articles) // (2 * _SAMPLE) for n in range(_SAMPLE)}
    openings = {position: articles[position][:_SAMPLE_CHARACTERS] for position in sample}
    index = _Index([*openings.values()])
    nearest = {p: index.match(summaries[p][:_SAMPLE_CHARACTERS], "")[0] for p in sample}
    return sum(nearest[p] != openings[p] for p in sample) <= len(sample) // _SAMPLE


class Alignment:
    """`articles` has each dataset's texts in the order of its summaries; `thing` names them."""

    def __init__(self, articles: Mapping[str, Sequence[str]], thing: str) -> None:
        self._articles, self._thing = articles, thing
        self._index = _Index([text for texts in articles.values() for text in texts])

    def judge(self, name: str, summaries: Sequence[str]) -> tuple[list[Finding], bool]:
        """The findings, and whether most lines are misplaced."""
        articles, thing = self._articles[name], self._thing
        strays, close, unrelated = {}, set(), []  # strays fit another article twice as well
        for position in (p for p, summary in enumerate(summaries) if summary and articles[p]):
            nearest, best, fit = self._index.match(summaries[position], articles[position])
            if best >= max(_RELATED, 2 * fit):
                strays[position] = nearest
                close |= {position} if best >= _CLOSE else set()
            if fit < _UNRELATED and nearest != articles[position]:
                unrelated.append(position)
        is_most = 2 * len(strays) > len(summaries)
        for other, theirs in self._articles.items():
            found = [p for p, nearest in strays.items() if nearest in theirs[p : p + 1]]
            if 3 * len(found) > len(summaries):
                what = f"The files look swapped. Matching the {other} {thing} of their position"
                advice = f"Check that this is not the file for {other}."
                return [("swapped", found, what, advice)], is_most and len(found) >= _FEWEST
        positions = {article: position for position, article in enumerate(articles)}
        targets = {p: positions[article] for p, article in strays.items() if article in positions}
        offsets = defaultdict(list)
        for position, target in targets.items():
            offsets[target - position].append(position)
        shifts = {offset: found for offset, found in offsets.items() if _has_run(found)}
        shifted = {position for found in shifts.values() for position in found}
        taken = {targets[position] for position in (close | shifted) & targets.keys()}
        is_most &= len(taken) >= max(_FEWEST, _MOVED_SHARE * len(positions))
        claims, close = Counter(targets.values()), close - shifted
        moved = [p for p, t in targets.items() if p in close and claims[t] == 1 and t in targets]
        shuffled = [p for p in moved if targets[targets[p]] == p and targets[p] in close]
        if len(moved) >= max(_FEWEST, (len(strays) - len(shifted)) / 4) or (is_most and not shifts):
            shuffled = [position for position in targets if position not in shifted]
        if len(shifts) > 3 or len(shuffled) > len(shifted):  # a shuffle has short shifts by chance
            shifts, shuffled = {}, sorted({*shuffled, *shifted})
        findings: list[Finding] = []
        for offset, found in shifts.items():
            side = "before" if offset < 0 else "after"
            what = f"Lines look shifted. Matching the {thing} {abs(offset)} {side} their own"
            findings.append(("shifted", found, what, "Look for a missing or extra summary."))
        if shuffled:
            what = f"Lines look shuffled. Matching another {thing} far better than their own"
            findings.append(("shuffled", shuffled, what, "Put them in order, or give them ids."))
        is_off_topic = len(unrelated) >= max(2, _OFF_TOPIC_SHARE * len(summaries))
        if is_off_topic and thing == "article" and not findings:
            what = "Off topic, with hardly a distinctive word of their article"
            findings.append(("off_topic", unrelated, what, "Check what your system was given."))
        return findings, is_most


def _has_run(positions: Sequence[int]) -> bool:
    return any(b - a <= _SHIFT_SPAN for a, b in zip(positions, positions[_FEWEST - 1 :]))


def _stems(text: str) -> Counter[str]:
    return Counter(map(sys.intern, _STEM.findall(text[:_CHARACTERS].lower())))


class _Index:
    """Which articles a summary resembles: the cosine similarity of TF-IDF vectors."""

    def __init__(self, articles: Sequence[str]) -> None:
        counts = {article: _stems(article) for article in dict.fromkeys(articles) if article}
        spread = Counter(stem for stems in counts.values() for stem in stems)
        self._rarest = math.log(len(counts) + 1)
        self._rarity = {stem: self._rarest - math.log(n) for stem, n in spread.items()}
        self._vectors = {article: self._weigh(counts.pop(article)) for article in [*counts]}
        self._holders: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for article, vector in self._vectors.items():
            for stem in sorted(vector, key=vector.__getitem__)[-_WORDS_PER_ARTICLE:]:
                self._holders[stem].append((vector[stem], article))
        for holders in self._holders.values():
            holders[:] = heapq.nlargest(_ARTICLES_PER_WORD, holders)

    def match(self, summary: str, own: str) -> tuple[str, float, float]:
        """The nearest article, the summary's similarity to it, and that to its own."""
        vector, scores = self._weigh(_stems(summary)), defaultdict[str, float](float)
        known = [stem for stem in vector if stem in self._holders]
        for stem in heapq.nlargest(_WORDS_PER_SUMMARY, known, key=vector.__getitem__):
            for weight, article in self._holders[stem]:
                scores[article] += weight * vector[stem]
        nearest = max(scores, key=scores.__getitem__, default="")
        others = [self._vectors.get(article, {}) for article in (nearest, own)]
        best, fit = (sum(w * other.get(stem, 0) for stem, w in vector.items()) for other in others)
        return nearest, best, fit

    def _weigh(self, counts: Counter[str]) -> dict[str, float]:
        rarity, rarest = self._rarity.get, self._rarest
        weights = {stem: (1 + math.log(n)) * rarity(stem, rarest) for stem, n in counts.items()}
        length = math.hypot(*weights.values())
        return {stem: weight / length for stem, weight in weights.items()}
