"""Where a sheet's tables begin and end. Only its place makes a row an entry, never its name."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import mode

from layscore.errors import SetupError
from layscore.inputs.tables import Row
from layscore.leaderboards.cells import BYTES_REPR, Labels, fold, parse_number, unwrap
from layscore.leaderboards.sheets import BLANK, Sheet
from layscore.wording import first_few, places

# Folded spellings, the preferred first.
NAME_HEADERS = (
    "team", "teamname", "teams", "system", "systemname", "participant", "username", "user",
    "owner", "name", "model", "modelname", "submission", "submissionname", "entry", "run", "method",
    "systems", "models", "methods",
)  # fmt: skip
FACT_HEADERS = {
    "submission": ("submissionid", "submissionpk"),
    "submitted": ("createdwhen", "submitted", "submittedat", "date", "timestamp"),
    "on_leaderboard": ("isonleaderboard", "onleaderboard"),
    "status": ("status",),
    "phase": ("phase",),
    "dataset": ("dataset", "corpus"),
    "unofficial": ("unofficial",),
}
_NO_SCORE = {"", "na", "nan", "inf", "none", "null", "error", "failed", "tbd", "div0", "value"}
_DRAWN_LINE = re.compile(r"[+:]*+[-=]{3}[-=+: ]*+")


class Table:
    """What a header says of each column. `find_tables` adds the rows and the dataset."""

    def __init__(self, source: str, header: Row, above: Row, below: list[Row], labels: Labels):
        self.source, self.header, self.place = source, header, f"{source}, line {header.line}"
        self.columns = labels.keys(header.cells, self.place)
        self.width = max(index + 1 for index, cell in enumerate(header.cells) if cell)
        if _names_entries(above):
            self.width = max(self.width, len(above.cells))
        # A spreadsheet saves a merged cell in its first row only.
        folded = {fold(header.cell(i) or above.cell(i)): i for i in reversed(range(self.width))}
        spellings = ((fact, s) for fact, names in FACT_HEADERS.items() for s in reversed(names))
        self.facts = {fact: folded[spelling] for fact, spelling in spellings if spelling in folded}
        self.names = [folded[n] for n in NAME_HEADERS if n in folded] or self._unheaded(below)
        # In a corner cell, or in the task's name that Codabench puts before each column's.
        corner = " ".join(header.cells[: min(self.columns.values(), default=0)])
        self.dataset = labels.title(corner) or labels.dataset(" ".join(self.scores(header)))
        self.mention: str | None = None  # the dataset that the nearest text only mentions
        self.rows: list[tuple[Row, str | None]] = []  # each with the dataset of a title among them

    def _unheaded(self, rows: list[Row]) -> list[int]:
        """The names are the first column of words, else the one before the scores."""
        facts = [index for fact, index in self.facts.items() if fact != "submission"]
        free = [i for i in range(self.width) if i not in (*self.columns.values(), *facts)]
        scored = [row for row in rows if self.is_scored(row)]
        worded = [i for i in free if any(_is_word(row.cell(i)) for row in scored)]
        return worded[:1] or [i for i in free if i < min(self.columns.values())][-1:]

    def scores(self, row: Row) -> list[str]:
        return [row.cell(index) for index in self.columns.values()]

    def name(self, row: Row) -> str:
        return next(filter(None, map(row.cell, self.names)), "")

    def is_blank(self, row: Row) -> bool:
        """A place or a row's number alone is nothing."""
        return not (self.name(row) or any(self.scores(row)) or _words(row))

    def is_scored(self, row: Row) -> bool:
        if not self.columns:  # a list of submissions
            return bool(row.cell(self.facts["submission"]) and self.name(row))
        return any(map(parse_number, self.scores(row)))


def find_tables(sheet: Sheet, labels: Labels, notes: list[str]) -> Iterator[Table]:
    rows = [row for row in sheet.rows if not _DRAWN_LINE.fullmatch("".join(row.cells))]
    _refuse_column_groups(rows, sheet.source)
    starts = [i for i, row in enumerate(rows) if _is_header(row, rows[i + 1 : i + 11], labels)]
    before = rows[: starts[0]] if starts else rows
    unread = [row for row in before if sum(bool(parse_number(c)) for c in row.cells) > 1]
    captions = list(sheet.captions)
    for start, end in pairwise([*starts, len(rows)]):
        above, below = rows[start - 1] if start else BLANK, rows[start + 1 : end]
        table = Table(sheet.source, rows[start], above, below, labels)
        if above in unread and table.name(above) and all(map(parse_number, table.scores(above))):
            fault = f"{table.name(above)!r} has scores and stands above the header"
            raise SetupError(f"{sheet.source}, line {above.line}: {fault}. Move the header up.")
        captions += filter(None, map(_words, before))
        titles = filter(None, map(labels.title, reversed(captions)))
        table.dataset = table.dataset or next(titles, None)
        table.mention = labels.dataset(captions[-1]) if captions else None
        for index, row in enumerate(below):
            if any(map(BYTES_REPR.fullmatch, table.scores(row))):
                below[index] = Row(row.line, tuple(map(unwrap, row.cells)))
        length = _length(below, table, labels, is_last=end == len(rows))
        unread += _add_rows(table, below[:length], labels)
        before, captions = below[length:], []
        unread += (row for row in before if _may_be_entry(row, table, labels))
        yield table
    if unread:
        texts = [repr((_words(row) or " ".join(row.cells).strip())[:40]) for row in unread]
        where = f"{sheet.source}, {places([row.line for row in unread])}"
        notes.append(f"{where}: not read as entries, being in no table: {first_few(texts)}.")


