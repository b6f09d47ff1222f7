"""Which row is a table's header, and what it says of each column."""

from collections.abc import Sequence
from statistics import mode
from typing import NamedTuple

from layscore.errors import SetupError
from layscore.inputs.tables import Row
from layscore.leaderboards.cells import BYTES_REPR, CODABENCH_TASK, Labels, fold, parse_number
from layscore.leaderboards.sheets import Sheet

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


class Header(NamedTuple):
    row: Row
    width: int
    columns: dict[str, int]  # by column key
    names: tuple[int, ...]
    facts: dict[str, int]  # by key of FACT_HEADERS
    codabench: bool  # names end in "-<submission id>"

    @property
    def lists_submissions(self) -> bool:
        """Codabench's list, which has no scores, or CodaLab's complete results."""
        marker = "on_leaderboard" if self.columns else "submission"
        return "submitted" in self.facts and marker in self.facts

    def scores(self, row: Row) -> list[str]:
        return [row.cell(index) for index in self.columns.values()]

    def name(self, row: Row) -> str:
        return next(filter(None, map(row.cell, self.names)), "")


def is_label(cell: str, labels: Labels) -> bool:
    return bool(labels.key(cell)) or fold(cell) in FACT_HEADERS["submission"]


def names_entries(row: Row) -> bool:
    return any(fold(cell) in NAME_HEADERS for cell in row.cells if cell)


def is_header(row: Row, below: list[Row], labels: Labels) -> bool:
    matches = [index for index, cell in enumerate(row.cells) if cell and labels.key(cell)]
    if not matches:
        folded = set(map(fold, row.cells))
        needed = NAME_HEADERS, FACT_HEADERS["submission"], FACT_HEADERS["submitted"]
        return all(map(folded.intersection, needed))  # a list of submissions
    # A team may share its name with a column. Then its row has numbers after the name; or, where
    # the metrics are rows, more of them stand at the side.
    first = matches[0]
    side = {labels.key(cell) for other in below for cell in other.cells[: min(first, 4)] if cell}
    if len(side - {None}) > max(2, len(matches)):
        return False
    numbers = sum(bool(parse_number(cell)) for cell in row.cells[first:])
    if len(matches) > 1 or numbers:
        return numbers < len(matches)
    return names_entries(row) or any(
        parse_number(other.cell(first)) and any(other.cells[:first]) for other in below
    )


def read_header(row: Row, above: Row, below: Sequence[Row], labels: Labels, source: str) -> Header:
    """`above` fills the blanks, as a spreadsheet saves a merged cell in its first row only."""
    width = max(index + 1 for index, cell in enumerate(row.cells) if cell)
    if names_entries(above):
        width = max(width, len(above.cells))
    folded = [fold(row.cell(index) or above.cell(index)) for index in range(width)]

    def find(names: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(folded.index(name) for name in names if name in folded)

    columns = labels.keys(row.cells, f"{source}, line {row.line}")
    facts = {fact: at[0] for fact, names in FACT_HEADERS.items() if (at := find(names))}
    codabench = "username" in folded and any(map(CODABENCH_TASK.match, row.cells))
    header = Header(row, width, columns, find(NAME_HEADERS), facts, codabench)
    return header if header.names else header._replace(names=_unheaded_names(header, below))


def _unheaded_names(header: Header, rows: Sequence[Row]) -> tuple[int, ...]:
    """The first column of words, else the one before the scores."""
    taken = {*header.columns.values(), *header.facts.values()}
    worded = {
        index
        for row in rows
        if any(map(parse_number, header.scores(row)))
        for index, cell in enumerate(row.cells[: header.width])
        if cell and index not in taken and not parse_number(cell)
    }
    others = [index for fact, index in header.facts.items() if fact != "submission"]
    before = [i for i in range(min(header.columns.values())) if i not in others]
    return tuple(sorted(worded)[:1] or before[-1:])


def turn_upright(sheet: Sheet, labels: Labels) -> Sheet:
    """A table with a row for each metric and a column for each entry, the other way round."""
    margin = ((p, i, c) for p, row in enumerate(sheet.rows) for i, c in enumerate(row.cells[:4]))
    keyed = [(position, index) for position, index, cell in margin if cell and labels.key(cell)]
    scored = [(p, i) for p, i in keyed if any(map(parse_number, sheet.rows[p].cells[i:]))]
    if not scored:
        return sheet
    side = mode(index for _, index in scored)
    metrics = [sheet.rows[position] for position, index in keyed if index == side]
    labels.keys([row.cell(side) for row in metrics], sheet.source)
    above = sheet.rows[: sheet.rows.index(metrics[0])]

    def fullness(row: Row) -> tuple[int, bool]:
        names = list(filter(None, row.cells[side + 1 :]))
        return sum(not parse_number(name) for name in names), bool(names)

    if not any(any(row.cells[side + 1 :]) for row in above):
        raise SetupError(
            f"{sheet.source}, line {metrics[0].line}: the metrics are rows, and no row above them "
            "names the entries. Add one."
        )
    names = max(above, key=fullness)
    width = max(len(row.cells) for row in (names, *metrics))
    columns = [tuple(row.cell(i) for row in (names, *metrics)) for i in range(side, width)]
    rows = [Row(names.line, cells) for cells in [("Team", *columns[0][1:]), *columns[1:]]]
    titles = [" ".join(row.cells) for row in above if row.line < names.line]
    titles += filter(None, (*names.cells[: side + 1], *metrics[0].cells[:side]))
    return Sheet(sheet.source, rows, (*sheet.captions, *titles))


def refuse_column_groups(row: Row, below: Row, source: str) -> None:
    """CodaLab writes a second header row only for column groups, and then misplaces the values."""
    if not row.cells or below.cell(0) or not any(below.cells):
        return
    labels_as_bytes = all(BYTES_REPR.fullmatch(cell) for cell in below.cells if cell)
    if row.cells[0] == "submission_pk" or (row.cells[0] == "User" and labels_as_bytes):
        raise SetupError(
            f"{source}, line {below.line}: this leaderboard has column groups, and CodaLab's CSV "
            "of such a board is corrupt: values are lost or stand under the wrong header. Use "
            '"Download all submissions on leaderboard" instead.'
        )
