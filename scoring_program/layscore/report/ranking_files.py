"""The files that `layscore rank --out` writes."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from layscore.files import write_files, written_with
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
    earlier = written_with(out / "ranking.json", "podium_changes", "datasets")
    write_files(out, files, inputs=inputs, stale=stale, adopted=earlier)
    return [*notes, f"Report: {out / 'ranking.html'}"]
