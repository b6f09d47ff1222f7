"""The worked example and the task's published rankings."""

import csv
import io

import pytest

from layscore import rank
from tests.ranking.samples import places

ASPECTS = ("Relevance", "Readability", "Factuality")


@pytest.fixture
def sheet(shared_data):
    return shared_data.parent / "spec" / "worked-example.txt"


def sheet_rows(sheet, first, last):
    rows = [line.split("\t") for line in sheet.read_text().splitlines()]
    return [row[1:] for row in rows if row[0].isdecimal() and first <= int(row[0]) <= last]


def assert_every_number(ranking, sheet):
    standings = sorted(ranking.standings, key=lambda standing: standing.name)
    keys = ranking.protocol.keys
    worked_out = {
        (28, 31): [s.scores.values() for s in standings],
        (44, 45): zip(*map(ranking.extremes, keys), strict=True),
        (49, 52): [s.normalised.values() for s in standings],
        (59, 62): [[s.aspects[a].score for a in ASPECTS] for s in standings],
        (72, 75): [[*(s.aspects[a].rank for a in ASPECTS), s.overall] for s in standings],
    }
    for lines, rows in worked_out.items():
        for ours, theirs in zip(rows, sheet_rows(sheet, *lines), strict=True):
            assert list(ours) == pytest.approx(
                [float(cell) for cell in theirs[1:]], abs=1e-9, rel=0
            )
    assert [(s.name, s.overall) for s in ranking.standings] == [
        ("s3", 5),
        ("s1", 7),
        ("s2", 8),
        ("s4", 10),
    ]


def test_the_whole_sheet(sheet):
    assert_every_number(rank(sheet), sheet)


@pytest.mark.parametrize(
    ("delimiter", "point", "encoding"),
    [(",", ".", "utf-8"), (";", ",", "utf-8-sig"), ("\t", ",", "utf-16")],
)
@pytest.mark.parametrize(
    "parts",
    [
        {"a.csv": (1, 13), "b.csv": (14, 22)},
        {"PLOS.csv": (8, 12), "Example - eLife.csv": (15, 20)},
        {"average.csv": (24, 34)},
        {"working.csv": (24, 77)},
        {"sheet.csv": (1, 100)},
    ],
    ids=" ".join,
)
def test_its_tables_as_a_spreadsheet_saves_them(sheet, tmp_path, parts, delimiter, point, encoding):
    for name, lines in parts.items():
        text = io.StringIO()
        rows = [["", *row, *[""] * (9 - len(row))] for row in sheet_rows(sheet, *lines)]
        rows = [[cell.replace(".", point) for cell in row] for row in rows]
        csv.writer(text, delimiter=delimiter).writerows(rows)
        (tmp_path / name).write_bytes(text.getvalue().encode(encoding))
    assert_every_number(rank([tmp_path / name for name in parts]), sheet)


def published(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def test_2024(shared_data):
    table = shared_data / "rankings" / "2024_leaderboard.csv"
    ranking = rank(table, protocol="biolaysumm-2024")
    ours = {(s.name, s.scores["ROUGE1"]): s.rank for s in ranking.standings}
    official = {(row[1], float(row[4])): int(row[0]) for row in published(table)}
    assert len(ours) == len(official) == 53
    assert {place: ours[key] for key, place in official.items() if ours[key] != place} == {
        37: 38,
        38: 37,
    }
    for aspect, *teams in published(table.with_name("2024_top3.csv")):
        top = {s.aspects.get(aspect, s).rank: s.name for s in ranking.standings}
        assert [top[1], top[2], top[3]] == [team.partition("(")[0].strip() for team in teams]
    assert any(
        "rounded" in note and "jimmyapples (37), roon (38)" in note for note in ranking.notes
    )


def test_2023_subtask_2(shared_data):
    table = shared_data / "rankings" / "2023_subtask2_scores.csv"
    ranking = rank(table, protocol="biolaysumm-2023-controlled")
    *aspects, overall = published(table.with_name("2023_subtask2_top3.csv"))
    assert places(ranking) == dict.fromkeys(overall[1].split(", "), 1) | {"TGoldsack": 4}
    for aspect, *teams in aspects:
        top = {s.aspects[aspect].rank: s.name for s in ranking.standings}
        assert [top[1], top[2], top[3]] == [t.replace("Baseline", "TGoldsack") for t in teams]


def test_folders_of_official_per_dataset_scores(shared_data):
    systems = shared_data / "systems"
    for sources in (
        systems,
        sorted(systems.glob("*/official")),
        sorted(systems.glob("*/official/*")),
    ):
        ranking = rank(sources, protocol="biolaysumm-2024")
        assert set(places(ranking)) == {folder.name for folder in systems.iterdir()}
        files = (systems / ranking.standings[0].name / "official").iterdir()
        values = [float(file.read_text().split()[1]) for file in files]
        assert ranking.standings[0].scores["ROUGE1"] == pytest.approx(sum(values) / 2)
