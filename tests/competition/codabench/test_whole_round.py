"""From `prepare` to `rank`, on local sites of both generations, with the bundle's own files."""

import json
import re

import pytest
import yaml

from layscore.competition import scoring_program
from tests.competition.codabench.local_site import PHASE, record
from tests.competition.competitions import (
    LIGHT_PROTOCOL,
    SAMPLE,
    Organiser,
    layscore,
    read_records,
    unzip,
    write_records,
)
from tests.inputs.samples import write

DEADLINE = "2030-06-01T23:59:00Z"
HIDDEN = {
    name.lower(): read_records(SAMPLE / f"test/{name}_test.jsonl") for name in ("PLOS", "eLife")
}


def system(folder, share):
    """The nearer to the references, the larger `share` is."""

    def summary(example):
        words = example["lay_summary"].replace(".", "").split()
        return " ".join(words[: int(len(words) * share) : 2]) + "."

    return write(folder, {f"{n}.txt": "\n".join(map(summary, own)) for n, own in HIDDEN.items()})


@pytest.mark.parametrize("is_live", [False, True], ids=["blind", "live"])
@pytest.mark.parametrize("is_new", [False, True], ids=["v1.25", "paged"])
def test_a_phase_from_prepare_to_rank(codabench, site, tmp_path, is_live, is_new):
    rules = yaml.safe_load(LIGHT_PROTOCOL) | {"overall": {"rule": "columns", "columns": ["R1"]}}
    (tmp_path / "light.yaml").write_text(yaml.safe_dump(rules))
    organiser = Organiser(tmp_path, tmp_path / "light.yaml", live=is_live)
    organiser.build()
    bundle, owners = organiser.bundle("codabench"), ["lay-lab", "lay-lab", "team-42", "late"]

    def worker(upload):
        job = tmp_path / f"job-{len(site.records)}"
        write(job / "input/ref", bundle.archive(1, "reference_data"))
        write(job / ("ingested_program" if is_new else "input/res"), unzip(upload))
        assert scoring_program.main([str(job / "input"), str(job / "output")]) == 0
        file = next(
            filter(lambda p: p.exists(), (job / "output" / f"scores.{e}" for e in ("json", "txt")))
        )
        scores = {key: f"{score:.10f}" for key, score in yaml.safe_load(file.read_text()).items()}
        return {"owner": owners[len(site.records)], "scores": scores}

    site.paged, site.serves_datasets, site.worker = is_new, not is_new, worker
    site.is_blind = bundle.settings["phases"][1]["hide_score_output"]
    upload = "upload", tmp_path / "dist/codabench.zip"
    if is_live and not is_new:
        assert (codabench(*upload).code, site.datasets) == (4, {})
        site.serves_datasets = False  # its administrators have closed that address
    assert codabench(*upload).code == 0

    for share in (0.3, 0.8, 0.5, 1):
        folder, public = system(tmp_path / f"run-{share}", share), tmp_path / "test/public"
        ran = codabench("submit", folder, "--phase", PHASE, "--references", public)
        assert ran.code == 0, ran.err
        assert bool(re.search(r"^R1: 0\.\d{4}0{6}$", ran.out, re.MULTILINE)) == is_live
    site.stored_when["/4.zip"] = "Mon, 03 Jun 2030 08:00:00 GMT"  # replaced after the deadline
    site.add(record(5) | {"scores": site.records[1]["scores"]})  # the organiser re-runs the first
    site.reruns[5] = 1

    pulled, results, references = (tmp_path / n for n in ("pulled", "results", "test/references"))
    assert codabench("pull", "--phase", PHASE, "--out", pulled).code == 0
    assert layscore("score", pulled, "--references", references, "--out", results).code == 0
    flags = "--protocol", references / "protocol.yaml", "--pick", "latest", "--deadline", DEADLINE
    ran = layscore("rank", results, pulled, *flags, "--format", "json", "--resamples", 20)
    assert ran.code == 0, ran.err
    assert [row["name"] for row in json.loads(ran.out)["ranking"]] == ["lay-lab", "team-42"]


def test_what_a_blind_phase_accepts_the_organiser_can_score(tmp_path):
    """The public inputs lack the records' key, so a participant numbers them."""
    for name, records in HIDDEN.items():
        keyed = [{"pmid": f"p{n}"} | r | {"id": None} for n, r in enumerate(records)]
        write_records(tmp_path / f"official/{name}.jsonl", keyed)
        rows = [{"id": n, "summary": r["lay_summary"][:90]} for n, r in enumerate(records, 1)]
        write_records(tmp_path / f"input/res/{name}.jsonl", rows)
    organiser = Organiser(tmp_path, test=tmp_path / "official")
    organiser.build()
    write(tmp_path / "input/ref", organiser.bundle("codalab").archive(1, "reference_data"))
    assert scoring_program.main([str(tmp_path / "input"), str(tmp_path / "output")]) == 0
    flags = "--references", tmp_path / "test/references", "--metrics", "readability"
    ran = layscore("score", tmp_path / "input/res", *flags, "--out", tmp_path / "results")
    assert ran.code == 0, ran.err
