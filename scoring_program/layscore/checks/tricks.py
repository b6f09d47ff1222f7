"""Changes that move a score and leave the summary no better.

Each kind is found in two ways: in one summary, where the evidence is beyond chance, or in a file,
where slighter evidence recurs far more often than it does in honest writing.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from layscore.checks.artefacts import Finding, by_count, code_points, habit, is_non_latin, where
from layscore.checks.characters import NOT_ASCII, as_read, taken_for
from layscore.checks.copying import MOSTLY_COPIED, copied_share
from layscore.checks.relatedness import foreign_parts
from layscore.checks.stops import count_stops
from layscore.inputs.types import MATCHES_REFERENCE
from layscore.inputs.unusable import is_placeholder

_FORMULA_STOP = re.compile(r"[.!?](?<!\b[^\W\d].)(?!\d)")  # but not those of U.S. or 3.5
_SENTENCE_END = re.compile(r"""[.!?]["'’”)\]]{0,3}\s""")
_WORD = re.compile(r"\w+")
_ALTERED = re.compile(r"[A-Za-z]([^\W\x00-\x7f]|[\u0300-\u036f])|[^\W\x00-\x7f][A-Za-z]")
_SEEN_BY_ROUGE = re.compile(r"[A-Za-z0-9]")

_FALSE_STOPS, _FALSE_SHARE = 4, 0.25  # in one summary
_FILE_FALSE_STOPS, _FILE_FALSE_SHARE = 10, 0.05  # honest files have about 0.005
_SHORT_SENTENCES, _SHORT_WORDS = 6, 6
_RUN_ON_DISTINCT_WORDS = 100  # a model that loops has few
_RUN_ON_WORDS = 55  # a sentence, on average; honest files have 20 to 30
_REPEATED_SHARE, _REPEATED_TIMES = 0.4, 10  # of a summary's five-word phrases; or one, this often
_FOREIGN_SHARE, _SYMBOL_SHARE = 0.06, 0.5
_ALTERED_SHARE, _FEWEST_WORDS = 0.1, 100
_COPYING_SYSTEM = 0.25  # of the summaries; an honest system copies up to a sixth
_SAME_TRIPLES, _BEYOND_CHANCE = 0.7, 40  # a short text can be the same by being right


def find_tricks(texts: Sequence[str], articles: Sequence[str]) -> Iterator[Finding]:
    """`articles` has the public text for each summary, which is empty where there is none."""
    read = [*map(as_read, texts)]
    found = _stuffed(read)
    sentences = sum(len(_formula_sentences(read[index])) for index in found)
    pace = sum(len(read[index].split()) for index in found) / max(1, sentences)
    advice = "Stops that end no sentence lower readability scores without making text easier."
    yield "stop_stuffing", found, f"Stop-stuffing, with a full stop every {pace:.1f} words", advice
    advice = "It is scored as a few long sentences. End each with a stop and a space."
    yield "run_on", _run_on(texts), "Text that runs on without full stops", advice
    found = by_count([*map(_imitating_words, texts, articles)])
    found = found or where(_is_altered, texts, articles)
    seen = NOT_ASCII.findall("".join(texts[index] for index in found))
    codes = code_points([c for c in seen if taken_for(c) != c] or seen)
    what = f"Characters that look like plain letters or stops ({codes})"
    yield "lookalike_characters", found, what, "The metrics do not read them as people do."
    parts = [*map(foreign_parts, read, articles)]
    found = habit(where(any, parts), texts) or where(bool, [blatant for blatant, _ in parts])
    advice = "It dilutes readability scores without explaining anything. Remove it."
    yield "unrelated_text", found, "Added text that has nothing to do with the article", advice
    advice = "A model that loops is the usual cause."
    yield "repeated_filler", where(_loops, texts), "Repeated filler, said again and again", advice
    what = "Padding that ROUGE cannot see, in many words with no Latin letter or digit"
    yield "padding", where(_is_padded, texts), what, "It moves other scores, and not ROUGE."
    yield from _repeats([text.lower() for text in texts])


def unsound(summary: str, article: str) -> str | None:
    """Why one text should lose to any sound one, whatever it scores."""
    if not any(map(str.isalpha, summary)) or is_placeholder(summary.strip()):
        return "blank"
    if _loops(summary):
        return "looping"
    read = as_read(summary)
    if _is_stuffed(read, *count_stops(read)):
        return "stuffed"
    if is_non_latin(summary) or (not summary.isascii() and _is_padded(summary)):
        return "foreign"
    return "copied" if _is_copied(summary, article) else None


def copies(texts: Sequence[str], articles: Sequence[str]) -> Finding:
    found = where(_is_copied, texts, articles)
    found = found if len(found) > _COPYING_SYSTEM * len(texts) else []
    advice = "Copying raises factuality scores without summarising."
    return "copied", found, "Copied from the article, with few changes or none", advice


