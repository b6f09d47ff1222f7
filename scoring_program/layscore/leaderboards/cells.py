"""From a cell to a column, a dataset or a number."""

import ast
import contextlib
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from layscore.errors import SetupError
from layscore.leaderboards.entries import Entry, clean
from layscore.metrics import Column
from layscore.protocols.rules import Protocol

CODABENCH_TASK = re.compile(r"^.*\(\d+\)-(?=.)")  # before each column's title
BYTES_REPR = re.compile(r"""b(['"]).*\1""")  # CodaLab prints Python bytes
_NUMBER = re.compile(
    r"([+-]?(?:\d++[.,]?\d*+|[.,]\d++)(?:[eE][+-]?\d{1,2})?) ?%?"
    r"(?: \(\d++\)| ?(?:±|\+/-) ?[\d.,]++%?| ?\([±+-]?\d*+[.,]\d++\))?"  # a place, or a spread
    r" ?[*†‡¹²³⁴⁵⁶⁷⁸⁹]*+"  # a footnote's mark
)
_PLAIN = str.maketrans("−–－．，％", "---.,%")
_F1 = ("", "f", "f1", "fscore", "f1score", "fmeasure")
# All that a title may say beside the name of its dataset or aspect.
_TITLE_WORDS = {
    "table", "results", "result", "scores", "score", "leaderboard", "ranking", "performance",
    "evaluation", "metrics", "final", "official", "test", "testing", "validation", "val", "dev",
    "set", "split", "data", "dataset", "corpus", "only", "on", "for", "of", "in", "the", "n",
    "team", "teams", "system", "systems", "model", "models", "submission", "submissions", "task",
    "subtask",
}  # fmt: skip


def unwrap(cell: str) -> str:
    if BYTES_REPR.fullmatch(cell):
        with contextlib.suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            if isinstance(content := ast.literal_eval(cell), bytes):
                return clean(content.decode(errors="replace"))
    return cell


@lru_cache(maxsize=4096)
def fold(label: str) -> str:
    """Without case or punctuation: `ROUGE-1`, `rouge_1` and `Rouge1 ↑` are one header."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", unwrap(label)).casefold())


def parse_number(cell: str) -> tuple[float, int] | None:
    """A finite value and its number of decimals, without what follows in `0.45 (2)` or `45 ± 1`."""
    if len(cell) > 99 or not (match := _NUMBER.fullmatch(cell.translate(_PLAIN).lstrip("'"))):
        return None
    number = Decimal(match[1].replace(",", "."))
    return float(number), -int(number.as_tuple().exponent)


class Labels:
    """Finds a protocol's columns and datasets in what people call them."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self._keys = {fold(s): c.key for c in protocol.columns for s in (*c.aliases, c.title)}
        self._keys |= {fold(key): key for key in protocol.keys}
        self._short_keys = {s: c.key for c in protocol.columns for s in _short_spellings(c)}
        self._datasets = {_words(s): n for n, d in protocol.datasets.items() for s in (n, d.title)}

    def key(self, label: str) -> str | None:
        folded = fold(CODABENCH_TASK.sub("", label))
        return self._keys.get(folded) or self._short_keys.get(folded)

    def keys(self, labels: Sequence[str], source: str) -> dict[str, int]:
        """Each column's position among `labels`. Its own spellings go before the short ones."""
        own = {self._keys.get(fold(label)) for label in labels}
        found: dict[str, int] = {}
        for index, label in enumerate(labels):
            if (key := self.key(label)) and (key not in own or fold(label) in self._keys):
                if key in found:
                    raise SetupError(f"{source}: {key} appears twice. Give each dataset a table.")
                found[key] = index
        return found

    def dataset(self, text: str) -> str | None:
        """The one dataset that `text` mentions, where a protocol has several."""
        words = f" {_words(text)} "
        named = {name for spelling, name in self._datasets.items() if f" {spelling} " in words}
        return named.pop() if len(named) == 1 and len(self.protocol.datasets) > 1 else None

    def title(self, text: str) -> str | None:
        """The dataset whose title `text` is. A sentence that only mentions one is no title."""
        return self.dataset(text) if self.is_heading(text) else None

    def is_heading(self, text: str) -> bool:
        """Whether `text` names a dataset or an aspect, and says nothing else."""
        names = [*self._datasets, *self.protocol.aspects]
        rest = {word for word in _words(text).split() if not word.isdecimal()} - _TITLE_WORDS
        return bool(rest) and rest <= set(_words(" ".join(names)).split())


def _short_spellings(column: Column) -> set[str]:
    """Papers write R-1 for ROUGE-1, and mean its F1 whether or not they say so."""
    spellings = {fold(spelling) for spelling in (column.key, column.title, *column.aliases)}
    if (column.output or "").endswith(("_f", "f1")):
        stems = {re.sub(r"(?<=.)f1?$", "", spelling) for spelling in spellings}
        spellings = {stem + ending for stem in stems for ending in _F1}
    return spellings | {re.sub(r"^rouge(?=[\dl])", "r", spelling) for spelling in spellings}


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def with_scores(entry: Entry, cells: Mapping[str, str], decimals: Mapping[str, int] = {}) -> Entry:
    """A table passes each column's greatest number of `decimals`: spreadsheets drop final zeros."""
    scores, rounding, faults = {}, {}, {}
    for key, cell in cells.items():
        if number := parse_number(cell):
            scores[key] = number[0]
            rounding[key] = 0.5 * 10.0 ** -max(0, decimals.get(key, number[1]))
        elif cell.startswith("="):
            faults[key] = "is a formula without a saved value (save it in a spreadsheet program)"
        else:
            faults[key] = f"is {cell[:40]!r}" if cell else "is empty"
    return replace(entry, scores=scores, rounding=rounding, faults=faults)
