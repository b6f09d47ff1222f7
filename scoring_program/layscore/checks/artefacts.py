"""What a program left in a text by mistake."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from unicodedata import normalize

from layscore.checks.characters import INVISIBLE
from layscore.wording import first_few

Finding = tuple[str, list[int], str, str]  # its code, the texts' indices, what it is, what to do

_LEFTOVER = re.compile(
    r"</?[A-Za-z_][\w-]{0,30} ?/?>"
    r"|(?<=\w)@@(?= |$)|(?<= )##(?=[a-z])|▁|(?<=[a-z ])Ġ(?=[a-z])"  # subword marks
    r"|<\|\w{1,30}\|>|<</?SYS>>|\[/?(?:INST|CLS|SEP|PAD|UNK|MASK)\]"
    r"|\x1b\[[\d;]{0,20}m"  # a terminal's colour code
    r"|\\n(?!(?:u|eq?|abla)\b)"  # but not LaTeX's \nu
)
_JSON = re.compile(r"""[\[{]\s{0,9}\{?\s{0,9}["']""")
_TABLE_ROW = re.compile(r'[^\t]+\t|[\w./-]{1,60}[,;]"|\d{1,9}[,;][A-Z]|".*"$')
_PYTHON = re.compile(r"""b(['"]).*\1$|\((\d+, )?b?['"].*['"],?\)$""")
_NUMBER = re.compile(r"(?:[A-Za-z]{1,12}[ _-]?|[#\[(])?(\d{1,9})(?:[.:)\]]| ?[-–|]|) ")
_INSTRUCTION = re.compile(
    r"\W{0,9}((please )?(summari[sz]e|rewrite|simplify|write)(:| (a|an|the|this)\b)"
    r"|below is an instruction|(instruction|system|user) ?:|(system )?you are an? \w+ assistant)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"\W{0,9}((sure|certainly|of course|absolutely|okay)[,!.] "
    r"|(here(['’]s| is| are)|below is) [^.:]{0,80}\b"
    r"(summary|version|explanation|text)\b[^.:]{0,120}:)",
    re.IGNORECASE,
)
_LATIN = re.compile(r"[A-Za-z\xc0-\u024f\u1e00-\u1eff]")
_ODD_SPACE = re.compile(r"(?<=[a-z])[^\S \t\r\n](?=[a-z])")
_ODD_SPACES = 20  # text copied from a web page has a few


def where(test: Callable[..., object], *columns: Sequence[Any]) -> list[int]:
    return [index for index, row in enumerate(zip(*columns)) if test(*row)]


def habit(found: list[int], texts: Sequence[object], fewest: int = 3) -> list[int]:
    """Slight evidence counts only where a third of the texts show it."""
    return found if len(found) >= max(fewest, len(texts) / 3) else []


def by_count(counts: Sequence[int], enough: int = 3) -> list[int]:
    """The texts with enough of something; all with any, where that is a habit."""
    return habit(where(bool, counts), counts) or where(lambda count: count >= enough, counts)


def non_latin(texts: Sequence[str]) -> Finding:
    advice = "The metrics are for English, and ROUGE sees no word of another script."
    return "non_latin", where(is_non_latin, texts), "Text mostly not in Latin letters", advice


def is_non_latin(text: str) -> bool:
    if text.isascii() or len(text.encode("ascii", "ignore").replace(b" ", b"")) > 0.75 * len(text):
        return False
    return 2 * len(_LATIN.findall(text)) < sum(map(str.isalpha, text))


def in_any_text(texts: Sequence[str], are_composed: bool) -> Iterator[Finding]:
    """The findings that apply to references too."""
    found = where(_LEFTOVER.search, texts)
    tokens = sorted({token for index in found for token in _LEFTOVER.findall(texts[index])})
    advice = "They are scored as text: decode without special tokens, and unescape line breaks."
    yield "leftover_tokens", found, f"Leftover tokens ({first_few(tokens, 5)})", advice
    advice = "Its keys and brackets are scored as text. If it is JSON, name it .jsonl."
    yield "json_in_text", where(_JSON.match, texts), "JSON or a list in place of plain text", advice
    advice = "It is scored as text: write each summary alone."
    yield "wrapped", where(_PYTHON.match, texts), "A wrapper (Python's bytes or tuple)", advice
    yield non_latin(texts)
    if not are_composed:
        found = where(lambda text: len(normalize("NFC", text)) < len(text), texts)
        advice = "As in the official scripts, such words do not match the usual ones. Save as NFC."
        yield "decomposed_accents", found, "Accents stored apart from their letters (NFD)", advice
    unseen = [INVISIBLE.findall(text) + _ODD_SPACE.findall(text)[_ODD_SPACES:] for text in texts]
    found = by_count([*map(len, unseen)])
    codes = code_points(character for n in found for character in unseen[n])
    what = f"Invisible characters or odd spaces ({codes})"
    yield "invisible_characters", found, what, "They change what counts as a word. Remove them."


def in_summaries(
    name: str, texts: Sequence[str], ids: Sequence[str], articles: Sequence[str]
) -> Iterator[Finding]:
    advice = f"Ids and quoting are scored as text. Add a header row, and name it {name}.csv."
    found = habit(where(_TABLE_ROW.match, texts), texts, 1)
    yield "table_in_text", found, "Table rows in place of plain text", advice
    # One summary may well be a quotation, or begin with a number.
    numbers = [int(start[1]) if (start := _NUMBER.match(text)) else -9 for text in texts]
    steps = [after - before == 1 for before, after in zip(numbers, numbers[1:])]
    habits = {
        "Python's quotes, '...'": where(lambda text: text[:1] == text[-1:] == "'", texts),
        "a running number at the start": where(max, [False, *steps], [*steps, False]),
        "the example's id at the start": where(_begins_with, texts, ids),
    }
    for kind in [kind for kind, found in habits.items() if habit(found, texts, 2)][:1]:
        advice = "It is scored as text: write each summary alone."
        yield "wrapped", habits[kind], f"A wrapper or prefix ({kind})", advice
    advice = "It is scored as text: ask for the summary alone."
    yield "preamble", where(_PREAMBLE.match, texts), 'A preamble such as "Sure! Here is"', advice
    found = habit(where(_INSTRUCTION.match, texts), texts, 1) or where(_echoes, texts, articles)
    advice = "It is scored as part of the summary: decode only the new tokens."
    yield "prompt_echo", found, "The prompt repeated (an instruction, or the whole article)", advice


def code_points(characters: Iterable[str]) -> str:
    return first_few([f"U+{ord(c):04X}" for c in sorted({*characters})], 3)


def _begins_with(text: str, key: str) -> bool:
    return bool(key) and text.startswith(key) and not text[len(key) :][:1].isalnum()


def _echoes(text: str, article: str) -> bool:
    is_longer = len(text) > len(article) + 20 > 60
    return is_longer and " ".join(article.split()) in " ".join(text.split())
