"""`layscore ratings`. The small ratings are made by rule, and the texts are model-written."""

import csv
import json

import krippendorff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import kendalltau, spearmanr

import layscore
from layscore.cli.main import main
from layscore.ratings import with_ratings
from tests.workspace import LEXICAL, TOPICS, summary, write_references, write_submission

SYSTEMS = {
    "alpha": summary,
    "beta": lambda topic: f"=Young {topic} grow faster when they eat, and Zoë's gut helps them.",
    "gamma": lambda topic: f"Something happens to {topic}.",
}
MARKS = {"alpha": 3, "beta": 5, "gamma": 1}
TABLE = "system,id,rater,Ease\nalpha,mice,A,2\nalpha,mice,B,2.5\nalpha,bees,A,\nbeta,mice,A,4\n"


def run(*words):
    return main([str(word) for word in words])


def score(folder, systems):
    references = write_references(folder / "references", LEXICAL)
    runs = [write_submission(folder / name, make) for name, make in systems.items()]
    assert run("score", *runs, "--references", references, "--out", folder / "results") == 0
    return folder / "results"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAYSCORE_CACHE", str(tmp_path_factory.mktemp("cache")))
        return score(tmp_path_factory.mktemp("scored"), SYSTEMS)


@pytest.fixture
def report(results, capsys):
    def of(ratings, *more, source=results):
        capsys.readouterr()
        status = run("ratings", "report", source, "--ratings", ratings, "--format", "json", *more)
        said = capsys.readouterr()
        return json.loads(said.out) if status == 0 else said.err

    return of


def means(report):
    return {row["system"]: (row["mean"], row["n"]) for row in report["systems"]}


def sample(results, out, *more):
    wanted = "--examples", 4, "--raters", 2, "--criteria", "Ease,Truth"
    return run("ratings", "sample", results, *wanted, "--out", out, *more)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(sheet):
    """As a rater does, who sees only the text."""
    marks = {"A good": 3, "'=Youn": 5, "Someth": 1}
    filled = [row | {"Ease": marks[row["summary"][:6]]} for row in rows(sheet)]
    pd.DataFrame(filled).to_csv(sheet, sep=";", index=False, encoding="cp1252")
    return filled


def test_sheets_are_blind_shuffled_seeded_and_private(results, tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    assert [sample(results, a), sample(results, b), sample(results, c, "--seed", 1)] == [0] * 3
    first, second = rows(a / "rater-1.csv"), rows(a / "rater-2.csv")
    assert first == rows(b / "rater-1.csv") != rows(c / "rater-1.csv")
    items = [[row["item"] for row in sheet] for sheet in (first, second)]
    assert items[0] != items[1]
    assert sorted(items[0]) == sorted(items[1]) == sorted(r["item"] for r in rows(a / "key.csv"))
    assert sorted(row["dataset"] for row in first) == ["elife"] * 6 + ["plos"] * 6
    assert not any(name in str(first) for name in SYSTEMS)
    assert not any(cell.startswith("=") for row in first for cell in row.values())
    assert {"/rater-1.csv", "/key.csv"} <= set((a / ".gitignore").read_text().split())


def test_sheets_come_back_as_spreadsheets_save_them(results, tmp_path, report):
    sample(results, tmp_path)
    fill(tmp_path / "rater-1.csv")
    blank, book = (tmp_path / "rater-2.csv").read_bytes(), openpyxl.Workbook()
    filled = fill(tmp_path / "rater-2.csv")
    for row in (["My ratings"], [], [*filled[0]], *([*row.values()] for row in filled)):
        book.active.append(row)
    book.save(tmp_path / "rater-2.xlsx")
    (tmp_path / "rater-2.csv").write_bytes(blank)
    found = report(tmp_path, "--out", tmp_path)
    assert means(found) == {system: (mark, 4) for system, mark in MARKS.items()}
    assert found["agreement"] == [{"criterion": "Ease", "alpha": 1, "ordinal_alpha": 1, "n": 12}]
    assert {row["column"] for row in found["correlations"]} == {"ROUGE1", "FKGL", "Words"}
    assert "Words (baseline)" in (tmp_path / "report.svg").read_text()
    assert report(tmp_path) == found == json.loads((tmp_path / "report.json").read_text())


def test_a_filled_in_sheet_and_the_key_of_sheets_that_are_out_stay(results, tmp_path):
    sample(results, tmp_path)
    key = (tmp_path / "key.csv").read_bytes()
    assert sample(results, tmp_path, "--seed", 1) == 4
    fill(tmp_path / "rater-2.csv")
    assert sample(results, tmp_path) == 4
    assert (tmp_path / "key.csv").read_bytes() == key
    assert b";5;" in (tmp_path / "rater-2.csv").read_bytes()


def test_sheets_fit_only_their_own_key_and_summaries(results, tmp_path, report):
    a, b = tmp_path / "a", tmp_path / "b"
    sample(results, a), sample(results, b, "--seed", 1)
    fill(a / "rater-1.csv")
    changed = score(tmp_path, SYSTEMS | {"gamma": lambda topic: f"New words on {topic}."})
    assert "is not the one that was rated" in report(a, source=changed)
    (b / "key.csv").replace(a / "key.csv")
    assert "the item is not in" in report(a)
    (a / "key.csv").unlink()
    assert "key.csv" in report(a)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace("2.5", "2,5"),
        "Round one\n\n" + TABLE.replace("system,id,rater", "System,ID,Annotator").title(),
        TABLE.replace("A,\n", "A,n/a\n") + "beta,mice,A,4\nhuman,mice,A,5\n",
        "system,id,Ease,why\nalpha,mice,2,Too long\nalpha,mice,2.5,\nbeta,mice,4,3 slips\n",
        '[{"system": "alpha", "dataset": "PLOS", "id": "mice", "Ease": 2.25},'
        '{"system": "beta", "dataset": "plos", "id": "mice", "Ease": 4}]',
    ],
)
def test_a_table_in_any_usual_form(text, tmp_path, report):
    path = tmp_path / ("ratings.json" if text[0] == "[" else "ratings.csv")
    path.write_text(text)
    assert means(report(path)) == {"alpha": (2.25, 1), "beta": (4, 1)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("2.5", "good"), "line 3: Ease is 'good'"),
        (TABLE.replace("2.5", '"2,500"'), "line 3: Ease is '2,500'"),
        (TABLE + "beta,mice,a,1\n", "line 6: Ease is '1', but the same rater gave 4"),
        (TABLE.replace("beta", ""), "line 5: what was rated?"),
        (TABLE.replace("system", "who"), "Name two columns system and id"),
        (TABLE.replace("mice", "rats"), "has no rating of these results"),
    ],
)
def test_what_cannot_be_read_one_way_is_refused(text, message, tmp_path, report):
    (tmp_path / "ratings.csv").write_text(text)
    assert message in report(tmp_path / "ratings.csv")


