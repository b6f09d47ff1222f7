import re

from layscore.inputs.types import Example, Notice
from layscore.metrics import Evidence
from layscore.report.result_page import render_result
from tests.ranking.samples import make_result

DATASETS = ("plos", "elife")
SUMMARIES = {name: [f"<b>{name} summary {i}.</b>" for i in range(12)] for name in DATASETS}
EXAMPLES = {
    name: [Example(id=f"{name}-{i}", reference=f"{name} reference {i}.") for i in range(12)]
    for name in DATASETS
}


def test_the_public_page_has_aggregates_and_nothing_per_example():
    result = make_result(warnings=(Notice("x", "plos", "<script>odd</script>"),))
    page = render_result(result)
    assert page == render_result(result.aggregates_only())
    for owner in (result, *result.datasets.values()):
        low, high = owner.intervals["FKGL"]
        assert f"{owner.scores['FKGL']:.2f}<small>{low:.2f} to {high:.2f}" in page
    assert "lower is better" in page and "&lt;script&gt;odd" in page and "feed" in page
    assert not re.search(r"<script|<link|<svg|src=|href=|url\(|UNOFFICIAL|plos-\d", page)


def test_an_unofficial_result_says_why():
    page = render_result(make_result(unofficial=("only the first 12 examples",)))
    assert "<strong>UNOFFICIAL" in page and "only the first 12 examples" in page


def test_the_local_page_shows_the_weakest_by_each_columns_direction():
    result = make_result(keys=["FKGL"])
    grades = result.datasets["plos"].examples.values["FKGL"]
    hardest, easiest = grades.index(max(grades)), grades.index(min(grades))
    page = render_result(result, summaries=SUMMARIES, examples=EXAMPLES)
    assert f"&lt;b&gt;plos summary {hardest}." in page and f"plos reference {hardest}." in page
    assert f"plos summary {easiest}." not in page
    assert page.count("<svg") == 2


def test_evidence_is_shown_for_the_least_supported_sentences():
    sentences = [Evidence(f"Claim {i}.", f"Passage <{i}>.", -i) for i in range(5)]
    page = render_result(
        make_result(count=2), evidence={"plos": [sentences, []], "elife": [[], []]}
    )
    assert page.index("Claim 4.") < page.index("Passage &lt;4&gt;.") < page.index("Claim 3.")
    assert "Claim 0." not in page


def test_contradicted_claims_stand_apart_from_unsupported_ones_and_from_hard_words():
    items = [
        Evidence("Sound.", "P.", 0.9, "supported"),
        Evidence("Background.", "P.", 0.01, "unsupported"),
        *(Evidence(f"Wrong {i}.", "P.", 0.1, "contradicted") for i in range(4)),
        *(Evidence(word, "", 0, "hard word") for word in ("kinase", "axon")),
    ]
    page = render_result(make_result(count=1), evidence={"plos": [items]})
    order = ["Contradicted", "Wrong 3.", "Unsupported", "Background.", "Hardest", "kinase, axon"]
    assert sorted(order, key=page.index) == order
    assert "1 supported, 1 unsupported, 4 contradicted" in page
    assert "Sound." not in page and "Least supported" not in page


def test_the_page_names_its_system_and_puts_the_scores_first():
    page = render_result(make_result(warnings=(Notice("x", "", "Run `pack`."),)), name="<a>")
    assert "Scores of <bdi>&lt;a&gt;" in page
    assert page.index("</table>") < page.index("Run <code>pack</code>.")


def test_one_example_is_enough():
    page = render_result(make_result(count=1), summaries=SUMMARIES)
    assert "plos summary 0." in page and "nan" not in page