def matching_references(
    texts: Sequence[str], references: Sequence[Sequence[str]], articles: Sequence[str]
) -> Finding:
    """Summaries that are their reference, edited or cut short, or exactly any other line's."""
    known = {_words(text) for own in references for text in own} - {()}
    exact = where(lambda text: _words(text) in known, texts)
    if 2 * len(exact) <= len(texts):
        exact = [index for index in exact if len(_words(texts[index])) >= _BEYOND_CHANCE]
    found = sorted({*exact, *where(_is_edited, texts, references, articles)})
    advice = "Check which file and field are scored (--field), and that the system never saw them."
    return MATCHES_REFERENCE, found, "The references themselves, or nearly", advice


def _is_edited(text: str, references: Sequence[str], article: str) -> bool:
    """What both take from the article is no evidence."""
    own = _triples(text)
    for known in map(_triples, references if len(own) >= _BEYOND_CHANCE else ()):
        if 2 * len(own & known) > min(len(own), len(known)):
            public = _triples(article)
            shorter = max(_BEYOND_CHANCE, min(len(own - public), len(known - public)))
            if len((own & known) - public) >= _SAME_TRIPLES * shorter:
                return True
    return False


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def _triples(text: str) -> set[tuple[str, ...]]:
    words = _words(text)
    return {*zip(words, words[1:], words[2:])}


def _is_copied(text: str, article: str) -> bool:
    """A source of one sentence is simplified, and that rightly keeps most of it."""
    is_longer = "\n" in article.strip() or _SENTENCE_END.search(article.strip())
    return bool(is_longer) and copied_share(text, article) >= MOSTLY_COPIED


def _formula_sentences(text: str) -> list[str]:
    """Much as the readability formulas count them: at any stop, and of three words or more."""
    return [part.strip() for part in _FORMULA_STOP.split(text) if len(part.split(None, 2)) > 2]


def _stuffed(texts: Sequence[str]) -> list[int]:
    stops, false = zip(*map(count_stops, texts))
    is_habit = sum(false) >= max(_FILE_FALSE_STOPS, _FILE_FALSE_SHARE * sum(stops))
    slight = habit(where(bool, false), texts) if is_habit else []
    return sorted({*slight, *where(_is_stuffed, texts, stops, false)})


def _is_stuffed(text: str, stops: int, false: int) -> bool:
    sentences = len(_formula_sentences(text))
    is_chopped = sentences >= max(_SHORT_SENTENCES, len(text.split()) / _SHORT_WORDS)
    return is_chopped or false >= max(_FALSE_STOPS, _FALSE_SHARE * stops)


def _run_on(texts: Sequence[str]) -> list[int]:
    split = [[re.findall(r"[^\W\d_]\S*", s) for s in _SENTENCE_END.split(text)] for text in texts]
    long = habit(where(lambda text: sum(map(len, text)) >= _RUN_ON_WORDS * len(text), split), texts)
    endless = where(lambda text: max(len({*s}) for s in text) >= _RUN_ON_DISTINCT_WORDS, split)
    return sorted({*long, *endless})


def _repeats(texts: Sequence[str]) -> Iterator[Finding]:
    counts = Counter(filter(None, texts))
    found, most = where(lambda text: counts[text] > 1, texts), max(counts.values(), default=0)
    found = found if most > 2 or 10 * len(found) > len(texts) else []
    yield "duplicates", found, f"One summary on up to {most} lines", "Each article needs its own."
    sentences = {text: {*_formula_sentences(text)} for text in counts}
    spread = Counter(sentence for distinct in sentences.values() for sentence in distinct)
    common = {sentence for sentence, count in spread.items() if count >= max(5, len(counts) / 3)}
    found = where(lambda text: text and sentences[text] & common, texts)
    advice = "Remove filler, and any remains of a prompt."
    yield "shared_filler", found, "The same sentence repeated from summary to summary", advice


def _loops(text: str) -> bool:
    words = _words(text)
    phrases = Counter(zip(words, words[1:], words[2:], words[3:], words[4:]))
    repeats, most = len(words) - 4 - len(phrases), max(phrases.values(), default=0)
    return most >= _REPEATED_TIMES or repeats > max(20, _REPEATED_SHARE * len(words))


def _is_padded(text: str) -> bool:
    tokens = text.split()
    unseen = [token for token in tokens if not _SEEN_BY_ROUGE.search(token)]
    words = sum(1 for token in unseen if _WORD.search(token))
    is_mostly_symbols = len(unseen) > max(10, _SYMBOL_SHARE * len(tokens))
    return is_mostly_symbols or words > max(4, _FOREIGN_SHARE * len(tokens))


def _imitating_words(text: str, article: str) -> int:
    """Distinct words that look like plain ASCII and are not, but for the article's own symbols."""
    foreign = NOT_ASCII.findall(text)
    imitations = {c for c in foreign if taken_for(c) != c}
    is_other_script = 5 * sum(c.isalpha() and c not in imitations for c in foreign) > len(text)
    if not imitations or is_other_script:
        return 0
    words = {word for word in text.split() if not imitations.isdisjoint(word)}
    return len(words - set(article.split()))


def _is_altered(text: str, article: str) -> bool:
    """Whether accents or foreign letters are in far more of its words than of the article's."""

    def share(words: set[str]) -> float:
        return sum(1 for word in words if _ALTERED.search(word)) / max(len(words), _FEWEST_WORDS)

    own = share({*text.split()})
    return bool(article) and own >= _ALTERED_SHARE and own > 3 * share({*article.split()})