def test_an_id_of_two_datasets_needs_its_dataset(tmp_path):
    texts = {"plos": ["Mice grow."], "elife": ["Bees fly."]}
    results = {"a": layscore.evaluate(texts, texts, protocol="biolaysumm", metrics="rouge")}
    (path := tmp_path / "ratings.csv").write_text("system,id,Ease\na,1,3\n")
    with pytest.raises(layscore.SetupError, match="Give its dataset"):
        with_ratings(results, path)
    path.write_text("system,dataset,id,Ease\na,eLife,1.0,3\n")
    assert with_ratings(results, path)["a"].datasets["elife"].scores["Ease"] == 3


def test_criteria_become_columns_on_the_examples_that_all_have(tmp_path):
    references = [f"Young {topic} grow fast when they eat well." for topic in TOPICS["plos"]]
    texts = {"a": [f"{r[:30]} sleep." for r in references], "b": [r[6:] for r in references]}
    scorer = layscore.Scorer("general", metrics="bleu")
    whole = {name: scorer.score(summaries, references) for name, summaries in texts.items()}
    (path := tmp_path / "ratings.csv").write_text(
        "system,id,bleu,Easy to read?\na,1,1,2\na,2,1,2\na,3,1,4\nb,1,0,1\nb,2,0,\nb,3,0,5\n"
    )
    cut = with_ratings(whole, path)["a"]
    bleu = scorer.score(texts["a"][::2], references[::2]).scores["BLEU"]
    assert cut.scores == pytest.approx({"BLEU": bleu, "bleu_rated": 1, "Easy_to_read": 3})
    assert [line.id for line in cut.texts["data"]] == ["1", "3"]
    assert not cut.official
    assert layscore.Result.from_json(cut.to_json()).scores == cut.scores


def test_mslr_gives_the_published_figures_and_the_oracles(shared_data, tmp_path, report):
    mslr, scored = shared_data / "mslr", []
    references = pd.read_csv(mslr / "references.csv").set_index("ReviewID").Target
    for path in sorted((mslr / "runs").iterdir()):
        texts = pd.read_csv(path).rename(columns={"ReviewID": "id", "Generated": "prediction"})
        texts["reference"] = references[texts.id].to_numpy()
        texts.to_csv(given := tmp_path / path.name, index=False)
        out = tmp_path / "results" / path.stem
        options = "--references", given, "--protocol", "general", "--metrics", "rouge"
        assert run("score", given, *options, "--out", out) == 0
        scored.append(layscore.Result.load(out).to_pandas().assign(system=path.stem))
    found = report(mslr / "ratings.csv", source=tmp_path / "results")
    ratings = pd.read_csv(mslr / "ratings.csv")
    published = {
        "fluency": -0.0961,
        "population": 0.1077,
        "intervention": 0.0656,
        "outcome": 0.1277,
    }
    for (criterion, figure), agreement in zip(published.items(), found["agreement"], strict=True):
        table = ratings.pivot(index="rater", columns=["system", "id"], values=criterion)
        assert agreement["alpha"] == pytest.approx(krippendorff.alpha(table.to_numpy()))
        human = ratings.groupby(["system", "id"])[criterion].mean().dropna().reset_index()
        both = human.merge(pd.concat(scored))[["system", "id", "ROUGE1", criterion]]
        both = both.set_index(["system", "id"])
        levels = {
            "summary": [both],
            "example": [part for _, part in both.groupby("id") if part.nunique().min() > 1],
            "system": [both.groupby("system").mean()],
        }
        wanted = ("ROUGE1", criterion)
        ours = [r for r in found["correlations"] if (r["column"], r["criterion"]) == wanted]
        # The published figures are from ROUGE as a fraction, whose last bits tie other summaries.
        assert (ours[0]["spearman"], ours[0]["n"]) == (pytest.approx(figure, abs=2e-4), len(both))
        for row, (level, parts) in zip(ours, levels.items(), strict=True):
            for name, oracle in (("spearman", spearmanr), ("kendall", kendalltau)):
                expected = np.mean([oracle(*part.to_numpy().T).statistic for part in parts])
                low, high = row[f"{name}_interval"]
                assert (row["level"], row[name]) == (level, pytest.approx(expected))
                assert low <= row[name] <= high
