"""The tables of `layscore ratings report`."""

import json
from collections.abc import Mapping
from typing import Any

from layscore.report.text_tables import ARROWS, LAYOUTS, Table

Report = Mapping[str, Any]

LEVELS = {"summary": "All summaries", "example": "Within examples", "system": "Systems"}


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
            for title, found in by_column(report, criterion).items()
        ]
        headers = ["Metric", *LEVELS.values()]
        tables.append(Table(f"Metrics against {criterion}", caption, headers, rows, (0,)))
    return LAYOUTS[form](tables, [])


def by_column(report: Report, criterion: str) -> dict[str, list[Report]]:
    rows = [row for row in report["correlations"] if row["criterion"] == criterion]
    return {
        f"{c['title']} {ARROWS[c['direction']]}": [r for r in rows if r["column"] == c["key"]]
        for c in report["columns"]
    }


def _cell(row: Report, name: str) -> str:
    ends = row.get(f"{name}_interval")
    value = "none" if row[name] is None else f"{row[name]:z.2f}"
    return value + (" ({:z.2f} to {:z.2f})".format(*ends) if ends else "") + f" n={row['n']}"
