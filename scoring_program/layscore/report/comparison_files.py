"""A comparison in each format of `layscore compare`, and the files of its `--out`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from layscore.files import spreadsheet, write_files, written_with
from layscore.metrics import Column
from layscore.ranking.compared import Comparison, Scoreboard, SliceScores
from layscore.report import text_tables
from layscore.report.pages import fill_template
from layscore.report.result_page import explorer_data
from layscore.report.text_tables import Section, Table, result_caption, titled
from layscore.wording import counted

PAGE = "comparison.html"
_TESTS_SHOWN = {"table": 200, "markdown": 200, "latex": 40}


def render_comparison_text(comparison: Comparison, form: str) -> str:
    if form == "json":
        return comparison.to_json()
    if form == "csv":
        return spreadsheet(comparison.slice_records() or comparison.records())
    tables, sections = _tables(comparison, has_bold=form != "table"), comparison_remarks(comparison)
    if (count := len(comparison.differences)) <= _TESTS_SHOWN[form]:
        tables.append(_tests(comparison))
    else:
        sections.append(("Tests", [f"--format csv lists all {count:,}, with their intervals."]))
    return text_tables.LAYOUTS[form](tables, sections)


def comparison_remarks(comparison: Comparison) -> list[Section]:
    warnings = comparison.scoreboards[0].warnings
    return [
        ("Warnings", [f"{name}: {notice}" for name in warnings for notice in warnings[name]]),
        ("UNOFFICIAL, because of", comparison.unofficial),
        ("Notes", comparison.notes),
    ]


def render_comparison(comparison: Comparison) -> str:
    tables, data = _tables(comparison), explorer_data(comparison.results, comparison.columns)
    return fill_template("comparison.jinja", comparison=comparison, tables=tables, explorer=data)


def write_comparison(comparison: Comparison, out: Path, inputs: Sequence[Path]) -> None:
    forms = {"comparison.json": "json", "comparison.md": "markdown", "comparison.tex": "latex"}
    files = {name: render_comparison_text(comparison, form) for name, form in forms.items()}
    files["comparison.csv"] = spreadsheet(comparison.records())
    files["systems.csv"] = spreadsheet(comparison.score_records())
    files[PAGE] = render_comparison(comparison)
    ours = written_with(out / "comparison.json", "comparisons", "correction")
    if comparison.slices:
        files["slices.csv"] = spreadsheet(comparison.slice_records())
    write_files(out, files, inputs=inputs, stale=["slices.csv"], private=[PAGE], adopted=ours)


def _tables(comparison: Comparison, has_bold: bool = True) -> list[Table]:
    """The main one first."""
    main, *datasets = (_scores(comparison, board, has_bold) for board in comparison.scoreboards)
    slices = [_slices(comparison)] if comparison.slices else []
    return [main, *slices, *datasets, _tallies(comparison)]


def _table(
    comparison: Comparison, title: str, caption: str, labels: list[str], rows: list[list[str]]
) -> Table:
    """`labels` head the columns that come before the scores."""
    headers = [*labels, *map(text_tables.column_heading, comparison.columns)]
    warnings = comparison.scoreboards[0].warnings
    counts = {name: counted(len(found), "warning") for name, found in warnings.items() if found}
    title = titled(title, comparison.unofficial)
    return Table(title, caption.strip(), headers, rows, tuple(range(len(labels))), warnings=counts)


def _scores(comparison: Comparison, board: Scoreboard, has_bold: bool) -> Table:
    columns, rows, best = comparison.columns, [], set[tuple[int, int]]()
    for row, (name, cells) in enumerate(board.systems.items()):
        marked = [cells[c.key].marked(c, "" if has_bold else "best ") for c in columns]
        rows.append([name, *marked, f"{board.words[name]:.0f}" if name in board.words else ""])
        best |= {(row, index) for index, cell in enumerate(cells.values(), 1) if cell.best}
    caption = result_caption(comparison.results[comparison.leader], columns, not board.dataset)
    caption += f"{' The best is in bold.' if has_bold else ''} {comparison.legend()}"
    if board.reference_words:
        caption += f" Words is the mean length; the references have {board.reference_words:.0f}."
    if any((named := board.warning_names()).values()):
        caption += " [!] holds a system's warnings, and on how many summaries."
    title = f"Scores on {board.title}" if board.dataset else "Scores"
    table = _table(comparison, title, caption, ["System"], rows)
    return replace(table, headers=[*table.headers, "Words"], best=frozenset(best), warnings=named)


def _slices(comparison: Comparison) -> Table:
    def cell(part: SliceScores, column: Column) -> str:
        numbers = part.scores[column.key], *part.intervals.get(column.key, ())
        score, *ends = (f"{number:z.{column.decimals}f}" for number in numbers)
        return f"{score} ({' to '.join(ends)})" if ends else score

    columns, by = comparison.columns, comparison.by or ""
    rows = [
        [part.system, part.value, str(part.examples), *(cell(part, c) for c in columns)]
        for part in comparison.slices
    ]
    caption = result_caption(comparison.results[comparison.leader], columns, overall=False)
    caption += " With 95% bootstrap intervals. A slice pools its examples, whatever their dataset."
    return _table(comparison, f"Scores by {by}", caption, ["System", by, "n"], rows)


def _tallies(comparison: Comparison) -> Table:
    rows = [
        [name, *(f"{c.wins}/{c.ties}/{c.losses}" if c.against != name else "" for c in by.values())]
        for name, by in comparison.scoreboards[0].systems.items()
        if name != comparison.baseline
    ]
    rival = comparison.baseline or "the column's best"
    caption = f"The examples on which a system is better than {rival}, level with it, and worse."
    return _table(comparison, "Wins, ties and losses", caption, ["System"], rows)


def _tests(comparison: Comparison) -> Table:
    columns, rows = {column.key: column for column in comparison.columns}, []
    for test in comparison.differences:
        column, numbers = columns[test.column], (test.score_a, test.score_b, test.difference)
        *scores, low, high = (f"{n:z.{column.decimals}f}" for n in (*numbers, *test.interval))
        chances = (f"{p:.4f}" if p >= 5e-5 else "<0.0001" for p in (test.p, test.p_corrected))
        names = test.a, test.b, text_tables.column_heading(column)
        rows.append([*names, *scores, f"{low} to {high}", *chances, test.better or ""])
    drawn = f"Intervals are from {comparison.resamples:,} paired resamples, seed {comparison.seed}."
    caption = f"p is corrected by {comparison.correction}. {drawn}"
    table = _table(comparison, "Paired comparison", caption, [], rows)
    headers = ["A", "B", "Column", "Score A", "Score B", "A - B", "95% interval", "p"]
    return replace(table, headers=[*headers, "Corrected p", "Better"], text_columns=(0, 1, 2, 9))
