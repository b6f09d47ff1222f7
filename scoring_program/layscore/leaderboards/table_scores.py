"""Score tables as people and platforms save them: titles, split headers, several to a sheet."""

import re
from collections import defaultdict
from dataclasses import replace

from layscore.errors import SetupError
from layscore.leaderboards.cells import Labels, fold, parse_number, with_scores
from layscore.leaderboards.entries import Entry
from layscore.leaderboards.footers import Rows, mark_footers, statistics_of
from layscore.leaderboards.headers import FACT_HEADERS, turn_upright
from layscore.leaderboards.sheets import Sheet
from layscore.leaderboards.tables import Table, find_tables
from layscore.wording import first_few

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")

Joined = dict[tuple[str, str | None], Rows]  # by handle and dataset


def table_entries(sheets: list[Sheet], source: str, labels: Labels, notes: list[str]) -> Rows:
    """The entries of one file's sheets."""
    protocol = labels.protocol
    tables = _tables(sheets, source, labels, notes)
    datasets = _datasets(tables, notes)
    read = [_entries(t, dataset, labels) for t, dataset in zip(tables, datasets, strict=True)]
    divided = [entry for entries in read for entry in entries if entry.dataset]
    complete = {entry.dataset for entry in divided} >= set(protocol.datasets)
    averaged = {entry.name for entry in divided} if complete else set()
    joined: Joined = {}
    given: dict[str, set[str]] = defaultdict(set)  # each name's columns so far
    for table, entries, above in zip(tables, read, [[], *read], strict=False):
        columns = table.header.columns.keys()
        if entries and (
            all(entry.name in averaged and not entry.dataset for entry in entries)
            or (_normalised(entries) and all(columns <= given[entry.name] for entry in entries))
            or (entries[1:] and statistics_of(entries, above, protocol))
        ):
            notes.append(
                f"{table.source}: the table at line {table.header.row.line} was not read, as it "
                f"is worked out from another ({first_few([entry.name for entry in entries], 6)})."
            )
            continue
        _join(joined, entries, table)
        for entry in entries:
            given[entry.name] |= columns
    if not joined:
        raise SetupError(f"{source} has a header and no entries. Export a board that has some.")
    by_dataset: dict[str | None, Rows] = defaultdict(list)
    for (_, dataset), same in joined.items():
        by_dataset[dataset] += same
    return [entry for rows in by_dataset.values() for entry in mark_footers(rows, protocol)]


def _tables(sheets: list[Sheet], source: str, labels: Labels, notes: list[str]) -> list[Table]:
    for reading in (sheets, (turn_upright(sheet, labels) for sheet in sheets)):
        unread: list[str] = []
        if tables := [table for sheet in reading for table in find_tables(sheet, labels, unread)]:
            notes += unread
            return tables
    rows = (" ".join(filter(None, row.cells)) for sheet in sheets for row in sheet.rows)
    first = next(filter(None, rows), "")
    raise SetupError(
        f"{source} holds no scores: "
        + (f"it begins {first[:80]!r}, and no row names" if first else "it is empty, without")
        + f" the columns of {labels.protocol.name} ({', '.join(labels.protocol.keys)}). Check "
        "--protocol. For a hidden phase, show its results and export it again."
    )


def _datasets(tables: list[Table], notes: list[str]) -> list[str | None]:
    """Prose names a table's dataset only where it tells tables of the same columns apart."""
    contrasts = defaultdict(set)
    for table in tables:
        contrasts[frozenset(table.header.columns)].add(table.title or table.mention)
    datasets: list[str | None] = []
    given: dict[str | None, set[str]] = defaultdict(set)  # each dataset's columns so far
    for above, table in zip([None, *tables], tables, strict=False):
        columns, dataset = frozenset(table.header.columns), table.title
        if not dataset and len(contrasts[columns] - {None}) > 1:
            dataset = table.mention
        if not dataset and above and above.source == table.source:
            # One title may stand over a table for each aspect.
            dataset = None if columns & given[datasets[-1]] else datasets[-1]
        if table.mention and not dataset and len(tables) == 1:
            notes.append(
                f"{table.source}: the text above the table mentions {table.mention}, and was not "
                f"taken for a title. If the scores are of {table.mention} alone, make that its "
                "title."
            )
        datasets.append(dataset)
        given[dataset] |= columns
    return datasets


