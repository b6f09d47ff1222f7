"""The files that `layscore compare --out` writes."""

import json
from collections.abc import Sequence
from pathlib import Path

from layscore.files import write_files
from layscore.ranking.compared import Comparison
from layscore.report import comparison_text
from layscore.report.explorer import explorer_data
from layscore.report.pages import fill_template
from layscore.report.text_tables import spreadsheet

PAGE = "comparison.html"
_SUFFIXES = {"json": "json", "csv": "csv", "markdown": "md", "latex": "tex"}


def render_comparison(comparison: Comparison) -> str:
    first, *others = (result.signature for result in comparison.results.values())
    return fill_template(
        "comparison.jinja",
        comparison=comparison,
        text=comparison_text,
        explorer=explorer_data(comparison.results, comparison.columns),
        signature=first if all(other == first for other in others) else None,
    )


def write_comparison(comparison: Comparison, out: Path, sources: Sequence[Path]) -> list[str]:
    """Returns what to tell the user."""
    files = {
        f"comparison.{suffix}": comparison_text.render_comparison_text(comparison, form)
        for form, suffix in _SUFFIXES.items()
    }
    files["systems.csv"] = spreadsheet(comparison.score_records())
    files[PAGE] = render_comparison(comparison)
    write_files(out, files, inputs=sources, private=[PAGE], adopted=_written_before_ledger(out))
    return [f"Report: {out / PAGE} (it quotes the references)"]


def _written_before_ledger(out: Path) -> list[str]:
    """They came together, so one that was saved later than the others holds a user's edit."""
    try:
        data = json.loads((out / "comparison.json").read_bytes())
        if not (data["format"] == 1 and "comparisons" in data):
            return []
        names = [*(f"comparison.{suffix}" for suffix in _SUFFIXES.values()), PAGE, "systems.csv"]
        times = {name: (out / name).stat().st_mtime for name in names if (out / name).exists()}
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return [name for name, time in times.items() if abs(time - times["comparison.json"]) < 60]
