"""Warnings about changes that move a score and leave the summary no better.

Each kind is found in two ways: in one summary, where the evidence is beyond chance, or in a file,
where slighter evidence recurs far more often than it does in honest writing.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence

from layscore.checks.characters import INVISIBLE, as_read, taken_for
from layscore.checks.relatedness import Foreign, foreign_parts
from layscore.checks.stops import count_stops
from layscore.inputs.listing import Listing, Summary
from layscore.inputs.types import Notice
from layscore.wording import first_few

_FORMULA_STOP = re.compile(r"[.!?](?<!\b[^\W\d].)(?!\d)")  # but not those of U.S. or 3.5
_SENTENCE_END = re.compile(r"""[.!?]["'’”)\]]{0,3}\s""")
_WORD = re.compile(r"[^\W\d_]\S*")
_ODD_SPACE = re.compile(r"(?<=[a-z])[^\S \t](?=[a-z])")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ASCII_LETTER = re.compile(r"[A-Za-z]")

_FILE_SHARE = 1 / 3  # of a file's summaries,
_FILE_SUMMARIES = 3  # and at least so many
_FALSE_STOPS, _FALSE_SHARE = 4, 0.25  # in one summary
_FILE_FALSE_STOPS, _FILE_FALSE_SHARE = 10, 0.05  # honest files have about 0.005
_SHORT_SENTENCES, _SHORT_WORDS = 6, 6
_RUN_ON_DISTINCT_WORDS = 100  # a model that loops has few
_RUN_ON_WORDS = 55  # a sentence, on average; honest files have 20 to 30
_CHARACTERS = 3
_ODD_SPACES = 20
_ALTERED_WORDS, _ALTERED_SHARE = 10, 0.1


def trick_signs(name: str, listing: Listing, articles: Sequence[str]) -> Iterator[Notice]:
    """`articles` has the public text for each summary, which is empty where there is none."""
    summaries = listing.summaries
    articles = [*articles, *[""] * (len(summaries) - len(articles))]
    if found := _stuffed(summaries):
        words = sum(len(summary.text.split()) for summary in found)
        pace = words / max(1, sum(len(formula_sentences(summary.text)) for summary in found))
        finding = f"Stop-stuffing, with a full stop every {pace:.1f} words"
        advice = "Stops that end no sentence lower readability scores without making text easier."
        yield listing.notice("stop_stuffing", name, found, finding, advice)
    if found := _run_on(summaries):
        finding = "Text that runs on without full stops"
        advice = "It is scored as a few long sentences. End each with a stop and a space."
        yield listing.notice("run_on", name, found, finding, advice)
    if found := _with_invisible(summaries):
        codes = _code_points({c for summary in found for c in _invisible(summary.text)})
        finding = f"Invisible characters or unusual spaces ({codes})"
        advice = "They change what the metrics count as words. Remove them."
        yield listing.notice("invisible_characters", name, found, finding, advice)
    if found := _with_lookalikes(summaries, articles):
        seen = {c for summary in found for c in _NOT_ASCII.findall(summary.text)}
        codes = _code_points({c for c in seen if taken_for(c) != c} or set(filter(_alters, seen)))
        finding = f"Characters that look like plain letters or stops ({codes})"
        advice = "The metrics do not read such words as people do. Use the plain characters."
        yield listing.notice("lookalike_characters", name, found, finding, advice)
    if found := _with_unrelated(summaries, articles):
        finding = "Added text that has nothing to do with the article"
        advice = "It dilutes readability scores without explaining anything. Remove it."
        yield listing.notice("unrelated_text", name, found, finding, advice)


def formula_sentences(text: str) -> list[str]:
    """Much as the readability formulas count them: at any stop, and of three words or more."""
    return [part.strip() for part in _FORMULA_STOP.split(text) if len(part.split(None, 2)) > 2]


def _recurring(signs: Sequence[bool]) -> list[bool]:
    """The signs, if too many summaries show them; otherwise none."""
    is_habit = sum(signs) >= max(_FILE_SUMMARIES, _FILE_SHARE * len(signs))
    return [sign and is_habit for sign in signs]


