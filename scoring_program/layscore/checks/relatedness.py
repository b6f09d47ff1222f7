"""Whether part of a summary has nothing to do with its article, judged by the words of both."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

_LETTERS = bytes(code if bytes([code]).isalpha() else 32 for code in range(256)).lower()
_GRAMMAR = frozenset(
    b"the and but nor than with for from that which who what when where how why are was were been "
    b"being has have had does did not its this these those they them their our you your she his "
    b"her can could may might will would should also such there here then into about more most "
    b"some many other both each all any only very out".split()
)
_STEM = 5  # letters

# A word's evidence that the text around it is foreign, by how often the article uses the word.
_GRAMMAR_WORD, _ABSENT, _RARE, _USUAL, _TOPICAL = 0.1, 1.0, 0.25, -0.5, -2.0
_USUAL_FROM, _TOPICAL_FROM = 1 / 2500, 1 / 700  # of the article's words

_ON_TOPIC = -0.3  # a word, on average; a summary has about -0.6, and another article's 0.1
_ON_TOPIC_WORDS = 15
_OTHER_SCIENCE = 0.3  # a word; no passage about another study averages much more
_BLATANT, _PASSAGE, _ENDING = 14, 12, 3
_FULL_ARTICLE = 1000  # words; a shorter one lacks many that an honest summary uses


def foreign_parts(summary: str, article: str) -> tuple[bool, bool]:
    """Whether it has one that is blatant, and one such as the odd honest summary has too."""
    evidence = _evidence(summary, article) if article else []
    slight = _has_stretch(evidence, _PASSAGE) or _has_stretch(evidence, _ENDING, at_end=True)
    return _has_stretch(evidence, _BLATANT, allowance=_OTHER_SCIENCE), slight


def _words(text: str) -> list[bytes]:
    return text.encode("ascii", "replace").translate(_LETTERS).split()


def _evidence(summary: str, article: str) -> list[float]:
    article_words = _words(article)
    uses: Counter[bytes] = Counter()
    for word, count in Counter(article_words).items():
        uses[word.rstrip(b"s")[:_STEM]] += count
    absent = _ABSENT if len(article_words) >= _FULL_ARTICLE else _ABSENT / 2

    def weigh(word: bytes) -> float:
        if len(word) < 3 or word in _GRAMMAR:
            return _GRAMMAR_WORD
        if not (count := uses[word.rstrip(b"s")[:_STEM]]):
            return absent
        share = count / len(article_words)
        return _TOPICAL if share >= _TOPICAL_FROM else _USUAL if share >= _USUAL_FROM else _RARE

    return [weigh(word) for word in _words(summary)]


def _has_stretch(
    evidence: Sequence[float], needed: float, allowance: float = 0.0, at_end: bool = False
) -> bool:
    """Whether the run of words with the most evidence has enough, and the rest is on the topic."""
    best = current = (0.0, 0)  # a run's evidence and length
    for value in evidence:
        total = current[0] + value - allowance
        current = (total, current[1] + 1) if total > 0 else (0.0, 0)
        best = max(best, current)
    total, length = current if at_end else best
    rest, others = sum(evidence) - total - allowance * length, len(evidence) - length
    return total >= needed and others >= _ON_TOPIC_WORDS and rest <= _ON_TOPIC * others
