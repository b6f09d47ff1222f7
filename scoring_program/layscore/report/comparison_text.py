"""A comparison as text, in each of the formats of `layscore compare`."""

from layscore.ranking.compared import Comparison, Scoreboard
from layscore.report.text_tables import (
    ARROWS,
    LAYOUTS,
    Section,
    Table,
    result_caption,
    spreadsheet,
    titled,
)
from layscore.wording import counted

_TESTS_SHOWN = {"table": 200, "markdown": 200, "latex": 40}


def render_comparison_text(comparison: Comparison, form: str) -> str:
    if form == "json":
        return comparison.to_json()
    if form == "csv":
        return spreadsheet(comparison.records())
    tables = [
        scoreboard_table(comparison, board, "best " if form == "table" else "")
        for board in comparison.scoreboards
    ]
    tables.append(tally_table(comparison))
    sections = comparison_remarks(comparison)
    if (count := len(comparison.differences)) <= _TESTS_SHOWN[form]:
        tables.append(tests_table(comparison))
    else:
        sections.append(("Tests", [f"--format csv lists all {count:,}, with their intervals."]))
    return LAYOUTS[form](tables, sections)


def _headers(comparison: Comparison) -> list[str]:
    return ["System", *(f"{c.title} {ARROWS[c.direction]}" for c in comparison.columns)]


def _counts(comparison: Comparison) -> dict[str, str]:
    """In place of the warnings' names, where a table has no room for them."""
    warnings = comparison.scoreboards[0].warnings
    return {name: counted(len(notices), "warning") for name, notices in warnings.items() if notices}


def scoreboard_table(comparison: Comparison, board: Scoreboard, best_mark: str = "") -> Table:
    """`best_mark` stands for bold where there is none."""
    columns, headers = comparison.columns, _headers(comparison)
    leader = comparison.results[comparison.leader]
    rows = [
        [name, *(scores[column.key].marked(column, best_mark) for column in columns)]
        for name, scores in board.systems.items()
    ]
    best = frozenset(
        (row, index)
        for row, scores in enumerate(board.systems.values())
        for index, cell in enumerate(scores.values(), 1)
        if cell.best
    )
    bold = "" if best_mark else "The best is in bold. "
    caption = f"{result_caption(leader, columns, not board.dataset)} {bold}{comparison.legend()}"
    if board.words:
        headers.append("Words")
        for row in rows:
            row.append(f"{board.words[row[0]]:.0f}" if row[0] in board.words else "")
        theirs = board.reference_words and f"; the references have {board.reference_words:.0f}"
        caption += f" Words is the mean length{theirs or ''}."
    if any((warnings := board.warning_names()).values()):
        caption += " [!] holds a system's warnings, and on how many summaries."
    title = titled(f"Scores on {board.title}" if board.dataset else "Scores", comparison.unofficial)
    return Table(title, caption.strip(), headers, rows, (0,), best, warnings)


def tally_table(comparison: Comparison) -> Table:
    rows = [
        [
            name,
            *("" if c.against == name else f"{c.wins}/{c.ties}/{c.losses}" for c in cells.values()),
        ]
        for name, cells in comparison.scoreboards[0].systems.items()
        if name != comparison.baseline
    ]
    rival = comparison.baseline or "the column's best"
    caption = f"The examples on which a system is better than {rival}, level with it, and worse."
    title = titled("Wins, ties and losses", comparison.unofficial)
    return Table(title, caption, _headers(comparison), rows, (0,), warnings=_counts(comparison))


def tests_table(comparison: Comparison) -> Table:
    columns = {column.key: column for column in comparison.columns}
    rows = []
    for test in comparison.differences:
        column = columns[test.column]
        a, b, difference, low, high = (
            f"{value:z.{column.decimals}f}"
            for value in (test.score_a, test.score_b, test.difference, *test.interval)
        )
        title = f"{column.title} {ARROWS[column.direction]}"
        p = (f"{p:.4f}" if p >= 5e-5 else "<0.0001" for p in (test.p, test.p_corrected))
        interval = f"{low} to {high}"
        rows.append([test.a, test.b, title, a, b, difference, interval, *p, test.better or ""])
    caption = (
        f"{comparison.method} Intervals are from "
        f"{comparison.resamples:,} paired resamples, seed {comparison.seed}."
    )
    headers = ["A", "B", "Column", "Score A", "Score B", "A - B", "95% interval", "p"]
    title = titled("Paired comparison", comparison.unofficial)
    return Table(
        title,
        caption,
        [*headers, "Corrected p", "Better"],
        rows,
        (0, 1, 2, 9),
        warnings=_counts(comparison),
    )


def comparison_remarks(comparison: Comparison) -> list[Section]:
    warnings = comparison.scoreboards[0].warnings
    return [
        ("Warnings", [f"{name}: {notice}" for name in warnings for notice in warnings[name]]),
        ("UNOFFICIAL, because of", comparison.unofficial),
        ("Notes", comparison.notes),
    ]
