import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

from layscore import rank
from layscore.ranking.arithmetic import place, work_out
from tests.ranking.samples import TOY, places, rank_toy, toy_protocol

RULES = st.sampled_from([toy_protocol(rule) for rule in ("rank_sum", "mean_aspect", "columns")])
TABLES = st.lists(st.tuples(*[st.integers(-4, 4)] * 3), min_size=1, max_size=7)  # many ties


@settings(max_examples=40)
@given(TABLES, RULES, st.randoms())
def test_entry_order_never_matters(table, protocol, random):
    rows = [(f"team {index}", row) for index, row in enumerate(table)]
    shuffled = random.sample(rows, len(rows))
    assert rank_toy(dict(rows), protocol).to_json() == rank_toy(dict(shuffled), protocol).to_json()


@given(TABLES, RULES, st.tuples(*[st.floats(1e-9, 1e9)] * 3), st.integers(-50, 50))
def test_rescaling_a_column_never_matters(table, protocol, factors, shift):
    scores = np.array(table, dtype=float)
    before, after = work_out(scores, protocol), work_out((scores + shift) * factors, protocol)
    assert before.places.tolist() == after.places.tolist()
    assert before.aspect_places.tolist() == after.aspect_places.tolist()


@given(st.lists(st.integers(0, 5), min_size=1))
def test_places_agree_with_scipy(costs):
    assert place(np.array(costs, dtype=float)).tolist() == rankdata(costs, "min").tolist()


def test_noise_breaks_no_tie_and_makes_no_range():
    ranking = rank_toy({"a": (0.1 + 0.2, 0.1 + 0.2, 2), "b": (0.3, 0.3, 2), "c": (0, 0.3, 1)})
    assert places(ranking) == {"a": 1, "b": 1, "c": 3}
    assert {standing.normalised["FKGL"] for standing in ranking.standings} == {0}
    assert "All entries are equal in FKGL, which gives 0 to all." in ranking.notes


def test_a_column_against_its_aspect_is_flipped_unless_constant():
    protocol = toy_protocol("mean_aspect", aspects=dict.fromkeys(TOY.aspects, "higher"))
    ranking = rank_toy({"a": (1, 10, 1), "b": (1, 14, 1), "c": (1, 11, 1)}, protocol)
    assert [s.normalised["FKGL"] for s in ranking.standings] == [1, 0.75, 0]
    assert [s.overall for s in ranking.standings] == pytest.approx([1 / 3, 0.25, 0])
    assert rank_toy({"a": (1, 9, 1), "b": (2, 9, 1)}, protocol).standings[0].normalised["FKGL"] == 0


ANCHORS = {"ROUGE1": (30, 50), "FKGL": (16, 8), "BARTScore": (-5, -1)}
FIXED = toy_protocol(
    "fixed_scales", columns=[c.model_dump() | {"anchors": ANCHORS[c.key]} for c in TOY.columns]
)


def test_fixed_scales_run_from_the_worst_anchor_to_the_best_and_are_clipped():
    ranking = rank_toy({"a": (45, 10, -4), "b": (90, 400, -2)}, FIXED)
    a, b = ranking.standings
    assert list(a.normalised.values()) == [0.75, 0.75, 0.25]
    assert list(b.normalised.values()) == [1, 0, 0.75]
    assert [a.aspects["Readability"].rank, b.aspects["Readability"].rank] == [1, 2]
    assert (a.overall, a.rank, b.rank) == (pytest.approx(7 / 12), 1, 1)
    assert "FKGL is beyond its scale, 8 to 16, and counts as the nearer end for b." in ranking.notes


SCORES = st.tuples(
    *(st.floats(min(ends) - 2, max(ends) + 2) | st.floats(-1e9, 1e9) for ends in ANCHORS.values())
)


@given(st.lists(SCORES, min_size=2, max_size=6), SCORES)
@example([(40, 9, -2), (40 + 9e-8, 9, -2)], (40 + 4.5e-8, 9, -2))  # within a tie of both
def test_on_fixed_scales_no_entry_reorders_two_others(table, newcomer):
    before, after = (work_out(np.array(rows), FIXED) for rows in (table, [*table, newcomer]))
    assert before.overall.tolist() == after.overall[:-1].tolist()
    assert before.places.tolist() == rankdata(after.places[:-1], "min").tolist()
    remaining = rankdata(after.aspect_places[:-1], "min", axis=0)
    assert before.aspect_places.tolist() == remaining.tolist()


def test_a_single_entry():
    (only,) = rank_toy({"a": (1, 2, 3)}).standings
    assert (only.rank, only.overall, set(only.normalised.values())) == (1, 3, {0})


def test_wcep_orders_by_its_columns_in_turn():
    header = ["System", "R1-F", "R2-F", "RL-F", "R1-R", "R2-R", "RL-R"]
    rows = [["a", 0.3, 0.1, 0.9, 1, 1, 1], ["b", 0.3, 0.2, 0.1, 0, 0, 0], ["c", 0.4, 0, 0, 0, 0, 0]]
    ranking = rank([header, *rows], protocol="wcep")
    assert [(s.name, s.overall) for s in ranking.standings] == [("c", 0.4), ("b", 0.3), ("a", 0.3)]
    assert places(ranking) == {"c": 1, "b": 2, "a": 3}


def test_an_extreme_entry_that_decides_the_podium_is_named():
    # With the outlier, a's lead in ROUGE-1 is worth 0.1 against b's 0.5 in FKGL; without it, 1.
    rows = {"a": (10, 11, 0), "b": (9, 10, 0), "c": (9, 12, 0), "outlier": (0, 12, 0)}
    changes = rank_toy(rows, toy_protocol("mean_aspect")).podium_changes
    assert [(c.removed, c.before, c.after) for c in changes if c.removed != "c"] == [
        ("outlier", ((1, "b"), (2, "a"), (3, "c")), ((1, "a"), (2, "b"), (3, "c")))
    ]
    assert not rank_toy({name: (i, -i, i) for i, name in enumerate("abcde")}).podium_changes


@pytest.mark.parametrize("rule", ["rank_sum", "mean_aspect", "columns"])
def test_podium_changes_are_those_of_ranking_without_each_entry(rule):
    def podium(ranked):
        return tuple(sorted((int(place), name) for name, place in ranked if place <= 3))

    protocol, generator = toy_protocol(rule), np.random.default_rng(0)
    for _ in range(20):
        table = generator.integers(2, 14, (30, 3))
        names = np.array([f"t{row}" for row in range(30)])
        ranking = rank_toy(dict(zip(names, table.tolist(), strict=True)), protocol)
        whole, expected = np.array([places(ranking)[name] for name in names]), []
        for removed in names:
            stays = names != removed
            ways = rankdata(whole[stays], "min"), work_out(table[stays] * 1.0, protocol).places
            before, after = (podium(zip(names[stays], way, strict=True)) for way in ways)
            expected += [(removed, before, after)] if before != after else []
        assert [(c.removed, c.before, c.after) for c in ranking.podium_changes] == expected


@pytest.mark.parametrize(
    ("close", "warns"), [("45.10", True), ("45.11", False), ("45.1000009", False)]
)
def test_rounding_warns_only_when_it_could_change_a_place(close, warns):
    rows = [["a", "45.1", "10.0", "-2.0"], ["b", close, "11.0", "-3.0"], ["c", "30.25", "15", "-4"]]
    notes = rank([["Team", *TOY.keys], *rows], protocol=TOY).notes
    assert any("rounded enough to change the Relevance place of a" in n for n in notes) == warns
