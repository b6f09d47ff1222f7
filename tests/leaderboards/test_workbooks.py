import datetime as dt
import shutil
import sys
import zipfile

import pytest

from layscore import SetupError, rank
from layscore.leaderboards import sheets
from tests.leaderboards.boards import EXPECTED
from tests.ranking.samples import TOY, places, scores_of

openpyxl = pytest.importorskip("openpyxl")

TABLE = [["Team", *TOY.keys], *([name, *scores] for name, scores in EXPECTED.items())]


def save(path, change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in (sheets or {"Sheet1": TABLE}).items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(path)
    return path


@pytest.mark.parametrize("name", ["board.xlsx", "board.csv"])
def test_a_sheet_with_a_title_a_margin_and_a_hidden_row(tmp_path, name):
    def hide(book):
        book["Scores"].row_dimensions[6].hidden = True

    rows = [["Final scores"], [], [], *([None, *row] for row in TABLE)]
    path = save(tmp_path / name, hide, Notes=[["Made in May"]], Scores=rows, Empty=[])
    assert scores_of(rank(path, protocol=TOY)) == EXPECTED


def test_in_a_folder_and_in_a_zip(tmp_path):
    (tmp_path / "in").mkdir()
    save(tmp_path / "in" / "board.xlsx")
    for source in (tmp_path / "in", shutil.make_archive(tmp_path / "all", "zip", tmp_path / "in")):
        assert scores_of(rank(source, protocol=TOY)) == EXPECTED


def test_a_sheet_for_each_dataset(tmp_path):
    other = [TABLE[0], ["b", 41, 12, -3], ["a", 44.5, 10.25, -2.5]]
    path = save(tmp_path / "board.xlsx", Average=TABLE, PLOS_v2=TABLE, eLife=other)
    assert scores_of(rank(path, protocol=TOY)) == {"a": (45, 10.25, -2.5), "b": (40.5, 12, -3)}


def test_dates_and_times(tmp_path):
    times = ["Date", dt.datetime(2030, 5, 4, 0, 0), dt.date(2030, 5, 5)]
    path = save(tmp_path / "board.xlsx", S=[[*r, t] for r, t in zip(TABLE, times, strict=True)])
    assert {s.name: s.submitted for s in rank(path, protocol=TOY).standings} == {
        "a": "2030-05-04T00:00:00+00:00",
        "b": "2030-05-05",
    }


@pytest.mark.parametrize(
    ("cell", "fault"),
    [(None, "empty"), ("#DIV/0!", "'#DIV/0!'"), ("=B2*2", "a formula without"), (True, "'True'")],
)
def test_a_cell_without_a_score(tmp_path, cell, fault):
    path = save(tmp_path / "board.xlsx", Final=[*TABLE, ["c", cell, 1, 2]])
    with pytest.raises(SetupError, match=rf"c \(.*sheet Final, line 4\): ROUGE1 is {fault}"):
        rank(path, protocol=TOY)


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_a_formula_gives_its_saved_value(tmp_path):
    path = rewrite(save(tmp_path / "board.xlsx"), b"<v>40</v>", b"<f>20*2</f><v>40</v>")
    assert scores_of(rank(path, protocol=TOY)) == EXPECTED


def test_a_sheet_that_understates_its_size_loses_no_team(tmp_path):
    path = rewrite(save(tmp_path / "board.xlsx"), b'ref="A1:D3"', b'ref="A1:D2"')
    assert places(rank(path, protocol=TOY)).keys() == {"a", "b"}


def test_a_damaged_workbook(tmp_path):
    with pytest.raises(SetupError, match=r"board\.xlsx: This is a damaged workbook"):
        rank(rewrite(save(tmp_path / "board.xlsx"), b"</sheetData>", b""), protocol=TOY)


def test_its_size_is_bounded(tmp_path, monkeypatch):
    def scatter(book):
        for row in range(1, 200):
            book["Sheet1"].cell(row, 16_384, "x")

    with pytest.raises(SetupError, match="more cells than the limit"):
        rank(save(tmp_path / "wide.xlsx", scatter), protocol=TOY)
    monkeypatch.setattr(sheets, "MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(SetupError, match="It is larger than the limit"):
        rank(save(tmp_path / "board.xlsx"), protocol=TOY)


def test_without_the_library(tmp_path, monkeypatch):
    path = save(tmp_path / "board.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(SetupError, match=r"CSV.*pip install openpyxl"):
        rank(path, protocol=TOY)
