"""The explorer in a real browser, on model-written texts."""

import os
import shutil
from pathlib import Path

import pytest

from layscore import compare
from layscore.inputs.types import Evidence, Notice
from layscore.report.comparison_files import render_comparison
from layscore.report.result_page import render_result
from layscore.results.result import Result
from layscore.results.texts import Texts
from tests.ranking.samples import make_result

HOSTILE = '</script><img src=x onerror="window.ran=1"><!--<script>'
# The frog is one character to Python and two to JavaScript.
SUMMARY = f"🐸 Frogs lack a kinase. They never sleep. {HOSTILE}"


def found(part, passage, label, metric):
    start = SUMMARY.index(part)
    return Evidence(part, passage, 0.25, label, metric, start, start + len(part))


def system(seed):
    """Only the third eLife summary has marks and a warning."""
    warning = Notice("off_topic", "elife", "Odd.", (3,), (3,))
    result = make_result(seed, keys=["ROUGE1", "FKGL"], warnings=(warning,))
    evidence = [()] * 12
    evidence[2] = (
        found("kinase", "", "hard word", "jargon"),
        found("Frogs lack a kinase.", "Frogs have one <b>.", "contradicted", "entailment"),
        found("They never sleep.", "Sleep was not measured.", "unsupported", "entailment"),
        Evidence("A reworded claim.", "Its passage.", 0.5, "", "support"),
    )
    elife = result.datasets["elife"]
    examples = elife.examples.model_copy(update={"evidence": tuple(evidence)})
    datasets = result.datasets | {"elife": elife.model_copy(update={"examples": examples})}
    texts = {
        name: tuple(
            Texts(
                dataset=name,
                id=key,
                summary=SUMMARY if key == "elife-2" else f"Summary by {seed}.",
                references=[f"Reference {key}.", "Another."],
                fields={"topic": "frogs" if index < 4 else "bees"},
                copied=[found("a kinase. They", "Toads lack a kinase.", "", "")]
                * (key == "elife-2"),
            )
            for index, key in enumerate(dataset.examples.ids)
        )
        for name, dataset in datasets.items()
    }
    return result.model_copy(update={"datasets": datasets, "texts": texts})


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # it then cannot start its sandbox
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, chromium_sandbox=not as_root)


@pytest.fixture
def show(browser, tmp_path):
    page, errors, requests = browser.new_page(), [], []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def show(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert errors == [] and set(requests) == {(tmp_path / "page.html").as_uri()}


def listed(page):
    return page.locator("#examples tbody button").all_inner_texts()


def values(result, key):
    return {
        f"{dataset.title} {number}": value
        for dataset in result.datasets.values()
        for number, value in enumerate(dataset.examples.values[key], 1)
    }


def test_a_comparison_sorts_filters_and_opens_by_keyboard_and_fits_a_phone(show):
    results = {"base": system(1), HOSTILE: system(2)}
    page = show(render_comparison(compare(results, baseline="base", resamples=9)))
    base, other = (values(result, "FKGL") for result in results.values())
    page.get_by_role("button", name="FKGL").press("Enter")
    order = sorted(base, key=lambda example: other[example] - base[example])
    assert listed(page) == order[:10]
    page.keyboard.press("Enter")
    assert listed(page) == order[::-1][:10]
    page.locator("[aria-current] button").press("End")
    page.keyboard.press("ArrowUp")
    assert page.inner_text("#opened-title").startswith(order[1]) and len(listed(page)) == 4
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#opened-title").startswith(order[2])
    page.select_option("#rival", label="None")
    page.get_by_role("button", name="FKGL").click()
    assert listed(page) == sorted(other, key=other.get)[:10]

    page.select_option("#slice", label="Dataset: PLOS")
    page.fill("#search", "REFERENCE plos-1")
    assert sorted(listed(page)) == ["PLOS 11", "PLOS 12", "PLOS 2"]
    page.select_option("#warning", label="Warning: off topic")
    assert listed(page) == [] and page.is_hidden("#opened")
    page.fill("#search", "")
    page.select_option("#slice", label="topic: bees")
    assert listed(page) == []
    page.select_option("#slice", label="topic: frogs")
    assert listed(page) == ["eLife 3"]

    page.check("#everyone")
    assert page.locator("#texts h4").all_inner_texts() == [
        HOSTILE,
        "base",
        "Reference 1",
        "Reference 2",
    ]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_marks_lie_on_their_words_and_open_their_passages(show):
    page = show(render_result(system(1), name="run"))
    page.select_option("#warning", label="Mark: Contradicted")

    def marked(kind):
        return "".join(page.locator(f"#texts mark.{kind}").all_text_contents())

    assert (marked("hard"), marked("copied")) == ("kinase", "a kinase. They")
    assert (marked("contradicted"), marked("other")) == (
        "Frogs lack a kinase.",
        "A reworded claim.",
    )
    shown = page.inner_text("#texts")
    assert "Frogs have one <b>." in shown and HOSTILE in shown and "not measured" not in shown
    page.get_by_role("button", name="Unsupported (entailment 0.25)").press("Enter")
    assert "Sleep was not measured." in page.inner_text("#texts")
    page.locator("#kinds").get_by_label("Copied").uncheck()
    assert marked("copied") == ""


def test_results_of_an_earlier_release_open_with_or_without_their_texts(show):
    stored = Path(__file__).parent.parent / "stored/format-2/several"
    short = Result.load(stored / "short")
    page = show(render_result(short))
    assert short.texts["plos"][0].summary in page.inner_text("#texts")
    bare = Result.from_json((stored / "long/result.json").read_bytes())
    page = show(render_comparison(compare({"short": short, "bare": bare}, resamples=9)))
    assert len(listed(page)) == 4 and "without its texts" in page.inner_text("#texts")
