"""`layscore init`, and a task with a metric of its own."""

import json
import os
import subprocess
import sys
import sysconfig

import pytest
from hatchling.builders.wheel import WheelBuilder

from layscore.competition import scoring_program
from layscore.protocols import builtin_files, load_protocol
from tests.competition.competitions import ROOT, Bundle, layscore, prepare, unzip
from tests.inputs.samples import write

METRIC = """
from layscore.metrics import Record, Scored

OUTPUTS, LIBRARIES, READS_SOURCE, Options = ("words",), (), False, Record


def score(pairs, options, context):
    return [Scored({"words": len(pair.summary.split())}) for pair in pairs]
"""
PROTOCOL = """
name: digests
datasets: {trials: {title: Trials, reference_field: digest, source_field: report}}
metrics: {length: {module: ../code/counting.py}}
aspects: {Style: lower}
columns:
  - {key: Words, title: Words, metric: length, output: words, aspect: Style, direction: lower}
"""
SUMMARIES = "Cells grow.\nThey then divide twice.\nMore work is needed on this.\n"  # 2, 4, 6 words


@pytest.fixture
def protocol(tmp_path):
    write(tmp_path, {"code/counting.py": METRIC, "rules/task.yaml": PROTOCOL})
    return tmp_path / "rules/task.yaml"


@pytest.mark.parametrize("name", builtin_files())
def test_a_new_competition_has_a_sample_for_any_protocol(tmp_path, monkeypatch, name):
    monkeypatch.setattr("layscore.competition.bundle._try_sample", lambda *_: None)
    assert layscore("init", tmp_path, "--protocol", name).code == 0
    ran = layscore("bundle", tmp_path / "competition.yaml", "--out", tmp_path / "dist")
    if all(column.metric for column in load_protocol(name).columns):
        assert ran.code == 0 and "references hidden; blind" in ran.out, ran.err
        assert ran.err.count("the invented sample") == 2
    else:
        assert ran.code == 4 and "cannot compute" in ran.err


@pytest.mark.parametrize("name", ["competition.yaml", ".gitignore", "reference_data/test/a.jsonl"])
def test_init_replaces_nothing(tmp_path, name):
    write(tmp_path, {name: "Ours."})
    ran = layscore("init", tmp_path)
    assert ran.code == 4 and name.removesuffix("/a.jsonl") in ran.err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["Ours."]


def test_real_data_takes_the_samples_place_and_an_edited_metric_follows(tmp_path, protocol):
    assert layscore("init", tmp_path / "task", "--protocol", protocol).code == 0
    write(tmp_path, {"real.jsonl": json.dumps({"report": "We ran it.", "digest": "It failed."})})
    write(tmp_path, {"code/counting.py": f"{METRIC}# mended"})
    phase = tmp_path / "task/reference_data/test"
    for choice in (protocol, None):
        assert prepare([tmp_path / "real.jsonl"], phase, "test", choice).code == 0
        for folder in phase.iterdir():
            assert [path.name for path in folder.glob("*.jsonl")] == ["real.jsonl"]
            assert (folder / "counting.py").read_text().endswith("# mended")


def test_a_protocol_beside_a_strangers_data_runs_no_code(tmp_path, protocol):
    layscore("init", tmp_path / "task", "--protocol", protocol)
    public = tmp_path / "task/reference_data/validation/public"
    (public / "counting.py").write_text("raise SystemExit('It ran.')")
    data, run = ("--references", public), write(tmp_path / "res", {"trials.txt": SUMMARIES})
    assert layscore("check", run, *data).code == 0
    assert layscore("pack", run, *data, "--out", tmp_path / "run.zip").code == 0
    ran = layscore("score", run, *data, "--out", tmp_path / "results")
    assert ran.code == 4 and "--protocol" in ran.err
    public.rename(tmp_path / "ref")
    assert scoring_program.main([str(tmp_path), str(tmp_path / "output")]) == 4


def test_the_released_wheel_alone_takes_a_task_from_init_to_its_scores(tmp_path, protocol):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = write(tmp_path / "site", unzip((tmp_path / wheel).read_bytes()))

    def python(*words, path):
        """-S leaves the checkout's editable install unread."""
        libraries = os.pathsep.join([*map(str, path), sysconfig.get_path("purelib")])
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": libraries}}
        done = subprocess.run([sys.executable, "-S", *words], capture_output=True, **options)
        assert done.returncode == 0, done.stderr.decode()

    start = "from layscore.cli.main import main; import sys; sys.exit({} or {})".format(
        f"main(['init', 'task', '--protocol', {str(protocol)!r}])",
        "main(['bundle', 'task/competition.yaml'])",
    )
    python("-c", start, path=[site])
    (tmp_path / "code/counting.py").unlink()
    bundle = Bundle(tmp_path / "dist/codabench.zip")
    write(tmp_path / "program", bundle.archive(0, "scoring_program"))
    write(tmp_path / "input/ref", bundle.archive(0, "reference_data"))
    write(tmp_path / "input/res", {"trials.txt": SUMMARIES})
    python("program/score.py", "input", "output", path=[])
    assert (tmp_path / "output/scores.txt").read_text() == "Words: 4.0000000000\n"

    kit = write(tmp_path / "kit", bundle.archive(0, "starting_kit"))
    flags = "--references", kit / "data", "--protocol", kit / "data/protocol.yaml"
    assert layscore("score", tmp_path / "input/res", *flags, "--out", kit / "results").code == 0
    assert (kit / "results/scores.txt").read_text() == "Words: 4.0000000000\n"