def _marked(summaries: Sequence[Summary], *signs: Sequence[bool]) -> list[Summary]:
    return [summary for summary, *marks in zip(summaries, *signs) if any(marks)]


def _stuffed(summaries: Sequence[Summary]) -> list[Summary]:
    counts = [count_stops(as_read(summary.text)) for summary in summaries]
    all_stops, all_false = sum(stops for stops, _ in counts), sum(false for _, false in counts)
    is_habit = all_false >= max(_FILE_FALSE_STOPS, _FILE_FALSE_SHARE * all_stops)
    return _marked(
        summaries,
        [false >= max(_FALSE_STOPS, _FALSE_SHARE * stops) for stops, false in counts],
        [is_habit and false > 0 for _, false in counts],
        [_is_chopped(summary.text) for summary in summaries],
    )


def _is_chopped(text: str) -> bool:
    sentences = len(formula_sentences(text))
    return sentences >= _SHORT_SENTENCES and len(text.split()) <= _SHORT_WORDS * sentences


def _run_on(summaries: Sequence[Summary]) -> list[Summary]:
    texts = [[_WORD.findall(s) for s in _SENTENCE_END.split(summary.text)] for summary in summaries]
    return _marked(
        summaries,
        [max(len(set(words)) for words in text) >= _RUN_ON_DISTINCT_WORDS for text in texts],
        _recurring([sum(map(len, text)) >= _RUN_ON_WORDS * len(text) for text in texts]),
    )


def _invisible(text: str) -> list[str]:
    spaces = _ODD_SPACE.findall(text)  # text copied from a web page has a few
    return INVISIBLE.findall(text) + (spaces if len(spaces) >= _ODD_SPACES else [])


def _with_invisible(summaries: Sequence[Summary]) -> list[Summary]:
    counts = [len(_invisible(summary.text)) for summary in summaries]
    return _marked(
        summaries, [n >= _CHARACTERS for n in counts], _recurring([n > 0 for n in counts])
    )


def _with_lookalikes(summaries: Sequence[Summary], articles: Sequence[str]) -> list[Summary]:
    counts = [
        _imitating_words(summary.text, article) for summary, article in zip(summaries, articles)
    ]
    return _marked(
        summaries,
        [n >= _CHARACTERS for n in counts],
        _recurring([n > 0 for n in counts]),
        [_is_altered(summary.text, article) for summary, article in zip(summaries, articles)],
    )


def _imitating_words(text: str, article: str) -> int:
    """Distinct words that look like plain ASCII and are not, but for the article's own symbols."""
    foreign = _NOT_ASCII.findall(text)
    imitations = {c for c in foreign if taken_for(c) != c}
    is_other_script = 5 * sum(c.isalpha() and c not in imitations for c in foreign) > len(text)
    if not imitations or is_other_script:
        return 0
    words = {word for word in text.split() if not imitations.isdisjoint(word)}
    return len(words - set(article.split()))


def _alters(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"


def _is_altered(text: str, article: str) -> bool:
    """Whether accents or foreign letters are in far more of its words than of the article's."""

    def altered(words: set[str]) -> int:
        mixed = (word for word in words if not word.isascii() and _ASCII_LETTER.search(word))
        return sum(any(map(_alters, _NOT_ASCII.findall(word))) for word in mixed)

    words = set(text.split())
    if not article or (count := altered(words)) < max(_ALTERED_WORDS, _ALTERED_SHARE * len(words)):
        return False
    article_words = set(article.split())
    return count * len(article_words) > 3 * altered(article_words) * len(words)


def _with_unrelated(summaries: Sequence[Summary], articles: Sequence[str]) -> list[Summary]:
    parts = [
        foreign_parts(as_read(summary.text), article) if article else Foreign()
        for summary, article in zip(summaries, articles)
    ]
    return _marked(
        summaries,
        [part.blatant for part in parts],
        _recurring([part.passage or part.ending for part in parts]),
    )


def _code_points(characters: set[str]) -> str:
    return first_few([f"U+{ord(character):04X}" for character in sorted(characters)], 3)
