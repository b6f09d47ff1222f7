"""How much of a summary is lifted from its article, and which stretches.

Only content words are compared, as they look, and punctuation plays no part. A stretch is a run of
them that keeps close to one place in the article, in any order and with short gaps.
"""

# ruff: noqa: SIM905
from __future__ import annotations

import functools
import re
import unicodedata
from typing import NamedTuple

from layscore.checks.characters import as_read
from layscore.inputs.types import Evidence

MOSTLY_COPIED = 0.95  # the share from which one summary counts as a copy

_FEWEST = 5  # shared words in a stretch
_GAP = 2  # words in a row that a stretch may add to the article's
_REACH = 3  # how far in the article, either way, its next word may stand
_PLACES = 24  # tried for one word, so that time grows linearly
# Hyphens and invisible characters stay inside a word; the last five are blanks.
_WORD = re.compile(r'[^\s.,;:!?()\[\]/"“”\u2014\u3002\u115f\u1160\u2800\u3164\uffa0]+')
_FUNCTION_WORDS = frozenset(
    "a an the and or but of in on at to for from by with as into than that which who this these "
    "those it its they their we our is are was were be been has have had can may also not".split()
)


class _Text(NamedTuple):
    text: str
    words: list[str]
    spans: list[tuple[int, int]]
    places: dict[str, list[int]]


def copied_share(summary: str, article: str) -> float:
    """The share of the summary's content words that stand in copied stretches, from 0 to 1."""
    return min(1.0, round(sum(found.value for found in copied_stretches(summary, article)), 12))


def copied_stretches(summary: str, article: str) -> tuple[Evidence, ...]:
    """In order and apart, each with the article's passage and its share of the summary."""
    answer = _remembered(hash(summary), hash(article))
    if not answer:
        answer.append(_align(_indexed(summary), _indexed_article(article)))
    return answer[0]


@functools.lru_cache(maxsize=4096)
def _remembered(summary_hash: int, article_hash: int) -> list[tuple[Evidence, ...]]:
    """Room for one answer, which the warning, the metric and the page all ask for."""
    return []


def _content(word: str) -> str:
    if not (word.isascii() and word.isalnum()):
        word = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", as_read(word))))
    return "" if word.lower() in _FUNCTION_WORDS else word.lower()


def _indexed(text: str) -> _Text:
    indexed, content = _Text(text, [], [], {}), functools.cache(_content)
    for found in _WORD.finditer(text):
        if word := content(found[0]):
            indexed.places.setdefault(word, []).append(len(indexed.words))
            indexed.words.append(word)
            indexed.spans.append(found.span())
    return indexed


_indexed_article = functools.lru_cache(maxsize=8)(_indexed)


def _align(summary: _Text, article: _Text) -> tuple[Evidence, ...]:
    """From left to right, the longest stretch that each word not yet taken begins."""
    stretches, free, count = [], 0, len(summary.words)
    for index, word in enumerate(summary.words):
        if index < free or word not in article.places:
            continue
        onward, places = range(index + 1, count), article.places[word][:_PLACES]
        best = max((_follow(summary, onward, article, {p: index}) for p in places), key=len)
        # The words before it may be too common to have been tried at this place.
        best = _follow(summary, range(index - 1, free - 1, -1), article, best)
        if len(best) >= min(_FEWEST, count):
            first, free = min(best.values()), max(best.values()) + 1
            start, end = summary.spans[first][0], summary.spans[free - 1][1]
            passage = article.text[article.spans[min(best)][0] : article.spans[max(best)][1]]
            own, share = summary.text[start:end], (free - first) / count
            stretches.append(Evidence(own, passage, share, "copied", start=start, end=end))
    return tuple(stretches)


def _follow(own: _Text, indices: range, article: _Text, pairs: dict[int, int]) -> dict[int, int]:
    """Extend `pairs`, from places in the article to the summary's, away from the first of them."""
    place, missed = next(iter(pairs)), 0
    for index in indices:
        word, low = own.words[index], max(0, place - _REACH)
        near = enumerate(article.words[low : place + _REACH + 1], low)
        if found := [p for p, other in near if other == word and p not in pairs]:
            place, missed = found[0 if indices.step > 0 else -1], 0
            pairs[place] = index
        elif (missed := missed + 1) > _GAP:
            break
    return pairs
