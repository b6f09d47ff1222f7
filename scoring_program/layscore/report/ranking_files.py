"""The files that `layscore rank --out` writes."""

import json
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from layscore.files import write_files
from layscore.ranking.arithmetic import aspect_directions
from layscore.ranking.standings import Ranking
from layscore.report import ranking_text
from layscore.report.pages import fill_template

_FORMATS = {"json": "json", "csv": "csv", "md": "markdown", "tex": "latex"}
_FIGURES = ("correlation", "rank-intervals", "trade-off")


def render_ranking(ranking: Ranking) -> str:
    """`ranking.html`: the ranking, how sure it is, the decisions behind it, and the working."""
    count = len(ranking.standings)
    step = next(step for step in (1, 5, 10, 25, 100, count) if count <= 8 * step)
    ticks, ways = sorted({1, *range(step, count + 1, step)}), aspect_directions(ranking.protocol)
    values = {"ranking": ranking, "text": ranking_text, "directions": ways, "ticks": ticks}
    return fill_template("ranking.jinja", **values)


def write_ranking(ranking: Ranking, out: Path, inputs: Sequence[Path]) -> list[str]:
    """Returns what to tell the user. An earlier ranking's figures never stay beside this one."""
    files: dict[str, str | bytes] = {"ranking.html": render_ranking(ranking)}
    for suffix, form in _FORMATS.items():
        files[f"ranking.{suffix}"] = ranking_text.render_ranking_text(ranking, form)
    notes: list[str] = []
    if find_spec("matplotlib"):
        from layscore.report.figures import draw_figures

        files |= (figures := draw_figures(ranking, notes))
        notes += [f"Figures: {', '.join(figures)}"] if figures else []
    else:
        notes.append("The figures need matplotlib: pip install 'layscore[figures]'")
    stale = [f"{figure}.{suffix}" for figure in _FIGURES for suffix in ("svg", "pdf")]
    write_files(out, files, inputs=inputs, stale=stale, adopted=_unrecorded(out))
    return [*notes, f"Report: {out / 'ranking.html'}"]


def _unrecorded(out: Path) -> list[str]:
    """What a release that kept no ledger wrote: its ranking.json, and files of the same minute."""
    with suppress(OSError, TypeError, ValueError):
        stored = json.loads((out / "ranking.json").read_bytes())
        if "podium_changes" in stored and "datasets" not in stored:
            times = {file.name: file.lstat().st_mtime for file in out.iterdir()}
            return [name for name, time in times.items() if abs(time - times["ranking.json"]) < 60]
    return []
