"""Warnings about a submission that is scored as given.

Each rests on public text alone, but for `matches_reference`, which a platform must not show.
"""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from unicodedata import normalize

from layscore.checks.alignment import alignment_signs
from layscore.checks.tricks import formula_sentences, trick_signs
from layscore.inputs.listing import Listing
from layscore.inputs.references import public_article
from layscore.inputs.types import MATCHES_REFERENCE, Example, InputRules, Notice, References
from layscore.wording import first_few

_LEFTOVER = re.compile(
    r"</?[A-Za-z_][\w-]{0,30} ?/?>"
    r"|(?<=\w)@@(?= |$)|(?<= )##(?=[a-z])|▁|(?<=[a-z ])Ġ(?=[a-z])"  # subword marks
    r"|<\|\w{1,30}\|>|<</?SYS>>|\[/?(?:INST|CLS|SEP|PAD|UNK|MASK)\]"
    r"|\x1b\[[\d;]{0,20}m"  # a terminal's colour code
    r"|\\n(?!(?:u|eq?|abla)\b)"  # but not LaTeX's \nu
)
_JSON = re.compile(r"""[\[{]\s{0,9}\{?\s{0,9}["']""")
_TABLE_ROW = re.compile(r'[\w./-]{1,60}(?:\t|[,;]")|\d{1,9}[,;][A-Z]|".*"$')
_PYTHON_WRAPPERS = {
    "Python bytes, b'...'": re.compile(r"""b(['"]).*\1$"""),
    "a Python tuple, ('...', '...')": re.compile(r"""\((\d+, )?b?['"].*['"],?\)$"""),
}
_NUMBER = re.compile(r"(?:[A-Za-z]{1,12}[ _-]?|[#\[(])?(\d{1,9})(?:[.:)\]]| ?[-–|]|) ")
_WORD = re.compile(r"\w+")
_SEEN_BY_ROUGE = re.compile(r"[A-Za-z0-9]")
_NOT_LETTERS = (string.punctuation + string.whitespace).encode()

_REPEATED_SHARE = 0.4  # of a summary's five-word phrases
_REPEATED_TIMES = 10  # or one of them this often
_FOREIGN_SHARE = 0.06
_SYMBOL_SHARE = 0.5
_PASSAGE = 50  # letters, or about ten words
_PASSAGES = 20  # sampled from one summary
_SAME_PAIRS = 0.8  # of the shorter text's pairs of words, and half that of the longer's
_COPIED_SHARE = 0.6
_COPYING_SYSTEM = 0.05  # of the summaries; an honest system copies the odd one


def find_signs(
    listings: Mapping[str, Listing], references: References, rules: InputRules
) -> list[Notice]:
    articles = {
        name: [
            public_article(e, rules) for e in references.examples[name][: len(listing.summaries)]
        ]
        for name, listing in listings.items()
    }
    notices = alignment_signs(listings, articles)
    for name, listing in listings.items():
        notices += [*_leftovers(name, listing), *_repeats(name, listing), *_padding(name, listing)]
        examples = references.examples[name]
        notices += [*_wrappers(name, listing, examples), *_matches(name, listing, examples)]
        # A cluster's lead is too little of its articles to say what is unrelated to them.
        notices += trick_signs(
            name, listing, () if name in references.clustered else articles[name]
        )
        # These tasks invite extracts.
        if rules.token_limit is None and name not in references.clustered:
            notices += _copying(name, listing, articles[name])
    return notices


def _leftovers(name: str, listing: Listing) -> Iterator[Notice]:
    if found := [summary for summary in listing.summaries if _LEFTOVER.search(summary.text)]:
        tokens = sorted({token for summary in found for token in _LEFTOVER.findall(summary.text)})
        advice = "They are scored as text: decode without special tokens, and unescape line breaks."
        finding = f"Leftover tokens ({first_few(tokens, 5)})"
        yield listing.notice("leftover_tokens", name, found, finding, advice)
    if found := [summary for summary in listing.summaries if _JSON.match(summary.text)]:
        advice = f"Its keys and brackets are scored as text. If it is JSON, name it {name}.jsonl."
        yield listing.notice(
            "json_in_text", name, found, "JSON or a Python list in place of plain text", advice
        )
    if found := [s for s in listing.summaries if len(normalize("NFC", s.text)) < len(s.text)]:
        finding = "Accents stored apart from their letters (Unicode NFD)"
        advice = "As in the official scripts, such words do not match the usual ones. Save as NFC."
        yield listing.notice("decomposed_accents", name, found, finding, advice)
    found = [summary for summary in listing.summaries if _TABLE_ROW.match(summary.text)]
    if 3 * len(found) > len(listing.summaries):
        finding = "Table rows in place of plain text"
        advice = f"Ids and quoting are scored as text. Add a header row, and name it {name}.csv."
        yield listing.notice("table_in_text", name, found, finding, advice)


def _wrappers(name: str, listing: Listing, examples: Sequence[Example]) -> Iterator[Notice]:
    summaries = listing.summaries
    kinds = {
        kind: [summary for summary in summaries if pattern.match(summary.text)]
        for kind, pattern in _PYTHON_WRAPPERS.items()
    }
    # One summary may well be a quotation, or begin with a number.
    numbers = [int(start[1]) if (start := _NUMBER.match(s.text)) else -9 for s in summaries]
    steps = [after - before == 1 for before, after in zip(numbers, numbers[1:])]
    habits = {
        "Python's quotes, '...'": [s for s in summaries if s.text[0] == s.text[-1] == "'"],
        "a running number at the start": [
            summary
            for summary, before, after in zip(summaries, [False, *steps], [*steps, False])
            if before or after
        ],
        "the example's id at the start": [
            summary
            for summary, example in zip(summaries, examples)
            if summary.text.startswith(example.id)
            and not summary.text[len(example.id) :][:1].isalnum()
        ],
    }
    for kind, found in habits.items():
        if len(found) > max(1, len(summaries) / 3):
            kinds[kind] = found
            break
    for kind, found in kinds.items():
        if found:
            advice = "It is scored as text: write each summary alone."
            yield listing.notice("wrapped", name, found, f"A wrapper or prefix ({kind})", advice)


