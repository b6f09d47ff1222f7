"""Which articles a summary resembles, by the rare words that they share."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

_WORD = re.compile(r"[^\W\d_][^\W_]{2,}")
_CHARACTERS = 6_000  # an article's opening says what it is about
_STEM = 6
# These bound the work for one summary, so that checking grows linearly.
_WORDS_PER_SUMMARY = 30
_ARTICLES_PER_WORD = 40

Vector = dict[str, float]


def _stems(text: str) -> Counter[str]:
    return Counter(word[:_STEM] for word in _WORD.findall(text[:_CHARACTERS].lower()))


class ArticleIndex:
    """Cosine similarity of TF-IDF vectors."""

    def __init__(self, articles: Sequence[str]) -> None:
        counts = [_stems(article) for article in articles]
        spread = Counter(stem for own in counts for stem in own)
        self._rarest = math.log(len(counts) + 1)
        self._rarity = {stem: self._rarest - math.log(n) for stem, n in spread.items()}
        self._articles = [self._weigh(own) for own in counts]
        postings: dict[str, list[tuple[float, int]]] = defaultdict(list)
        for index, vector in enumerate(self._articles):
            for stem, weight in vector.items():
                postings[stem].append((weight, index))
        self._postings = {
            stem: heapq.nlargest(_ARTICLES_PER_WORD, own) for stem, own in postings.items()
        }

    def vector(self, summary: str) -> Vector:
        return self._weigh(_stems(summary))

    def similarity(self, summary: Vector, article: int) -> float:
        weights = self._articles[article]
        return sum(weight * weights.get(stem, 0.0) for stem, weight in summary.items())

    def nearest(self, summary: Vector) -> int | None:
        scores: dict[int, float] = defaultdict(float)
        known = [stem for stem in summary if stem in self._postings]
        for stem in heapq.nlargest(_WORDS_PER_SUMMARY, known, key=summary.__getitem__):
            for weight, article in self._postings[stem]:
                scores[article] += weight * summary[stem]
        return max(scores, key=scores.__getitem__, default=None)

    def _weigh(self, counts: Counter[str]) -> Vector:
        weights = {
            stem: (1 + math.log(count)) * self._rarity.get(stem, self._rarest)
            for stem, count in counts.items()
        }
        length = math.sqrt(sum(weight * weight for weight in weights.values()))
        return {stem: weight / length for stem, weight in weights.items()}
