import numpy as np
import pytest

from layscore import SetupError, compare
from tests.ranking.samples import make_result


def test_a_small_steady_lead_is_significant_because_the_test_is_paired():
    results = {"ahead": make_result(1, 0.01), "behind": make_result(1)}
    assert {d.better for d in compare(results, resamples=99).differences} == {"ahead"}


def test_identical_systems_give_p_1():
    for test in compare({"a": make_result(), "b": make_result()}, resamples=500).differences:
        assert (test.p, test.p_corrected, test.difference, test.better) == (1, 1, 0, None)


def test_compare_uses_the_shared_columns_and_a_baseline():
    results = {
        "a": make_result(1, 3, models={"bertscore": "m"}),
        "b": make_result(2, keys=["FKGL"], unofficial=("some metrics only",)),
        "c": make_result(3, -3),
    }
    comparison = compare(results, baseline="b", resamples=999)
    assert [(d.a, d.b, d.column, d.better) for d in comparison.differences] == [
        ("a", "b", "FKGL", "a"),
        ("c", "b", "FKGL", "b"),
    ]
    low, high = comparison.differences[0].interval
    assert low < results["a"].scores["FKGL"] - results["b"].scores["FKGL"] < high < 0
    assert comparison.unofficial == ("some metrics only",)


def test_compare_says_when_no_test_could_pass():
    results = {"a": make_result(count=4), "b": make_result(1, 50, count=4)}
    assert any("8 examples may be too few" in note for note in compare(results).notes)


def test_many_systems_are_told_apart_whatever_the_resamples():
    results = {f"step-{n}": make_result(n, 3 * n, count=15) for n in range(14)}
    comparison = compare(results, resamples=10)
    assert [d.better for d in comparison.differences] == [d.b for d in comparison.differences]
    assert list(comparison.scoreboards[0].systems) == list(results)
    assert comparison.leader == "step-13"


def test_of_very_many_systems_only_the_tests_against_the_best_are_listed(monkeypatch):
    results = {name: make_result(n, n) for n, name in enumerate("abcd")}
    everything = compare(results, resamples=50).differences
    monkeypatch.setattr("layscore.ranking.comparison.ALL_PAIRS_LISTED", 3)
    comparison = compare(results, resamples=50)
    assert comparison.differences == tuple(d for d in everything if d.b == "d")
    assert any("Every pair was tested" in note for note in comparison.notes)


def test_intervals_and_tallies_agree_with_the_examples():
    results = {"a": make_result(1, 0.5, count=60), "b": make_result(2, count=60)}
    (test,) = (d for d in compare(results).differences if d.column == "FKGL")
    a, b = ([d.examples.values["FKGL"] for d in r.datasets.values()] for r in results.values())
    gaps = np.subtract(a, b)
    assert (test.wins, test.ties, test.losses) == ((gaps < 0).sum(), 0, (gaps > 0).sum())
    reach = 1.96 * np.sqrt(gaps.var(axis=1).sum() / 60) / 2
    assert test.interval == pytest.approx(gaps.mean() + np.array([-reach, reach]), abs=0.02)


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({}, "two systems or more"),
        ({"b": make_result(references_hash="other")}, "references_hash"),
        ({"b": make_result().aggregates_only()}, "no per-example scores"),
        ({"b": make_result(1), "c": {"FKGL": 9.0}}, "no per-example scores"),
    ],
)
def test_what_cannot_be_compared(others, message):
    with pytest.raises(SetupError, match=message):
        compare({"a": make_result(), **others})
