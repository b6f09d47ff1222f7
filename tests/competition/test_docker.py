"""The parts of docker/ that need no container engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.competition.competitions import ROOT, SAMPLE, layscore, unzip

# Stands in for `docker run`: it records its arguments and the submission that it was given.
RECORDING_ENGINE = """#!/bin/sh
for word; do case $word in
    *:/app/output) output=${word%%:*};;
    *:/app/input/res:ro) submission=${word%%:*};;
esac; done
echo "$@" > "$output/scores.txt"
ls "$submission" > "$output/submission.txt"
"""


def test_the_image_suits_the_platforms_and_takes_in_no_files():
    lines = (ROOT / "docker" / "Dockerfile").read_text().splitlines()
    instructions = {line.split()[0] for line in lines if line[:1].isupper()}
    assert not instructions & {"ENTRYPOINT", "USER", "COPY", "ADD"}
    assert {"ENV HF_HUB_OFFLINE=1", "ARG REQUIRE_CUDA=1"} <= set(lines)


def test_each_worker_has_its_own_gpu_and_folder_and_its_sites_version():
    workers = yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"]
    assert len({worker["volumes"][0] for worker in workers.values()}) == len(workers) == 4
    for number, worker in enumerate(workers.values()):
        environment = worker["environment"]
        assert worker["image"].partition(":")[2].startswith("${CODABENCH_VERSION:?")
        assert environment["USE_GPU"] == "true"
        assert environment["GPU_DEVICE"] == f"nvidia.com/gpu={number}"
        assert worker["volumes"][0] == f"{environment['HOST_DIRECTORY']}:/codabench"


@pytest.mark.parametrize("zipped", [False, True])
def test_scoring_in_the_image_uses_codabenchs_layout(tmp_path, zipped):
    engine, submission, out = tmp_path / "engine", SAMPLE / "systems" / "plain", tmp_path / "o ut"
    engine.write_text(RECORDING_ENGINE)
    engine.chmod(0o755)
    if zipped:
        submission = shutil.make_archive(tmp_path / "my run", "zip", submission)
    subprocess.run(
        ["sh", "docker/score-in-image.sh", "lab/image", submission, SAMPLE / "validation", out],
        cwd=ROOT,
        env={**os.environ, "DOCKER": str(engine)},
        check=True,
    )
    arguments = (out / "scores.txt").read_text()
    assert arguments.startswith("run --rm --network none --workdir /app/program ")
    assert f"{SAMPLE / 'validation'}:/app/input/ref:ro" in arguments
    assert arguments.endswith(" lab/image python3 /app/program/score.py /app/input /app/output\n")
    assert (out / "submission.txt").read_text().split() == ["elife.txt", "plos.txt"]


def test_make_image_builds_a_new_competitions_image_for_the_workers_architecture(tmp_path):
    assert layscore("init", tmp_path).code == 0
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    words = subprocess.check_output(["make", "-s", "image", "DOCKER=echo"], **run).split()
    assert words[:3] == ["build", "--platform", "linux/amd64"]
    arguments = dict(word.split("=") for word in words if "=" in word)
    assert arguments["PROTOCOL"] == "reference_data/validation/references/protocol.yaml"
    members = unzip((tmp_path / arguments["WHEEL"]).read_bytes())
    assert not [name for name in members if name.endswith(".jsonl")]
    assert any(name.endswith("licenses/licences.md") for name in members)
