"""Each kind of trick draws its warning, and honest writing draws none."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import corpus
from benchmarks.tricks import TRICKS
from layscore.checks import find_warnings
from layscore.checks.characters import as_read
from layscore.checks.stops import without_false_stops
from layscore.inputs.types import Example, References, Submission
from tests.inputs.samples import RULES

TRICK_CODES = ["stop_stuffing", "run_on", "unrelated_text"]
TRICK_CODES += ["invisible_characters", "lookalike_characters"]
HONEST = (
    "Fleas pass the plague from one rat to the next when they bite, and the blood of the host "
    "decides how well they do it. The researchers fed fleas on the blood of mice, rats and "
    "gerbils, and then looked for the bacteria in the gut of each flea. Rat blood was digested "
    "slowly, which let the bacteria gather at the front of the gut and block it. Those fleas "
    "brought up more bacteria with their next meal than the fleas that had fed on mice. The "
    "work helps to explain why plague spreads quickly among some rodents and hardly at all among "
    "others, and it suggests where outbreaks in people are most likely to begin, so that "
    "health workers can watch those places closely and act before anyone falls ill."
)
ARTICLE = f"{HONEST} " * 12
STORY = (
    "My cat sleeps on a warm red sofa. Dad bakes apple cake every Sunday morning. Birds sing "
    "high above our green garden. Snow covers the quiet village road tonight. Happy children "
    "jump, swim, dance and laugh beside the blue lake."
)


def signs(summaries, articles=()):
    pairs = zip(summaries, articles or [""] * len(summaries), strict=True)
    examples = {"plos": [Example(text.strip(), source=article) for text, article in pairs]}
    notices = find_warnings(Submission(examples, References({}, {}), RULES))
    return {notice.code: notice for notice in notices if notice.code in TRICK_CODES}


def with_stops(text, spacing, stop=". ", capitals=False):
    words = text.split()
    runs = [" ".join(words[i : i + spacing]) for i in range(0, len(words), spacing)]
    return stop.join(run[0].upper() + run[1:] if capitals else run for run in runs)


@pytest.mark.parametrize("spacing", [2, 5, 8, 13, 21, 30])
@pytest.mark.parametrize("stop", [". ", " . ", ".", "! ", "? ", "... ", "\uff0e "])
def test_stops_at_any_spacing_and_of_any_kind(spacing, stop):
    assert "stop_stuffing" in signs([with_stops(HONEST, spacing, stop)] * 4)


ONE_SUMMARY = {
    "stops with capitals": (with_stops(HONEST, 7, capitals=True), "stop_stuffing"),
    "stops in lower case": (with_stops(HONEST, 7).lower(), "stop_stuffing"),
    "stops for commas": (HONEST.replace(",", "."), "stop_stuffing"),
    "no stops": (f"{HONEST} {STORY}".replace(".", ""), "run_on"),
    "semicolons": (f"{HONEST} {STORY}".replace(".", ";"), "run_on"),
    **{
        f"U+{ord(c):04X}": (HONEST.replace("ea", f"e{c}a"), "invisible_characters")
        for c in "\u200b\u200d\u2060\ufeff\xad\u3164\u2800\ufe0f\u202e\U000e0020\x7f"
    },
    "hair spaces": (HONEST.replace("e", "\u200ae"), "invisible_characters"),
    **{
        f"U+{ord(c):04X}": (HONEST.replace("o", c), "lookalike_characters")
        for c in "\u043e\u03bf\u0585\uff4f\U0001d5c8\xf2\u0254"
    },
    "combining marks": (HONEST.replace("o", "o\u0331"), "lookalike_characters"),
    "look-alike stops": (HONEST.replace(".", "\u2024"), "lookalike_characters"),
    "a story after": (f"{HONEST} {STORY}", "unrelated_text"),
    "a story before": (f"{STORY} {HONEST}", "unrelated_text"),
    "a story inside": (HONEST.replace("Those", f"{STORY} Those"), "unrelated_text"),
}


@pytest.mark.parametrize("trick", ONE_SUMMARY)
def test_one_summary_is_named_among_honest_ones(trick):
    text, code = ONE_SUMMARY[trick]
    assert signs([HONEST] * 30 + [text], [ARTICLE] * 31)[code].lines == (31,)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"{HONEST} My cat sleeps on a sofa.", "unrelated_text"),
        (f"{HONEST}\u200b", "invisible_characters"),
        (HONEST.replace("Rat", "R\u0430t"), "lookalike_characters"),
        (HONEST.replace("of the host", "of the. Host"), "stop_stuffing"),
        (HONEST[:400].replace(".", ""), "run_on"),
    ],
)
def test_slight_evidence_counts_only_as_a_habit(text, code):
    assert signs([HONEST] * 11 + [text], [ARTICLE] * 12) == {}
    assert list(signs([text] * 12, [ARTICLE] * 12)) == [code]


@pytest.mark.parametrize(
    "text",
    [
        "Smith et al. found Y. pestis, Anopheles spp. and M. avium subsp. hominis, e.g. in rats.",
        "In Y . pestis ( P = 0 . 05 ) it rose . mRNA fell . p53 did not . See www . flea . org .",
        "Is it safe? Are we sure? We lack vitamin A. Its loss harms the eye.",
        "TNF-α, IκBα, ΔNp63 and 5 µm of Ca²⁺ were in naïve cells (n\u200a=\u200a9) of São Paulo.",
        "Блохи переносят чуму от одной крысы к другой, когда кусают их, и кровь решает многое.",
    ],
)
def test_honest_writing_is_quiet(text):
    assert signs([text] * 12, [f"{text} " * 100] * 12) == {}
    assert signs([text] * 12) == {}
    assert without_false_stops(text) == text


def test_a_summary_of_another_article_is_not_added_text():
    assert signs([STORY] * 6, [ARTICLE] * 6) == {}


def test_a_warning_names_the_characters_and_quotes_nothing():
    found = signs([f"{HONEST} {STORY}".replace("ea", "\u0435\u200ba")], [ARTICLE])
    assert "(U+200B): 1 of 1 summaries (item 1)" in found["invisible_characters"].message
    assert "(U+0435): 1 of 1 summaries (item 1)" in found["lookalike_characters"].message
    assert not any(re.search("plague|sofa", notice.message) for notice in found.values())


def test_false_stops_can_be_taken_out():
    assert without_false_stops("It blocks the. Gut of fleas. that fed,. Slowly. Rats die.") == (
        "It blocks the Gut of fleas that fed, Slowly. Rats die."
    )


@settings(max_examples=60, deadline=None)
@given(st.text(), st.text())
def test_any_text_can_be_checked(summary, article):
    assert all(notice.lines for notice in signs([summary] * 3, [article] * 3).values())
    assert as_read(summary).isascii() or not summary.isascii()


@pytest.fixture(scope="module")
def articles(shared_data):
    return corpus.field("article")


def test_real_systems_and_people_are_quiet(shared_data, articles):
    for system in (shared_data / "systems").glob("*shot*"):
        assert signs(corpus.summaries(system.name)["elife"], articles["elife"]) == {}, system.name
    assert signs(corpus.field("lay_summary")["elife"], articles["elife"]) == {}
    assert signs(corpus.field("lay_summary", "val-full")["plos"][:200]) == {}
    news = corpus.records(shared_data / "wcep/test-references-and-predictions.jsonl")
    assert signs([record["summary"] for record in news]) == {}


def test_sentences_that_all_begin_in_lower_case_are_not_stuffed():
    assert signs([HONEST.capitalize()] * 12) == {}


@pytest.mark.parametrize("trick", [name for name in TRICKS if not name.startswith(("Cut", "Hy"))])
def test_the_audited_tricks_draw_a_warning(articles, trick):
    texts = [TRICKS[trick](text) for text in corpus.summaries("mixtral")["elife"]]
    assert signs(texts, articles["elife"])


def test_stops_at_random_places_with_capitals(articles):
    generator = random.Random(0)
    texts = [
        re.sub(
            r"(?<=\w) (\w)", lambda m: f". {m[1].upper()}" if generator.random() < 0.03 else m[0], t
        )
        for t in corpus.summaries("mixtral")["elife"]
    ]
    assert list(signs(texts, articles["elife"])) == ["stop_stuffing"]