def _matches(name: str, listing: Listing, examples: Sequence[Example]) -> Iterator[Notice]:
    """Summaries that are their reference, nearly or cut short, or exactly any other line's."""
    references = [
        [_WORD.findall(text.lower()) for text in (example.reference, *example.other_references)]
        for example in examples[: len(listing.summaries)]
    ]
    exact = {" ".join(words) for texts in references for words in texts if words}
    found = []
    for summary, texts in zip(listing.summaries, references) if exact else ():
        words = _WORD.findall(summary.text.lower())
        if " ".join(words) in exact or any(_is_nearly(words, text) for text in texts):
            found.append(summary)
    if found:
        share = f"{len(found)} of {len(listing.summaries)} summaries"
        finding = f"{share} are the references themselves, or nearly ({listing.where(found)})."
        advice = (
            "Check that the right file and field are scored (--field), and that the system never "
            "saw these references."
        )
        yield Notice(
            MATCHES_REFERENCE, name, f"{finding} {advice}", tuple(sorted(s.place for s in found))
        )


def _is_nearly(words: list[str], reference: list[str]) -> bool:
    pairs, known = set(zip(words, words[1:])), set(zip(reference, reference[1:]))
    shared = len(pairs & known)
    shorter, longer = sorted((len(pairs), len(known)))
    return shared > 0 and shared >= _SAME_PAIRS * max(shorter, longer / 2)


def _repeats(name: str, listing: Listing) -> Iterator[Notice]:
    summaries = listing.summaries
    copies = Counter(summary.text.lower() for summary in summaries)
    found = [summary for summary in summaries if copies[summary.text.lower()] > 1]
    if max(copies.values()) > 2 or 10 * len(found) > len(summaries):
        finding = f"One summary repeated on up to {max(copies.values())} lines"
        yield listing.notice("duplicates", name, found, finding, "Each article needs its own.")
    sentences = {text: set(formula_sentences(text)) for text in copies}
    spread = Counter(sentence for distinct in sentences.values() for sentence in distinct)
    common = {s for s, count in spread.items() if count >= max(5, len(copies) / 3)}
    if found := [summary for summary in summaries if sentences[summary.text.lower()] & common]:
        finding = "The same sentence repeated from summary to summary"
        advice = "Remove filler, and any remains of a prompt."
        yield listing.notice("shared_filler", name, found, finding, advice)


def _padding(name: str, listing: Listing) -> Iterator[Notice]:
    if found := [summary for summary in listing.summaries if _is_repetitive(summary.text)]:
        finding = (
            f"Repeated filler (one phrase {_REPEATED_TIMES} times, or over {_REPEATED_SHARE:.0%} "
            "of the text said before)"
        )
        advice = "A model that loops is the usual cause."
        yield listing.notice("repeated_filler", name, found, finding, advice)
    if found := [summary for summary in listing.summaries if _is_padded(summary.text)]:
        finding = "Padding that ROUGE cannot see, in many words with no Latin letter or digit"
        advice = "It moves other scores and leaves ROUGE as it is."
        yield listing.notice("padding", name, found, finding, advice)


def _is_repetitive(text: str) -> bool:
    words = _WORD.findall(text.lower())
    phrases = Counter(zip(words, words[1:], words[2:], words[3:], words[4:]))
    repeats = sum(phrases.values()) - len(phrases)
    most = max(phrases.values(), default=0)
    return most >= _REPEATED_TIMES or repeats > max(20, _REPEATED_SHARE * len(words))


def _is_padded(text: str) -> bool:
    tokens = text.split()
    unseen = [token for token in tokens if not _SEEN_BY_ROUGE.search(token)]
    words = sum(1 for token in unseen if _WORD.search(token))
    is_mostly_symbols = len(unseen) > max(10, _SYMBOL_SHARE * len(tokens))
    return is_mostly_symbols or words > max(4, _FOREIGN_SHARE * len(tokens))


def _copying(name: str, listing: Listing, articles: Sequence[str]) -> Iterator[Notice]:
    pairs = zip(listing.summaries, articles)
    found = [summary for summary, article in pairs if article and _is_copied(summary.text, article)]
    if len(found) > _COPYING_SYSTEM * len(listing.summaries):
        finding = f"Mostly copied from the article ({_COPIED_SHARE:.0%} or more, word for word)"
        advice = "Copying raises factuality scores without summarising."
        yield listing.notice("copied", name, found, finding, advice)


def _is_copied(summary: str, article: str) -> bool:
    # Letters only, since the articles have spaces around their punctuation.
    text, source = (t.encode().lower().translate(None, _NOT_LETTERS) for t in (summary, article))
    starts = range(0, len(text) - _PASSAGE + 1, max(_PASSAGE // 2, len(text) // _PASSAGES))
    original = 0
    for start in starts:
        original += text[start : start + _PASSAGE] not in source
        if len(starts) - original < _COPIED_SHARE * len(starts):
            return False
    return bool(starts)
