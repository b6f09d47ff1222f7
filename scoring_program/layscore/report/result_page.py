"""`detailed_results.html`, and the data of its explorer, which a comparison's page has too."""

from collections.abc import Mapping, Sequence
from typing import Any

from layscore.inputs.types import Evidence, Notice
from layscore.metrics import Column
from layscore.ranking.compared import warning_name
from layscore.ranking.slices import every_slice
from layscore.report.pages import fill_template
from layscore.report.text_tables import result_caption
from layscore.results.result import Result

MOST_SUMMARIES = 20_000  # in one page, which then has 35 to 70 MB


def render_result(result: Result, *, name: str = "") -> str:
    """Without texts the page has aggregates only and no script, and so may be public."""
    result = result if result.texts else result.aggregates_only()
    data = result.texts and explorer_data({name: result}, result.columns)
    caption = result_caption(result, result.columns)
    return fill_template("result.jinja", result=result, system=name, caption=caption, explorer=data)


def explorer_data(runs: Mapping[str, Result], columns: Sequence[Column]) -> dict[str, Any]:
    """Every list runs over the examples of all datasets. Of too many runs, the first are given."""
    first = next(iter(runs.values()))
    ids = {name: d.examples.ids for name, d in first.datasets.items() if d.examples}
    rows = [(name, index) for name in ids for index in range(len(ids[name]))]
    numbers = {(name, index + 1): row for row, (name, index) in enumerate(rows)}
    passages: dict[str, int] = {}  # each once, though many systems and marks may cite it

    def mark(found: Evidence, kind: str) -> list[object]:
        place = found.sentence if found.start is None else [found.start, found.end]
        passage = passages.setdefault(found.passage, len(passages))
        return [kind, found.metric, round(found.value, 2), place, passage]

    def warning(notice: Notice) -> dict[str, object]:
        found = (numbers.get((notice.dataset, position)) for position in notice.positions)
        return {"name": warning_name(notice), "rows": [row for row in found if row is not None]}

    def system(name: str, result: Result) -> dict[str, object]:
        texts = result.texts
        scored = {key: d.examples for key, d in result.datasets.items() if d.examples}
        return {
            "name": name,
            "values": [[scored[d].values[c.key][i] for c in columns] for d, i in rows],
            "warnings": [warning(notice) for notice in result.warnings],
            "summaries": texts and [texts[d][i].summary for d, i in rows],
            "marks": texts
            and [
                [mark(found, "copied") for found in texts[d][i].copied or ()]
                + [mark(found, found.label) for found in (scored[d].evidence or {i: ()})[i]]
                for d, i in rows
            ],
        }

    shown = list(runs)[: max(MOST_SUMMARIES // len(rows), 2)]
    every = ([texts[d][i] for d, i in rows] for name in shown if (texts := runs[name].texts))
    known = max(every, key=lambda lines: len(lines[0].fields), default=[])
    return {
        "columns": [c.model_dump(include={"title", "direction", "decimals"}) for c in columns],
        "examples": [[first.datasets[d].title, i + 1, ids[d][i]] for d, i in rows],
        "references": [texts.references for texts in known] or None,
        "slices": [[field, [*found.items()]] for field, found in every_slice(known).items()],
        "systems": [system(name, runs[name]) for name in shown],
        "passages": list(passages),
    }
