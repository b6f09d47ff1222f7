"""The tables and the figure of `layscore ratings report`."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from layscore.ratings.reading import REPORT
from layscore.report.text_tables import ARROWS, LAYOUTS, Table
from layscore.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Report = Mapping[str, Any]

_LEVELS = {"summary": "All summaries", "example": "Within examples", "system": "Systems"}


def render_ratings(report: Report, form: str) -> str:
    if form == "json":
        return json.dumps(report, indent=1, allow_nan=False) + "\n"
    criteria = [row["criterion"] for row in report["agreement"]]
    means: dict[str, list[str]] = {}
    for row in report["systems"]:
        means.setdefault(row["system"], [row["system"]]).append(_cell(row, "mean"))
    caption = "Over each system's rated summaries, with 95% intervals and their number."
    tables = [Table("Mean ratings", caption, ["System", *criteria], [*means.values()], (0,))]
    alphas = [[r["criterion"], _cell(r, "alpha")] for r in report["agreement"]]
    caption = "Krippendorff's alpha (interval), over the summaries with two raters or more."
    tables.append(Table("Agreement of raters", caption, ["Criterion", "Alpha"], alphas, (0,)))
    caption = "Spearman, with 95% intervals. Where lower is better (↓), agreement is negative."
    for criterion in criteria:
        rows = [
            [title, *(_cell(row, "spearman") for row in found)]
            for title, found in _by_column(report, criterion).items()
        ]
        headers = ["Metric", *_LEVELS.values()]
        tables.append(Table(f"Metrics against {criterion}", caption, headers, rows, (0,)))
    return LAYOUTS[form](tables, [])


def _by_column(report: Report, criterion: str) -> dict[str, list[Report]]:
    rows = [row for row in report["correlations"] if row["criterion"] == criterion]
    return {
        f"{c['title']} {ARROWS[c['direction']]}": [r for r in rows if r["column"] == c["key"]]
        for c in report["columns"]
    }


def _cell(row: Report, name: str) -> str:
    ends = row.get(f"{name}_interval")
    value = "none" if row[name] is None else f"{row[name]:z.2f}"
    return value + (" ({:z.2f} to {:z.2f})".format(*ends) if ends else "") + f" n={row['n']}"


def ratings_figures(report: Report) -> Iterator[tuple[str, "Figure"]]:
    """A row of panels for each criterion, and a panel for each level."""
    from matplotlib.figure import Figure

    criteria = [row["criterion"] for row in report["agreement"]]
    figure = Figure((6.5, 0.6 + len(criteria) * (0.3 + 0.17 * len(report["columns"]))))
    panels = figure.subplots(len(criteria), len(_LEVELS), sharex="col", sharey=True, squeeze=False)
    for criterion, across in zip(criteria, panels, strict=True):
        columns = _by_column(report, criterion)
        for level, axes in enumerate(across):
            axes.axvline(0, color="0.75", linewidth=0.8)
            for place, row in enumerate(rows[level] for rows in columns.values()):
                if ends := row["spearman_interval"]:
                    axes.hlines(place, *ends, alpha=0.4, linewidth=3)
                axes.plot([row["spearman"]], [place], "C0o", markersize=3)
        across[0].set_yticks(range(len(columns)), list(map(printable, columns)))
        across[0].set(ylim=(len(columns) - 0.4, -0.6), ylabel=printable(criterion, 20))
    for axes, title in zip(panels[0], _LEVELS.values(), strict=True):
        axes.set_title(title)
    figure.supxlabel("Spearman with the ratings, and its 95% interval (↓: agreement is negative)")
    yield REPORT, figure
