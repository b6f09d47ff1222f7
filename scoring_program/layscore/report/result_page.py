"""`detailed_results.html`: one submission's scores and, off the platform, its examples."""

from layscore.report.explorer import explorer_data
from layscore.report.pages import fill_template
from layscore.report.text_tables import result_caption
from layscore.results.result import Result


def render_result(result: Result, *, name: str = "") -> str:
    """Without texts the page has aggregates only and no script, and so may be public."""
    result = result if result.texts else result.aggregates_only()
    return fill_template(
        "result.jinja",
        result=result,
        system=name,
        caption=result_caption(result, result.columns),
        explorer=result.texts and explorer_data({name: result}, result.columns),
    )