def _is_word(cell: str) -> bool:
    return bool(cell) and not parse_number(cell)


def _words(row: Row) -> str:
    return " ".join(filter(_is_word, row.cells))


def _names_entries(row: Row) -> bool:
    return any(fold(cell) in NAME_HEADERS for cell in row.cells if cell)


def _is_header(row: Row, below: list[Row], labels: Labels) -> bool:
    matches = [index for index, cell in enumerate(row.cells) if cell and labels.key(cell)]
    if not matches:  # a list of submissions
        needed = NAME_HEADERS, FACT_HEADERS["submission"], FACT_HEADERS["submitted"]
        return all(map(set(map(fold, row.cells)).intersection, needed))
    # A team may share its name with a column. Then its row has numbers after the name; or, where
    # the metrics are rows, more of them stand at the side.
    first = matches[0]
    side = {labels.key(cell) for other in below for cell in other.cells[: min(first, 4)] if cell}
    if len(side - {None}) > max(2, len(matches)):
        return False
    numbers = sum(bool(parse_number(cell)) for cell in row.cells[first:])
    if len(matches) > 1 or numbers:
        return numbers < len(matches)
    scored = (parse_number(other.cell(first)) and any(other.cells[:first]) for other in below)
    return _names_entries(row) or any(scored)


def _may_be_entry(row: Row, table: Table, labels: Labels) -> bool:
    is_upper_header = _names_entries(row) and any(map(fold, table.scores(row)))
    is_other = table.is_blank(row) or is_upper_header or labels.title(_words(row))
    return table.is_scored(row) or not is_other


def _length(rows: list[Row], table: Table, labels: Labels, is_last: bool) -> int:
    """To the last score, and on over the rows that touch it or hold a mark for a missing score."""
    filled = [index for index, row in enumerate(rows) if not table.is_blank(row)]
    apart = {index for above, index in pairwise([-1, *filled]) if index > above + 1}
    # It ends at the header of a table of something else, or the upper half of the next header.
    for count, index in enumerate(filled[1:], 1):
        row, over_header = rows[index], not is_last and index == filled[-1]
        words = () if table.is_scored(row) else set(map(fold, table.scores(row))) - _NO_SCORE
        signs = 2 * over_header + (index in apart) + (len(words) > 1) + _names_entries(row)
        if words and signs > 1 and (_names_entries(row) or not table.name(row)):
            del filled[count:]
            break
    count = max((n for n, index in enumerate(filled, 1) if table.is_scored(rows[index])), default=0)
    if not (count or table.names):
        return 0  # a title that lists the metrics
    # Where an empty row follows every entry, one more sets nothing apart.
    spaced = count > 1 and apart.issuperset(filled[1:count])
    for position, index in enumerate(filled[count:], count + 1):
        row, marks = rows[index], list(filter(None, table.scores(rows[index])))
        if marks and _NO_SCORE.issuperset(map(fold, marks)):
            count = position
        elif position == count + 1 and (is_last or not labels.is_heading(_words(row))):
            count += index not in apart or not count or (spaced and len(row.cells) >= table.width)
    return filled[count - 1] + 1 if count else 0


def _add_rows(table: Table, rows: list[Row], labels: Labels) -> list[Row]:
    """Returns those that have neither a name nor a score."""
    nameless, dataset = [], None
    for row in (row for row in rows if not table.is_blank(row)):
        # A table is divided by datasets from its top, or not at all.
        divides = (dataset or table.dataset or not table.rows) and row is not rows[-1]
        alone = divides and not table.is_scored(row) and _words(row) in row.cells
        if alone and labels.title(_words(row)) not in (None, dataset or table.dataset):
            dataset = labels.title(_words(row))
        elif table.is_scored(row) or table.name(row):
            table.rows.append((row, dataset))
        else:
            nameless.append(row)
    return nameless


def turn_upright(sheet: Sheet, labels: Labels) -> Sheet:
    """A table with a row for each metric and a column for each entry, the other way round."""
    keyed = [(row, i) for row in sheet.rows for i, c in enumerate(row.cells[:4]) if labels.key(c)]
    if not (sides := [i for row, i in keyed if any(map(parse_number, row.cells[i:]))]):
        return sheet
    side = mode(sides)
    metrics = [row for row, index in keyed if index == side]
    above = sheet.rows[: sheet.rows.index(metrics[0])]
    if not (named := [row for row in above if any(row.cells[side + 1 :])]):
        raise SetupError(f"{sheet.source}: the metrics are rows, and no row above names teams.")
    names = max(named, key=lambda row: sum(map(_is_word, row.cells[side + 1 :])))
    width = max(len(row.cells) for row in (names, *metrics))
    columns = [tuple(row.cell(i) for row in (names, *metrics)) for i in range(side, width)]
    rows = [Row(names.line, cells) for cells in [("Team", *columns[0][1:]), *columns[1:]]]
    titles = [" ".join(row.cells) for row in above if row.line < names.line]
    titles += filter(None, (*names.cells[: side + 1], *metrics[0].cells[:side]))
    return Sheet(sheet.source, rows, (*sheet.captions, *titles))


def _refuse_column_groups(rows: list[Row], source: str) -> None:
    """CodaLab writes a second header row only for column groups, and then misplaces the values."""
    for row, below in pairwise(rows):
        is_second = any(below.cells) and not below.cell(0)
        is_board = row.cell(0) == "User" and any(map(BYTES_REPR.fullmatch, below.cells))
        if is_second and (is_board or row.cell(0) == "submission_pk"):
            remedy = 'Use "Download all submissions on leaderboard".'
            raise SetupError(f"{source}: CodaLab's CSV of column groups is corrupt. {remedy}")
