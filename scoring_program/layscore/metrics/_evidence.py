"""A summary's claims, and the article sentences that bear on each."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN
from nltk.stem.porter import PorterStemmer

from layscore.metrics import Evidence
from layscore.sentences import split_sentences

EVIDENCE_SENTENCES = 3
_SAME_CLAIM = 0.8  # the share of their terms that two wordings of one claim have in common
_WORD = re.compile(r"\w+")
_PIECE_END = re.compile(r"(?<=\.) ")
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


def mean_over_claims(claims: Sequence[Sequence[Evidence]]) -> float:
    """Each counts in its weakest wording, and weighs as much as its first has distinct words."""
    weights = [len(set(_WORD.findall(claim[0].sentence.lower()))) or 1 for claim in claims]
    weakest = [min(wording.value for wording in claim) for claim in claims]
    return fmean(weakest or [0], weights or [1])


def claims_of(summary: str, most_words: int | None = None) -> list[list[str]]:
    """The summary's sentences, with those that say nearly the same thing in one group."""
    groups: list[tuple[set[str], list[str]]] = []
    groups_with: dict[str, list[int]] = defaultdict(list)  # by term, or by "" where there is none

    def group_of(text: str) -> list[str] | None:
        wanted = set(terms(text))
        # A group that is alike lacks few of the terms, so it has one of the rarest few.
        rarest = sorted(wanted or {""}, key=lambda term: len(groups_with[term]))
        probes = rarest[: math.ceil((1 - _SAME_CLAIM) * len(wanted)) + 1]
        near = sorted({index for term in probes for index in groups_with[term]})
        return next((groups[index][1] for index in near if _alike(wanted, groups[index][0])), None)

    def add(text: str) -> None:
        if (members := group_of(text)) is None:
            first = set(terms(text))
            for term in first or {""}:
                groups_with[term].append(len(groups))
            groups.append((first, [text]))
        elif text not in members:
            members.append(text)

    sentences = sentences_of(summary) or [summary]
    if most_words:
        sentences = [part for sentence in sentences for part in _parts(sentence, most_words)]
    for sentence in sentences:
        # A repeat that follows an abbreviation hides inside the sentence before it.
        start, *pieces = [sentence] if group_of(sentence) else _PIECE_END.split(sentence)
        for piece in pieces:
            if group_of(piece) or _alike(set(terms(piece)), set(terms(start))):
                add(start)
                start = piece
            else:
                start = f"{start} {piece}"
        add(start)
    return [members for _, members in groups]


def _parts(sentence: str, most_words: int) -> list[str]:
    words = sentence.split()
    if len(words) <= most_words:
        return [sentence]
    size = math.ceil(len(words) / math.ceil(len(words) / most_words))
    return [" ".join(words[start : start + size]) for start in range(0, len(words), size)]


def _alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _SAME_CLAIM * len(first | second)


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
