"""`ranking.html`: the ranking, how sure it is, the decisions behind it, and all the working."""

from __future__ import annotations

from layscore.ranking.outcome import Ranking
from layscore.report import ranking_text
from layscore.report.pages import render_page


def render_ranking(ranking: Ranking) -> str:
    count = len(ranking.standings)
    step = next(step for step in (1, 5, 10, 25, 100, count) if count <= 8 * step)
    return render_page(
        "ranking.jinja",
        ranking=ranking,
        text=ranking_text,
        ticks=sorted({1, *range(step, count + 1, step)}),
    )
