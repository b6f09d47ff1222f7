"""From a file to rows of cells: a workbook, delimited or aligned text, or a Markdown page."""

import html
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from layscore.inputs.limits import MEGABYTE, check_count
from layscore.inputs.tables import Row, split_rows
from layscore.inputs.text import as_setup_error
from layscore.inputs.workbooks import workbook_sheets
from layscore.leaderboards.cells import Labels, fold, parse_number
from layscore.leaderboards.entries import clean

MAX_LINES = 100_000
MAX_CELLS = 2_000_000  # empty ones too
MAX_WORKBOOK_BYTES = 10 * MEGABYTE  # unpacked; about 20,000 rows of eight scores
KEEP_LESS = "Keep only the names and the scores."
BLANK = Row(0, ())

_SAMPLE_CHARACTERS = 100_000  # where the header is looked for, to choose the separator
_PIPE = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"[ :|]*+[-=][-=+:| ]*+")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_OTHER_BLOCK = re.compile(r"[><]|```|[-*+] |\d+\. ")
_LINK = re.compile(r"(?<!\\)\[([^][]*)\]\([^()]*\)")
_STYLE = re.compile(r"</?(?:b|i|u|em|strong|ins|code)>|<sup>[^<]*</sup>|\$\\(?:up|down)arrow\$")
_EMPHASIS = re.compile(r"(?<![\w\\*`])(\*{1,3}|_{1,3}|`)([^*`]{1,200}?)(?<!\\)\1(?![\w*`])")


class Sheet(NamedTuple):
    """A sheet, or one table of a Markdown page. It may hold titles and several tables."""

    source: str
    rows: list[Row]
    captions: tuple[str, ...] = ()  # what stands over it, the nearest last


def of_rows(table: Iterable[Iterable[Any]], source: str) -> Sheet:
    return Sheet(source, [Row(n, tuple(map(clean, row))) for n, row in enumerate(table, 1)])


def of_workbook(content: bytes, source: str, labels: Labels) -> list[Sheet]:
    """Hidden sheets and rows are read too: they may hold teams."""
    with as_setup_error(source):
        book = workbook_sheets(content, MAX_WORKBOOK_BYTES, MAX_CELLS)
    return [
        Sheet(f"{source}, sheet {clean(title)}", _cleaned(rows), (labels.dataset(title) or "",))
        for title, rows in book.items()
    ]


def _cleaned(rows: list[Row]) -> list[Row]:
    return [Row(row.line, tuple(map(clean, row.cells))) for row in rows]


def of_text(text: str, source: str, labels: Labels) -> list[Sheet]:
    text = text.replace("\r", "\n")
    lines = [line.strip() for line in text.split("\n", MAX_LINES)]

    def evidence(mark: str) -> tuple[bool, bool, int]:
        """Spaces come last, since they also split the prose and the names of any other table."""
        rows = split_rows(text[:_SAMPLE_CHARACTERS], mark, strict=False)
        cells = [clean(cell) for row in rows if row.cells[1:] for cell in row.cells if cell]
        known = sum(bool(labels.key(cell)) or fold(cell) == "submissionid" for cell in cells)
        return known > 0, mark != " ", known + sum(bool(parse_number(cell)) for cell in cells)

    with as_setup_error(source, f"{KEEP_LESS} Close every quotation mark."):
        check_count(len(lines), MAX_LINES, "lines")
        check_count(sum(map(text.count, ",;\t|")), MAX_CELLS, "cells")
        if any("|" in line and _RULE.fullmatch(line) for line in lines):
            return _markdown_sheets(lines, source)
        check_count(text.count(mark := max(",\t;| ", key=evidence)), MAX_CELLS, "cells")
        return [Sheet(source, _cleaned(split_rows(text, mark)))]


def _markdown_sheets(lines: list[str], source: str) -> list[Sheet]:
    sheets = [Sheet(source, [])]
    headings: dict[int, str] = {}  # by level
    prose: list[str] = []  # since the last heading or row
    above = ""  # the line above, if it is a table's
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if _RULE.fullmatch(line) and ("--" in line or sheets[-1].rows[1:] == []):
            continue
        if heading := _HEADING.fullmatch(line if "|" not in below or "|" not in line else ""):
            level = len(heading[1])
            headings = {n: text for n, text in headings.items() if n < level} | {level: heading[2]}
            prose, above = [], ""
        elif _PIPE.search(line):
            if not above and _RULE.fullmatch(below):
                sheets.append(Sheet(source, [], tuple(map(_plain, (*headings.values(), *prose)))))
            elif not above:
                sheets[-1].rows.append(BLANK)
            cells = _PIPE.split(line if line[0] == "|" else f"|{line}")
            sheets[-1].rows.append(Row(number, tuple(map(_plain, cells))))
            prose, above = [], line
        elif not line or _OTHER_BLOCK.match(line):
            above = ""
        else:
            if above:  # to Markdown it is one more row, though not like the others if they have |
                indent = () if above[0] == "|" else ("",)
                sheets[-1].rows.append(Row(number, (*indent, _plain(line))))
            prose.append(line)
    return [sheet for sheet in sheets if sheet.rows]


def _plain(cell: str) -> str:
    """What a reader sees of a cell: without emphasis, link targets and escapes."""
    cell = _STYLE.sub("", re.sub(r"<br ?/?>", " ", _LINK.sub(r"\1", cell)))
    cell = _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", cell))
    return clean(html.unescape(re.sub(r"\\([^\w\s]|_)", r"\1", cell)))
