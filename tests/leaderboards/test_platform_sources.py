"""The platforms' real exports, and the decisions that they call for."""

import json
import zipfile

import pytest

from layscore import SetupError, rank
from layscore.leaderboards.exports import unpack_export
from tests.ranking.samples import TOY, make_result, places, save, scores_of


@pytest.fixture
def exports(shared_data):
    return shared_data / "exports"


@pytest.mark.parametrize(
    ("name", "rouge"),
    [
        ("codabench_results.csv", 0.451234),
        ("codabench_results_fact_sheet.csv", 0.451234),
        ("codabench_results.json", 0.451234),
        ("codabench_results.zip", 0.451234),
        ("codabench_submissions.json", 0.451234),
        ("codalab_leaderboard_submissions.zip", 0.451234),
        ("codalab_results.csv", 0.4512),
        ("codalab_results_py2.csv", 0.4512),
        ("codalab_results_two_boards.csv", 0.4512),
        ("codalab_results_complete.csv", 0.4512),
        ("codalab_leaderboard_data.json", 0.4512),
    ],
)
def test_each_export(exports, name, rouge):
    with pytest.raises(SetupError, match=r"team-42.*BARTScore is"):
        rank(exports / name, protocol=TOY, pick="leaderboard")
    best, second = rank(
        exports / name, protocol=TOY, pick="leaderboard", exclude="team-42"
    ).standings
    assert best.name in ("plain_words", "Plain Words")
    assert list(best.scores.values()) == [0.4873, 12.9, -1.98]
    assert (second.name, second.scores["ROUGE1"]) == ("lay-lab", rouge)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("codalab_results_column_groups.csv", "corrupt"),
        ("codalab_results_hidden_phase.csv", "phase is blind"),
        ("codabench_submissions.csv", "holds no scores"),
        ("codabench_bulk_submissions.zip", "layscore score"),
    ],
)
def test_exports_without_usable_scores(exports, name, reason):
    with pytest.raises(SetupError, match=f"{name}.*{reason}"):
        rank(exports / name, protocol=TOY)


@pytest.mark.parametrize("name", ["codabench_submissions.json", "codalab_results_complete.csv"])
def test_which_submission_counts_is_never_assumed(exports, name):
    def rouge(pick):
        ranking = rank(exports / name, protocol=TOY, exclude="team-42", pick=pick)
        return [round(s.scores["ROUGE1"], 2) for s in ranking.standings if s.name == "lay-lab"]

    with pytest.raises(SetupError, match=r"(?s)lay-lab#.*--pick"):
        rouge(())
    assert (rouge("latest"), rouge("first"), sorted(rouge("all"))) == ([0.45], [0.41], [0.41, 0.45])


def test_decisions_are_applied_and_recorded(exports):
    ranking = rank(
        exports / "codabench_submissions.json",
        protocol=TOY,
        deadline="2030-05-03T21:30:15.25-12:00",  # the instant of plain_words' submission
        exclude="lay-lab#24=used the test set",
    )
    assert {s.name: s.submission for s in ranking.standings} == {
        "plain_words": "25",
        "lay-lab": "23",
    }
    assert {entry.label: entry.reason for entry in ranking.left_out} == {
        "lay-lab#24": "excluded by the organiser: used the test set",
        "team-42#26": "submitted after the deadline (2030-05-05T09:30:15.250000+00:00)",
    }
    assert (
        json.loads(ranking.to_json())["decisions"]["deadline"] == "2030-05-03T21:30:15.250000-12:00"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deadline": "2030-05-04"}, "a time and a zone"),
        ({"deadline": "2030-05-04T10:00Z"}, "needs the exact time"),
        ({"exclude": "team42"}, "Did you mean team-42"),
        ({"pick": "best"}, "latest, first"),
        ({"pick": ["first", "latest"]}, "contradict"),
        ({"phase": "Test"}, "They name none"),
        ({"exclude": ["team-42-26", "lay-lab", "plain_words"]}, "No entry is left"),
    ],
)
def test_decisions_that_cannot_be_applied(exports, options, message):
    with pytest.raises(SetupError, match=message):
        rank(exports / "codabench_results.csv", protocol=TOY, **options)