def _entries(table: Table, title: str | None, labels: Labels) -> Rows:
    header, source = table.header, table.source
    if table.rows and not header.names:
        raise SetupError(
            f"{source}, line {header.row.line}: no column names the entries. Add one headed Team."
        )
    decimals = {
        key: max((n[1] for row, _ in table.rows if (n := parse_number(row.cell(i)))), default=0)
        for key, i in header.columns.items()
    }
    numbers = [row.cell(i) for row, _ in table.rows for i in header.columns.values()]
    has_points = any("." in cell for cell in numbers if parse_number(cell))
    entries = []
    for row, part in table.rows:
        place, dataset = f"{source}, line {row.line}", part or title
        if any(row.cells[header.width :]) and any(map(parse_number, row.cells)):
            raise SetupError(
                f"{place}: the row has more cells than its header, so its scores may have "
                "shifted. Put quotes around a name or a number that holds the separator."
            )
        cells = {key: row.cell(index) for key, index in header.columns.items()}
        if has_points and (unclear := list(filter(_THOUSANDS.fullmatch, cells.values()))):
            raise SetupError(
                f"{place}: the comma in {unclear[0]!r} may mark decimals or thousands, as other "
                "scores have a point. Write them all one way."
            )
        facts = {fact: row.cell(header.facts.get(fact)) for fact in FACT_HEADERS}
        name = header.name(row)
        submission = re.sub(r"^(\d+)\.0+$", r"\1", facts["submission"]) or None  # pandas
        if header.codabench:
            name, submission = split_user(name)
        if facts["dataset"] and len(labels.protocol.datasets) > 1:
            dataset = labels.dataset(facts["dataset"])
            if dataset is None:
                raise SetupError(
                    f"{place}: {facts['dataset']!r} is not a dataset of {labels.protocol.name}. "
                    f"Keep the rows for {' and '.join(labels.protocol.datasets)} only."
                )
        on_leaderboard = {"true": True, "false": False}.get(fold(facts["on_leaderboard"]))
        if on_leaderboard is None and (header.codabench or header.row.cell(0) == "submission_pk"):
            on_leaderboard = True
        entry = Entry(
            name=name or f"line {row.line}",
            source=place,
            headings=header.row.cells,
            dataset=dataset,
            unofficial=tuple(filter(None, re.split("(?:; )?UNOFFICIAL: ", facts["unofficial"]))),
            submission=submission or None,
            date=facts["submitted"],
            phase=tuple(filter(None, [facts["phase"]])),
            on_leaderboard=on_leaderboard,
            listed=header.lists_submissions,
            refused=platform_failure(facts["status"]),
            unscored=None if name else "the row has no name",
        )
        entries.append(with_scores(entry, cells, decimals))
    return entries


def split_user(cell: str) -> tuple[str, str | None]:
    """Codabench's `<user>-<submission id>`."""
    name, _, number = cell.rpartition("-")
    return (name, number) if name and number.isdecimal() else (cell, None)


def platform_failure(status: str) -> str | None:
    failed = fold(status) in ("failed", "cancelled")
    return f"its status on the platform is {status}" if failed else None


def _normalised(entries: Rows) -> bool:
    values = [value for entry in entries for value in entry.scores.values()]
    return bool(values) and min(values) == 0 and max(values) == 1


def _join(joined: Joined, entries: Rows, table: Table) -> None:
    """A later table brings further entries, or further columns of the same entries."""
    earlier = {(entry.handle, entry.dataset) for entry in entries} & joined.keys()
    for entry in entries:
        same = joined.setdefault((entry.handle, entry.dataset), [])
        if (entry.handle, entry.dataset) not in earlier:
            same.append(entry)
            continue
        first = same[0]
        if same[1:] or table.header.columns.keys() & {*first.scores, *first.faults}:
            raise SetupError(
                f"{entry.source}: {entry.name} is also in the table above ({first.source}). "
                "Keep one table, or put its dataset's name above each. Tables of different "
                "columns are joined where each names an entry once."
            )
        same[0] = replace(
            first,
            scores={**first.scores, **entry.scores},
            rounding={**first.rounding, **entry.rounding},
            faults={**first.faults, **entry.faults},
            headings=first.headings + entry.headings,
        )
