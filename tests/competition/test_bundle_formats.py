"""The out-of-the-box bundles against the rules of each platform's upload code."""

import re
import shutil
import subprocess

import pytest
import yaml

from layscore.cli.main import main
from tests.competition.competitions import (
    ROOT,
    SAMPLE,
    Bundle,
    every_member,
    layscore,
    prepare,
    read_records,
)

COLUMNS = [
    ("ROUGE1", "desc", 2),
    ("ROUGE2", "desc", 2),
    ("ROUGEL", "desc", 2),
    ("BERTScore", "desc", 2),
    ("FKGL", "asc", 2),
    ("DCRS", "asc", 2),
    ("BARTScore", "desc", 4),
    ("FactCC", "desc", 2),
]
# CodaLab passes every key to a model's constructor, so any other aborts the upload.
CODALAB_KEYS = """title description image html phases leaderboard end_date competition_docker_image
has_registration enable_detailed_results force_submission_to_leaderboard enable_forum
allow_public_submissions"""
CODALAB_PHASE_KEYS = """phasenumber label description color start_date max_submissions
max_submissions_per_day execution_time_limit scoring_program reference_data public_data starting_kit
leaderboard_management_mode"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    ran = layscore("bundle", ROOT / "competition.yaml", "--out", out)
    assert ran.code == 0, ran.err
    return out / "codalab.zip", out / "codabench.zip"


@pytest.fixture(scope="module")
def codalab(built):
    return Bundle(built[0])


@pytest.fixture(scope="module")
def codabench(built):
    return Bundle(built[1])


@pytest.fixture(params=["codalab", "codabench"])
def bundle(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("phase", "public"), [("validation",) * 2, ("test", "test-public")])
def test_the_sample_is_what_prepare_writes(tmp_path, phase, public):
    prepared = prepare([SAMPLE / phase], tmp_path, phase)
    for made, kept in ((prepared.references, phase), (prepared.public, public)):
        for path in made.glob("[!.]*"):
            assert path.read_bytes() == (SAMPLE / kept / path.name).read_bytes()


def test_codalab_gets_only_keys_that_it_knows(codalab):
    assert set(codalab.settings) <= set(CODALAB_KEYS.split())
    assert set(codalab.settings["html"]) == {"overview", "evaluation", "data", "terms"}
    for phase in codalab.settings["phases"].values():
        assert set(phase) <= set(CODALAB_PHASE_KEYS.split())


def test_codalab_phases_and_columns(codalab):
    phases = [
        (p["label"], p["start_date"], p["execution_time_limit"], p["leaderboard_management_mode"])
        for p in codalab.settings["phases"].values()
    ]
    assert phases == [
        ("Validation", "2030-03-01 00:00:00", 3600, "default"),
        ("Test", "2030-05-01 00:00:00", 3600, "hide_results"),
    ]
    assert codalab.settings["end_date"] == "2030-06-01 23:59:00"
    columns = codalab.settings["leaderboard"]["columns"]
    assert [(key, c["sort"], c["numeric_format"]) for key, c in columns.items()] == COLUMNS
    # Its complete export puts values in order of creation under headers in order of rank.
    assert [column["rank"] for column in columns.values()] == list(range(1, 9))


def test_codabench_phases_and_columns(codabench):
    assert repr(codabench.settings["version"]) == "2"
    phases = [
        (p["name"], p["start"], p["end"], p["max_submissions_per_day"], p["hide_score_output"])
        for p in codabench.settings["phases"]
    ]
    assert phases == [
        ("Validation", "2030-03-01 00:00:00", "2030-04-30 23:59:59", 5, False),
        ("Test", "2030-05-01 00:00:00", "2030-06-01 23:59:00", 3, True),
    ]
    (board,) = codabench.settings["leaderboards"]
    assert [(c["key"], c["sorting"], c["precision"]) for c in board["columns"]] == COLUMNS
    assert [column["index"] for column in board["columns"]] == list(range(8))
    assert (board["primary_index"], board["submission_rule"]) == (0, "Force_Last")
    assert codabench.settings["registration_auto_approve"] is False
    files = [codabench.settings["terms"], *(page["file"] for page in codabench.settings["pages"])]
    assert len(set(files)) == 4 and all(codabench.members[file].strip() for file in files)


def test_layout(bundle):
    assert next(name for name in bundle.members if ".yaml" in name) == "competition.yaml"
    assert bundle.members[bundle.settings["image"]].startswith(b"\x89PNG")
    for phase in (0, 1):
        program = bundle.archive(phase, "scoring_program")
        assert {"metadata", "score.py", "layscore/protocols/biolaysumm.yaml"} <= set(program)
        assert not any("__pycache__" in name for name in program)
        assert "check.py" in bundle.archive(phase, "starting_kit")


def test_no_member_of_the_default_bundles_holds_hidden_text(built):
    def phrases(text):
        words = re.findall(r"\w+", text.lower())
        return set(zip(*(words[start:] for start in range(6)), strict=False))

    def answers(phase):
        records = [r for path in (SAMPLE / phase).glob("*.jsonl") for r in read_records(path)]
        return [phrases(record["lay_summary"]) - phrases(record["article"]) for record in records]

    for path in built:
        members = dict(every_member(path.read_bytes()))
        assert any(".whl/" in name for name in members)
        held = set().union(*(phrases(m.decode(errors="replace")) for m in set(members.values())))
        assert all(own and not own & held for own in answers("test"))
        assert all(own & held for own in answers("validation"))  # so the search can find them


def test_participants_can_download_the_validation_references(bundle):
    for path in (SAMPLE / "validation").glob("*.jsonl"):
        assert bundle.archive(0, "reference_data")[path.name] == path.read_bytes()
        assert bundle.archive(0, "public_data")[path.name] == path.read_bytes()
        assert bundle.archive(0, "starting_kit")[f"data/{path.name}"] == path.read_bytes()


def test_score_py_gets_a_deadline_inside_the_platforms(bundle):
    rules = yaml.safe_load(bundle.archive(1, "reference_data")["protocol.yaml"])
    assert rules["phase"] == {"blind": True, "time_limit": 3420}


def test_the_evaluation_page_explains_directions_and_the_sign(codalab):
    page = codalab.members[codalab.settings["html"]["evaluation"]].decode()
    assert "<td>FKGL</td><td>Readability</td><td>lower</td>" in page
    assert "<td>BARTScore</td><td>Factuality</td><td>higher</td>" in page
    assert "It is negative, and -2 beats -3." in page
    assert "lowest sum of these ranks wins" in page and "Test is blind" in page
    assert "\n\n" not in page  # a blank line would end the HTML block in Markdown


def test_a_copy_made_later_builds_the_same_bytes_and_warns(built, tmp_path, monkeypatch, capsys):
    for name in ("competition", "reference_data/sample"):
        shutil.copytree(ROOT / name, tmp_path / name, copy_function=shutil.copyfile)
    shutil.copyfile(ROOT / "competition.yaml", tmp_path / "competition.yaml")
    (tmp_path / "reference_data/sample/validation/PLOS_val.jsonl").chmod(0o700)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("layscore.competition.bundle._try_sample", lambda *_: None)
    assert main(["bundle"]) == 0
    for path in built:
        assert (tmp_path / "dist" / path.name).read_bytes() == path.read_bytes()
    warnings = capsys.readouterr().err.splitlines()
    assert ["placeholder" in line for line in warnings] == [True, False, False]
    assert ["invented sample" in line for line in warnings] == [False, True, True]


def test_git_ignores_real_references(tmp_path):
    kept = [
        "sample/test/PLOS_test.jsonl",
        "test/references/brevity.py",
        "test/references/protocol.yaml",
    ]
    ignored = ["PLOS_test.jsonl", "test/references/PLOS_test.jsonl", "test/references/cache/x"]
    shutil.copy(ROOT / ".gitignore", tmp_path)
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    paths = [f"reference_data/{name}" for name in kept + ignored]
    listed = subprocess.check_output(["git", "check-ignore", *paths], cwd=tmp_path, text=True)
    assert listed.split() == paths[len(kept) :]
