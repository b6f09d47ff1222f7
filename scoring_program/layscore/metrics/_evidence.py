"""A summary's claims, and the article sentences that bear on each."""

from __future__ import annotations

import functools
import re

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN
from nltk.stem.porter import PorterStemmer

from layscore.sentences import split_sentences

EVIDENCE_SENTENCES = 3
_SAME_CLAIM = 0.8  # the share of their terms that two wordings of one claim have in common
_WORD = re.compile(r"\w+")
_stem = functools.lru_cache(maxsize=1 << 16)(PorterStemmer().stem)


def sentences_of(text: str) -> list[str]:
    """Sentences with ordinary spacing: BioLaySumm writes `( P = 0 . 05 ) in Y . pestis`."""
    sentences = []
    for line in text.split("\n"):
        line = re.sub(r"(?<=\d) \. (?=\d)", ".", " ".join(line.split()))
        line = re.sub(r" (?=[.,;:!?%)\]])|(?<=[(\[]) ", "", line)
        for sentence in split_sentences(line):
            # Punkt takes a number's full stop for an ordinal's, unless a capital follows.
            sentences += re.split(r"(?<=\d\.) (?=[a-z])", sentence)
    return [sentence for sentence in sentences if _WORD.search(sentence)]


def terms(text: str) -> list[str]:
    return [_stem(word) for word in _WORD.findall(text.lower()) if word not in STOPWORDS_EN]


def distinct_words(text: str) -> int:
    return len(set(_WORD.findall(text.lower()))) or 1


def claims_of(summary: str) -> list[list[str]]:
    """The summary's sentences, with those that say nearly the same thing in one group."""
    groups: list[tuple[set[str], list[str]]] = []
    for sentence in _without_repeats(sentences_of(summary)) or [summary]:
        own = set(terms(sentence))
        for first, members in groups:
            if len(own & first) >= _SAME_CLAIM * len(own | first):
                members.append(sentence)
                break
        else:
            groups.append((own, [sentence]))
    return [members for _, members in groups]


def _without_repeats(sentences: list[str]) -> list[str]:
    """Also where a repeat follows an abbreviation, and so hides inside another sentence."""
    seen: set[tuple[str, ...]] = set()
    kept = []
    for sentence in dict.fromkeys(sentences):
        pieces = []
        for piece in re.split(r"(?<=\.) ", sentence):
            words = tuple(_WORD.findall(piece.lower()))
            if len(words) < 4 or words not in seen:
                pieces.append(piece)
            seen.add(words)
        if pieces:
            kept.append(" ".join(pieces))
    return kept


class Retriever:
    """BM25 over the stemmed sentences of one article."""

    def __init__(self, article: str) -> None:
        self._sentences = list(dict.fromkeys(sentences_of(article))) or [article]
        self._index = bm25s.BM25()
        corpus = [terms(sentence) or ["-"] for sentence in self._sentences]
        self._index.index(corpus, show_progress=False)

    def evidence(self, claim: str) -> str:
        """The best-matching sentences, in article order."""
        scores = self._index.get_scores(terms(claim) or ["-"])
        best = np.argsort(-scores, kind="stable")[:EVIDENCE_SENTENCES]
        return " ".join(self._sentences[index] for index in sorted(best))
