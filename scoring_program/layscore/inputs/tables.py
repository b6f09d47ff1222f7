"""CSV, TSV and their like, as programs and spreadsheets save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from layscore.inputs import limits
from layscore.inputs.text import Unreadable

IsHeader = Callable[[list[str]], object]

DELIMITERS = "\t,;|"
_LINE = re.compile(r".*\n|.+")  # lazily, where splitting would copy the whole file
_TITLE_ROWS = 10
_HEADER_CHARACTERS = 10_000
_QUOTE_IT = "Save it with a CSV writer, which quotes separators and doubles quotation marks."


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""


def split_rows(
    text: str, delimiter: str, first_line: int = 1, *, strict: bool = True, quoted: bool = True
) -> list[Row]:
    """Every row from `first_line` on, the empty ones too. `strict` refuses stray quotes."""
    reader = csv.reader(
        _lines(text, first_line - 1),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    rows, line = [], first_line
    previous_limit = csv.field_size_limit(limits.CELL_CHARACTERS)
    try:
        for cells in reader:
            rows.append(Row(line, tuple(cells)))
            line = first_line + reader.line_num
    except csv.Error as error:
        fault = "A cell is too long" if "limit" in str(error) else "Quotation marks do not pair up"
        raise Unreadable(f"{fault} ({error})".replace("\t", "\\t"), _QUOTE_IT, line) from None
    finally:
        csv.field_size_limit(previous_limit)
    return rows


def are_names(cells: list[str]) -> bool:
    """A header of unknown names is read too, so that the refusal can list them."""
    return any(cells) and all(re.fullmatch(r"[\w#:()-]*([ .][\w#:()-]+){0,3}", c) for c in cells)


def header_row(rows: Sequence[Row], *tests: IsHeader) -> Row | None:
    """The row that names the columns, by the first test that finds one. Titles may precede it."""
    top = [row for row in rows if row.line <= _TITLE_ROWS + 1]
    found = next(filter(None, ([row for row in top if test(_names(row))] for test in tests)), [])

    def doubt(row: Row) -> tuple[bool, bool, int, int]:
        # A summary may hold ", output,", and a title may be the one word "Summary".
        names = _names(row)
        return any(name.count(" ") > 4 for name in names), len(names) == 1, row.line, -len(names)

    return min(found, key=doubt, default=None)


def table_records(text: str, *tests: IsHeader) -> list[tuple[int, dict[str, str]]] | None:
    """The rows under the header, each with its line; None where no row near the top is one."""
    # A Mac's spreadsheet ends rows with CR, and lines inside a cell with LF.
    text = text.replace("\r", "\n" if 0 <= text.find("\r") < text.find("\n") else " ")
    readings: dict[Row, str] = {}
    for line, content in enumerate(_lines(text, 0, _TITLE_ROWS + 1), 1):
        for mark in DELIMITERS:
            row = Row(line, split_rows(content[:_HEADER_CHARACTERS], mark, strict=False)[0].cells)
            # "summary," is one column and a comma, not one column of a tab-separated file.
            if all(name == name.strip(DELIMITERS) for name in _names(row)):
                readings.setdefault(row, mark)
    if not (header := header_row([*readings], *tests)):
        return None
    try:
        rows = split_rows(text, readings[header], header.line + 1)
    except Unreadable as fault:
        # Joined with tabs by hand, a summary may simply begin with a quotation.
        if readings[header] != "\t" or '""' in text or "end of data" in fault.message:
            raise
        rows = split_rows(text, "\t", header.line + 1, quoted=False)
    # Alone in its row, a missing value is written as "". Other empty rows only space the table.
    return records_under(header, rows, has_blanks=len(_names(header)) == 1 and '\n""\n' in text)


def records_under(
    header: Row, rows: Iterable[Row], has_blanks: bool = False
) -> list[tuple[int, dict[str, str]]]:
    names, records = _names(header), []
    if len({*names} - {""}) < len(names) - names.count(""):
        raise Unreadable("Two columns have the same name", "Keep one.", header.line)
    if not names[0] and "index" not in names:  # pandas leaves its index unnamed
        names[0] = "index"
    for line, cells in rows:
        if line > header.line and (any(map(str.strip, cells)) or (has_blanks and cells)):
            if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
                message = f"The header has {len(names)} columns, and this row has {len(cells)}"
                raise Unreadable(message, _QUOTE_IT, line)
            records.append((line, {name: cell for name, cell in zip(names, cells) if name}))
    return records


def _lines(text: str, start: int, stop: int | None = None) -> Iterator[str]:
    return (line.group() for line in islice(_LINE.finditer(text), start, stop))


def _names(row: Row) -> list[str]:
    names = [cell.strip() for cell in row.cells]
    while names and not names[-1]:
        names.pop()
    return names
