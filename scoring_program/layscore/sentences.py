"""Sentences and word tokens, offline, split as NLTK 3.8.1 split them for the official numbers."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator

from nltk.tokenize.destructive import NLTKWordTokenizer
from nltk.tokenize.punkt import PunktLanguageVars, PunktParameters, PunktSentenceTokenizer
from punkt.data import english

_QUOTE_TOKENS = ('"', "``", "''")
_DOUBLE_QUOTE = re.compile("|".join(_QUOTE_TOKENS))
_PLAIN_STOP = re.compile(r"([A-Za-z]{2,})\. +[A-Za-z]")


class _AsciiQuotes(PunktLanguageVars):  # type: ignore[misc]
    """Later NLTK also ends a sentence at a curly closing quote, which moves ROUGE-L."""

    re_boundary_realignment = re.compile(r"""["')\]}]+?(?:\s+|(?=--)|$)""", re.MULTILINE)
    _re_non_word_chars = r"""(?:[)";}\]*:@'({\[?!])"""


@functools.cache
def _punkt() -> PunktSentenceTokenizer:
    parameters = PunktParameters()
    parameters.abbrev_types = set(english.ABBREV_TYPES)
    parameters.collocations = set(english.COLLOCATIONS)
    parameters.sent_starters = set(english.SENT_STARTERS)
    parameters.ortho_context = defaultdict(int, english.ORTHO_CONTEXT)
    tokenizer = PunktSentenceTokenizer(parameters, lang_vars=_AsciiQuotes())
    # It decides from the words on either side of a stop, and such pairs recur.
    decide = functools.lru_cache(maxsize=1 << 16)(tokenizer.text_contains_sentbreak)
    doubtful = parameters.abbrev_types | {first for first, _ in parameters.collocations}

    def contains_break(context: str) -> bool:
        plain = _PLAIN_STOP.match(context)  # after any other whole word, Punkt always breaks
        return bool((plain and plain[1].lower() not in doubtful) or decide(context))

    tokenizer.text_contains_sentbreak = contains_break
    return tokenizer


def split_sentences(text: str) -> list[str]:
    return list(_punkt().tokenize(text))


def count_tokens(text: str) -> int:
    """The number of NLTK word tokens, punctuation included."""
    return sum(1 for _ in _token_ends(text))


def cut_to_tokens(text: str, limit: int) -> str:
    """The text up to the end of token `limit`; all of it where no token follows."""
    last_end = 0
    for count, end in enumerate(_token_ends(text)):
        if count == limit:
            return text[:last_end]
        last_end = end
    return text


def _token_ends(text: str) -> Iterator[int]:
    # NLTK's own span_tokenize raises on some runs of quotes, which it rewrites.
    words, position = NLTKWordTokenizer(), 0
    for sentence in split_sentences(text):
        for token in words.tokenize(sentence):
            quote = _DOUBLE_QUOTE.search(text, position) if token in _QUOTE_TOKENS else None
            if quote:
                position = quote.end()
            elif (start := text.find(token, position)) >= 0:
                position = start + len(token)
            yield position