@pytest.mark.parametrize(
    ("scores", "listing", "deadline"),
    [
        ("codabench_results.csv", "codabench_submissions.csv", "2030-05-05T00:00Z"),
        ("codabench_results.zip", "codabench_submissions.json", "2030-05-05T00:00Z"),
        ("codalab_results.csv", "codalab_results_complete.csv", "2030-04-05T00:00Z"),
    ],
)
def test_a_list_of_submissions_lends_its_times(exports, scores, listing, deadline):
    ranking = rank([exports / scores, exports / listing], protocol=TOY, deadline=deadline)
    assert places(ranking) == {"plain_words": 1, "lay-lab": 2}


def test_phases_are_never_mixed(tmp_path):
    with zipfile.ZipFile(tmp_path / "results.zip", "w") as archive:
        for number, phase in enumerate(["Dev", "Test"], 1):
            table = f"Username,T(1)-ROUGE-1,T(1)-FKGL,T(1)-BARTScore\na-{number},{number},2,3\n"
            archive.writestr(f"Results - {phase}({number}).csv", table)
    with pytest.raises(SetupError, match="1 or Dev, 2 or Test"):
        rank(tmp_path / "results.zip", protocol=TOY)
    assert scores_of(rank(tmp_path / "results.zip", protocol=TOY, phase="test")) == {"a": (2, 2, 3)}


def test_part_of_a_paginated_list_is_refused(tmp_path):
    (tmp_path / "list.json").write_text(json.dumps({"next": "?page=2", "results": []}))
    with pytest.raises(SetupError, match="one page"):
        rank(tmp_path / "list.json")


def test_codalabs_outputs_bring_their_signatures(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for merit, user in enumerate(["a", "b"]):
            archive.writestr(f"{user} - 1 profile.txt", "")
            with (
                archive.open(f"{user} - 1 output.zip", "w") as file,
                zipfile.ZipFile(file, "w") as output,
            ):
                output.writestr(
                    "result.json", make_result(merit, 3 * merit).aggregates_only().to_json()
                )
    ranking = rank(tmp_path / "all.zip")
    assert places(ranking) == {"b": 1, "a": 2}
    assert ranking.signature.references_hash == "feed" and ranking.bootstrap is None


@pytest.fixture
def rescored(exports, tmp_path):
    """What `layscore score` makes of Codabench's bulk download; earlier entries are better."""
    entries = unpack_export(exports / "codabench_bulk_submissions.zip", tmp_path / "uploads")
    for index, entry in enumerate(entries):
        entry.write_entry(
            save(make_result(index, -3 * index), tmp_path / "out" / entry.folder_name)
        )
    return tmp_path / "out"


def test_a_rescored_export_needs_the_list_only_on_the_deadlines_day(rescored, exports):
    ranking = rank(rescored, pick="latest", deadline="2030-05-04T23:59:59Z", resamples=0)
    assert [s.submission for s in ranking.standings] == ["24", "25"]
    options = {"deadline": "2030-05-03T09:00Z", "resamples": 0}
    with pytest.raises(SetupError, match="exact time of lay-lab#24"):
        rank(rescored, **options)
    for listing in ("codabench_submissions.csv", "codabench_submissions.json"):
        assert [s.submission for s in rank([rescored, exports / listing], **options).standings] == [
            "23"
        ]


def test_an_entry_that_was_not_rescored_stops_the_ranking_if_it_would_count(rescored, exports):
    (rescored / "lay-lab-24" / "result.json").unlink()
    with pytest.raises(SetupError, match=r"lay-lab#24.*not been scored"):
        rank(rescored, pick="latest")
    assert len(rank(rescored, pick="first", resamples=0).standings) == 3
    (rescored / "lay-lab-24" / "entry.json").unlink()
    with pytest.raises(SetupError, match=r"lay-lab#24.*in the platform's list"):
        rank([rescored, exports / "codabench_submissions.json"], pick="leaderboard")


def test_an_upload_lost_by_the_platform_is_not_the_teams_fault(tmp_path):
    with zipfile.ZipFile(tmp_path / "bulk.zip", "w") as archive:
        archive.writestr("failed.txt", "4_d_PhaseId2_2030-05-02:30-15_run.zip (HTTP 403)")
    (entry,) = unpack_export(tmp_path / "bulk.zip", tmp_path / "uploads")
    entry.write_entry(tmp_path / "out" / "d-4")
    (tmp_path / "out" / "d-4" / "refused.txt").write_text("It is empty.")
    save(make_result(), tmp_path / "out" / "other")
    with pytest.raises(SetupError, match=r"d#4.*failed\.txt"):
        rank(tmp_path / "out")
