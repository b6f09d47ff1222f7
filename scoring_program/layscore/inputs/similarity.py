"""Which articles a summary resembles, by the rare words that they share."""

from __future__ import annotations

import heapq
import math
import re
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

_STEM = re.compile(r"([^\W\d_]\w{2,5})\w*")  # a word's first six letters
_CHARACTERS = 6_000  # an article's opening says what it is about
# These bound the work for one summary, so that checking grows linearly.
_WORDS_PER_SUMMARY = 30
_WORDS_PER_ARTICLE = 100
_ARTICLES_PER_WORD = 40
_DAMPED = [0.0, *(1 + math.log(count) for count in range(1, _CHARACTERS))]

Vector = dict[str, float]


def _stems(text: str) -> Counter[str]:
    return Counter(_STEM.findall(text[:_CHARACTERS].lower()))


class ArticleIndex:
    """Cosine similarity of TF-IDF vectors."""

    def __init__(self, articles: Sequence[str]) -> None:
        # Shared strings and arrays: a dictionary for each article costs several times as much.
        counts = [
            (tuple(map(sys.intern, own)), array("H", own.values())) for own in map(_stems, articles)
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
            stem: heapq.nlargest(_ARTICLES_PER_WORD, own) for stem, own in postings.items()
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
