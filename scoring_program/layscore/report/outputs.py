"""The files that `layscore rank --out` and `layscore compare --out` write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from layscore.files import write_files
from layscore.ranking.outcome import Ranking
from layscore.report.pages import render_ranking
from layscore.report.ranking_text import render_ranking_text

_SUFFIXES = {"json": "json", "csv": "csv", "markdown": "md", "latex": "tex"}
_FIGURES = [
    f"{n}.{s}" for n in ("correlation", "rank-intervals", "trade-off") for s in ("svg", "pdf")
]


def write_ranking(ranking: Ranking, out: Path, sources: Sequence[Path]) -> list[str]:
    """Returns what to tell the user. An earlier ranking's figures never stay beside this one."""
    files: dict[str, str | bytes] = {
        f"ranking.{suffix}": render_ranking_text(ranking, form)
        for form, suffix in _SUFFIXES.items()
    }
    files["ranking.html"] = render_ranking(ranking)
    notes: list[str] = []
    if find_spec("matplotlib"):
        from layscore.report.figures import draw_figures

        files |= (figures := draw_figures(ranking, notes))
        notes += [f"Figures: {', '.join(figures)}"] if figures else []
    else:
        notes.append("The figures need matplotlib: pip install 'layscore[figures]'")
    _write(out, files, _FIGURES if (out / "ranking.json").exists() else [], sources)
    return [*notes, f"Report: {out / 'ranking.html'}"]


def _write(
    out: Path, files: Mapping[str, str | bytes], stale: Sequence[str], sources: Sequence[Path]
) -> None:
    write_files(out, files, inputs=sources, stale=stale)
