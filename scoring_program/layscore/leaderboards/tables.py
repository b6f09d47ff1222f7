"""Where a sheet's tables begin and end, which rows are entries, and which dataset they are of.

Only its place decides whether a row is an entry. What it is called never does.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from layscore.errors import SetupError
from layscore.inputs.tables import Row
from layscore.leaderboards import headers
from layscore.leaderboards.cells import BYTES_REPR, Labels, fold, parse_number, unwrap
from layscore.leaderboards.headers import Header, is_header, names_entries
from layscore.leaderboards.sheets import BLANK, Sheet
from layscore.wording import first_few, places

_NO_SCORE = {"", "na", "nan", "inf", "none", "null", "error", "failed", "tbd", "div0", "value"}
_RULE = re.compile(r"[-=+:]*(?:---|===)[-=+: ]*")  # a line that is drawn, as under a header


class Table(NamedTuple):
    source: str
    header: Header
    rows: list[tuple[Row, str | None]]  # each with the dataset of a title row inside the table
    title: str | None  # the dataset that a title names
    mention: str | None  # the dataset that the nearest text only mentions


def find_tables(sheet: Sheet, labels: Labels, notes: list[str]) -> list[Table]:
    rows = [row for row in sheet.rows if not _is_rule(row)]
    for pair in pairwise(rows):
        headers.refuse_column_groups(*pair, sheet.source)
    starts = [i for i, row in enumerate(rows) if is_header(row, rows[i + 1 : i + 11], labels)]
    before = rows[: starts[0]] if starts else rows
    unread = [row for row in before if sum(bool(parse_number(c)) for c in row.cells) > 1]
    captions = list(sheet.captions)
    tables: list[Table] = []
    for start, end in pairwise([*starts, len(rows)]):
        above, below = rows[start - 1] if start else BLANK, rows[start + 1 : end]
        header = headers.read_header(rows[start], above, below, labels, sheet.source)
        if not tables:
            _refuse_scores_above(above, header, sheet.source)
        captions += [text for row in before if (text := _text(row))]
        title = _header_dataset(header, labels) or next(
            filter(None, map(labels.title, reversed(captions))), None
        )
        mention = labels.dataset(captions[-1]) if captions else None
        below = [_unwrapped(row, header) for row in below]
        length = _table_length(below, header, labels, is_last=end == len(rows))
        entries, passed = _entry_rows(below[:length], header, title, labels)
        tables.append(Table(sheet.source, header, entries, title, mention))
        before, captions = below[length:], []
        unread += passed + [row for row in before if _may_be_entry(row, header, labels)]
    if unread:
        texts = [repr((_text(row) or " ".join(row.cells).strip())[:40]) for row in unread]
        notes.append(
            f"{sheet.source}, {places([row.line for row in unread])}: not read as entries, since "
            f"they are in no table of {labels.protocol.name}'s columns: {first_few(texts)}."
        )
    return tables


def _is_rule(row: Row) -> bool:
    drawn = list(filter(None, row.cells))
    return bool(drawn) and all(len(cell) < 500 and _RULE.fullmatch(cell) for cell in drawn)


def _text(row: Row) -> str:
    return " ".join(cell for cell in row.cells if cell and not parse_number(cell))


def _unwrapped(row: Row, header: Header) -> Row:
    as_bytes = any(map(BYTES_REPR.fullmatch, header.scores(row)))
    return Row(row.line, tuple(map(unwrap, row.cells))) if as_bytes else row


def _is_blank(row: Row, header: Header) -> bool:
    """A place or a row's number alone is nothing."""
    return not (header.name(row) or any(header.scores(row)) or _text(row))


def _is_scored(row: Row, header: Header) -> bool:
    if not header.columns:  # a list of submissions
        return bool(row.cell(header.facts["submission"]) and header.name(row))
    return any(map(parse_number, header.scores(row)))


def _may_be_entry(row: Row, header: Header, labels: Labels) -> bool:
    is_upper_header = names_entries(row) and any(map(fold, header.scores(row)))
    is_title = labels.title(_text(row))
    return _is_scored(row, header) or not (_is_blank(row, header) or is_upper_header or is_title)


def _refuse_scores_above(above: Row, header: Header, source: str) -> None:
    if header.columns and header.name(above) and all(map(parse_number, header.scores(above))):
        raise SetupError(
            f"{source}, line {above.line}: {header.name(above)!r} has scores and stands above the "
            "header, as after sorting. Move the header to the top, or remove the row."
        )


def _header_dataset(header: Header, labels: Labels) -> str | None:
    """As in a corner cell, or in the task's name that Codabench puts before each column's."""
    corner = header.row.cells[: min(header.columns.values(), default=0)]
    return labels.title(" ".join(corner)) or labels.dataset(" ".join(header.scores(header.row)))


def _table_length(rows: list[Row], header: Header, labels: Labels, is_last: bool) -> int:
    """To the last score, and on over the rows that touch it or hold a mark for a missing score."""
    filled = [index for index, row in enumerate(rows) if not _is_blank(row, header)]
    apart = {index for above, index in pairwise([-1, *filled]) if index > above + 1}
    for count, index in enumerate(filled[1:], 1):
        over_header = not is_last and index == filled[-1]
        if _heads_other_table(rows[index], header, index in apart, over_header):
            filled = filled[:count]
            break
    scored = [count for count, index in enumerate(filled, 1) if _is_scored(rows[index], header)]
    if not (scored or header.names):
        return 0  # a title that lists the metrics
    count = scored[-1] if scored else 0
    # Where an empty row follows every entry, one more sets nothing apart.
    spaced = count > 1 and apart.issuperset(filled[1:count])
    for position, index in enumerate(filled[count:], count + 1):
        row = rows[index]
        marks = list(filter(None, header.scores(row)))
        if marks and _NO_SCORE.issuperset(map(fold, marks)):
            count = position
        elif position == count + 1 and (is_last or not labels.is_heading(_text(row))):
            touches = index not in apart or not count or (spaced and len(row.cells) >= header.width)
            count += touches
    return filled[count - 1] + 1 if count else 0


def _heads_other_table(row: Row, header: Header, is_apart: bool, over_header: bool) -> bool:
    """The header of a table of something else, or the upper half of the next header."""
    words = set(map(fold, header.scores(row))) - _NO_SCORE
    if not words or _is_scored(row, header):
        return False
    if names_entries(row):
        return is_apart or over_header or len(words) > 1
    return not header.name(row) and (over_header or (is_apart and len(words) > 1))


def _entry_rows(
    rows: list[Row], header: Header, title: str | None, labels: Labels
) -> tuple[list[tuple[Row, str | None]], list[Row]]:
    """The entries, each with its dataset; and the rows that have neither a name nor a score."""
    entries: list[tuple[Row, str | None]] = []
    nameless = []
    dataset = None
    rows = [row for row in rows if not _is_blank(row, header)]
    for row in rows:
        if not _is_scored(row, header):
            # A table is divided by datasets from its top, or not at all.
            divides = (dataset or title or not entries) and row is not rows[-1]
            named = labels.title(_text(row)) if divides and _text(row) in row.cells else None
            if named and named != (dataset or title):
                dataset = named
                continue
            if not header.name(row):
                nameless.append(row)
                continue
        entries.append((row, dataset))
    return entries, nameless
