"""Scores that no metric can give."""

import pytest

from layscore import SetupError, rank
from layscore.protocols import load_protocol
from tests.ranking.samples import places, toy_protocol

FINE = {"ROUGE1": 45, "ROUGE2": 15, "ROUGEL": 42, "BERTScore": 86, "FKGL": 12, "DCRS": 9}
FINE |= {"BARTScore": -2, "FactCC": 50}
WCEP = ["Team", *load_protocol("wcep").keys]


@pytest.mark.parametrize(
    ("key", "score", "limit"),
    [
        ("ROUGE1", 4512, r"above the highest possible score \(100\)"),
        ("ROUGE2", -1, r"below the lowest possible score \(0\)"),
        ("BERTScore", 100.01, "above"),
        ("FKGL", -99, "below"),
        ("DCRS", -0.5, "below"),
        ("FactCC", 101, "above"),
    ],
)
def test_an_impossible_score_is_named_by_team_and_column(key, score, limit):
    scores = {"oak": FINE, "yew": FINE | {key: score}}
    with pytest.raises(SetupError, match=rf"(?s)- yew .*{key} is {score}, {limit}.*--exclude yew"):
        rank(scores)
    assert places(rank(scores, exclude="yew")) == {"oak": 1}


def test_the_ends_are_possible_and_bartscore_has_none():
    edge = {"ROUGE1": 100, "ROUGE2": 0, "BERTScore": 100.00001, "FKGL": -15.7, "BARTScore": 7500}
    assert len(rank({"oak": FINE, "yew": FINE | edge}).standings) == 2


def test_a_mean_over_datasets_hides_none():
    rows = [{"team": "oak", "dataset": "PLOS", **FINE, "ROUGE1": 145}]
    with pytest.raises(SetupError, match=r"ROUGE1 is 145, above .* for plos"):
        rank([*rows, {"team": "oak", "dataset": "eLife", **FINE}])


def test_a_table_wholly_in_percentages_ranks_under_a_protocol_of_fractions():
    rows = [WCEP, ["oak", 31, 9, 22, 36, 12, 26], ["yew", 34, 13, 25, 35, 11, 24]]
    ranking = rank(rows, protocol="wcep")
    assert places(ranking) == {"yew": 1, "oak": 2} and "as percentages" in ranking.notes[0]
    with pytest.raises(SetupError, match=r"fir .*R1-F is 340, above .*\(100\)"):
        rank([*rows, ["fir", 340, 13, 25, 35, 11, 24]], protocol="wcep")


@pytest.mark.parametrize(
    ("protocol", "usual", "typed"), [("biolaysumm", 86, 0.87), ("biolaysumm-2024", 0.86, 87)]
)
def test_one_cell_in_other_units_waits_for_the_organiser(protocol, usual, typed):
    rows = {"oak": usual, "elm": usual * 0.99, "yew": typed}
    scores = {name: {"BERTScore": score} for name, score in rows.items()}
    options = {"protocol": protocol, "columns": "BERTScore"}
    with pytest.raises(SetupError, match=rf"(?s)- yew .*BERTScore is {typed}.*--pick yew\."):
        rank(scores, **options)
    assert places(rank(scores, exclude="yew", **options)) == {"oak": 1, "elm": 2}
    for decision in ("pick", "guest"):
        notes = rank(scores, **{decision: "yew"}, **options).notes
        assert any(f"BERTScore is {typed}" in note for note in notes)


def test_a_whole_column_of_fractions_matters_on_fixed_scales_only():
    column = {"key": "R", "title": "R", "aspect": "A", "direction": "higher", "scale": 100}
    rules = {"columns": [column | {"anchors": (20, 60)}], "aspects": {"A": "higher"}}
    scores = {"oak": {"R": 0.45}, "yew": {"R": 0.3}}
    assert places(rank(scores, protocol=toy_protocol(**rules))) == {"oak": 1, "yew": 2}
    with pytest.raises(SetupError, match=r"R is 0\.45, where the column has percentages"):
        rank(scores, protocol=toy_protocol("fixed_scales", **rules))


def test_one_percentage_among_fractions_is_refused():
    rows = [WCEP, ["oak", 31, *[0.2] * 5], ["yew", *[0.3] * 6]]
    with pytest.raises(SetupError, match=r"oak .*R1-F is 31, above .*\(1\)"):
        rank(rows, protocol="wcep")
