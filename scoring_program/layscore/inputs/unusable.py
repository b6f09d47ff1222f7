"""What no summary may be."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, islice

from layscore.inputs import limits
from layscore.inputs.generations import Failed, answer_start
from layscore.inputs.text import on_one_line
from layscore.wording import printable

Fault = tuple[str, str]  # and its remedy

BROKEN = re.compile("[\ud800-\udfff]")
_LETTER = re.compile(r"[^\W\d_]")
_STEM = re.compile(r"(\w{4})\w*")
_TOKEN = re.compile(r"\s?[!-~\xa1-\u2fff]{1,40}")
# Wherever a sentence splitter could see an end. The kit has none, and splitting is slower.
_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_SENTENCE_END = re.compile(rf"""[.!?](?=[\s)";}}\]*:@'({{\[?!])|\S$|[{_BREAKS}]""")
# What programs and spreadsheets write for a missing value, bare or in any brackets.
_PLACEHOLDER = re.compile(
    r"(b(?=['\"]))?[\W_]*(nan|none|null|nil|n/?a|n\.a|nat|undefined|empty|blank|missing|tbd|todo"
    r"|placeholder|error|inf|err:\d+|(np|numpy)\.nan|object object|(?<=\\)n"
    r"|(?<=#)(name|value|ref|div/0|num|spill|calc|wert|valeur|nom|nv|bezug)|(?<=^b'')|(?<=^b\"\"))"
    r"[\W_]*",
    re.IGNORECASE,
)
_WRITE_ONE = "Write a summary for every article."
WORDLESS = "The summary has no word in it.", _WRITE_ONE
_SHORTEN = "Shorten it; a model that loops is the usual cause."
_ALIKE = 0.4  # of the shorter text's words


def as_text(value: object) -> str | None:
    """A text or its sentences on one line; None for what is no summary, such as token ids."""
    if isinstance(value, (list, tuple)) and all(i is None or isinstance(i, str) for i in value):
        value = "\n".join(filter(None, value))
    if value is None or value != value or isinstance(value, Failed):  # pandas writes NaN
        return ""
    return on_one_line(value[answer_start(value) :]) if isinstance(value, str) else None


def fault_of(text: str) -> Fault | None:
    """Why a stripped text cannot be scored."""
    if not text:
        return "The summary is empty.", _WRITE_ONE
    if len(text) > limits.SUMMARY_CHARACTERS:
        past = f"{limits.SUMMARY_CHARACTERS:,} characters"
    elif not _LETTER.search(text):
        return WORDLESS
    elif is_placeholder(text):
        return f"The summary is empty but for the placeholder {printable(text)}.", _WRITE_ONE
    elif "\0" in text or (not text.isascii() and BROKEN.search(text)):
        return "The summary holds a zero byte or half a character.", "Remove that escape."
    elif _most_ends(text) > limits.SUMMARY_SENTENCES < _sentence_ends(text):
        past = f"{limits.SUMMARY_SENTENCES:,} sentences"
    elif max(map(len, text.split())) > limits.WORD_CHARACTERS:
        past = f"{limits.WORD_CHARACTERS:,} characters without a space"
    else:
        return None
    return f"The summary is past the limit of {past}.", _SHORTEN


def oversized(texts: Sequence[str]) -> tuple[str, set[int]] | None:
    """The limit that the texts pass together, and the longest ones, without which they fit."""
    allowance = max(len(texts), limits.FEWEST_EXAMPLES)
    may_pass = sum(map(_most_ends, texts)) > allowance * limits.MEAN_SENTENCES
    for measure, mean, things in (
        (len, limits.MEAN_CHARACTERS, "characters"),
        (_sentence_ends if may_pass else _most_ends, limits.MEAN_SENTENCES, "sentences"),
    ):
        sizes = sorted((measure(text), index) for index, text in enumerate(texts))
        totals = accumulate(size for size, _ in sizes)
        if past := {index for (_, index), total in zip(sizes, totals) if total > allowance * mean}:
            return f"{allowance * mean:,} {things}", past
    return None


def is_placeholder(text: str) -> bool:
    return len(text) <= 40 and bool(_PLACEHOLDER.fullmatch(text))


def are_tokens(items: Sequence[object]) -> bool:
    are_words = all(isinstance(item, str) and _TOKEN.fullmatch(item) for item in items)
    return are_words and not all(str(item).endswith(".") for item in items[:-1])


def are_alternatives(items: Sequence[object]) -> bool:
    """Whether they say the same thing, as candidates do and the sentences of one text do not."""
    first, *others = ({*_STEM.findall(str(item)[:5_000].lower())} for item in items[:5])
    shares = [len(first & other) / max(2, min(len(first), len(other))) for other in others]
    return sum(shares) > _ALIKE * len(shares)


def _most_ends(text: str) -> int:
    """A bound that spares ordinary texts the search."""
    return 1 + sum(map(text.count, f".!?{_BREAKS}"))


def _sentence_ends(text: str) -> int:
    """Counted no further than one past the limit."""
    return len([*islice(_SENTENCE_END.finditer(text), limits.SUMMARY_SENTENCES + 1)])
