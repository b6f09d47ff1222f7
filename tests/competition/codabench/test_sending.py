import json

import pytest

from layscore.files import folder_members, write_zip
from tests.competition.codabench.local_site import (
    CLOSED_PHASE,
    ENTRANT_TOKEN,
    PHASE,
    TOKEN,
    Reply,
    record,
)
from tests.competition.competitions import SAMPLE, Organiser, unzip

SCORES = {"R1": "45.1200000000", "Grade": "11.5000000000"}
PLAIN = SAMPLE / "systems" / "plain"


@pytest.fixture
def bundle(tmp_path):
    return write_zip(tmp_path / "codabench.zip", {"competition.yaml": b"version: 2\ntitle: T\n"})


@pytest.fixture
def entry(tmp_path, site):
    site.progress = [record(1, scores=SCORES)]
    return write_zip(tmp_path / "run.zip", folder_members(PLAIN))


def test_upload_waits_for_the_competition_and_names_its_phases(codabench, site, bundle):
    site.creation.insert(0, {"status": "Starting"})
    site.faults["sent.zip"] = [Reply(status=503)]
    ran = codabench("upload", bundle)
    assert ran.code == 0
    assert ran.out.splitlines() == [
        f"Created {site.url}/competitions/3/, not yet published.",
        "  --phase 6: Validation, 2030-03-01T00:00:00Z to 2030-04-30T23:59:59Z",
        "  --phase 7: Test, 2030-05-01T00:00:00Z onwards",
    ]
    assert site.files["/sent.zip"] == bundle.read_bytes()
    assert json.loads(site.sent("POST", "datasets/")[0].body) == {
        "type": "competition_bundle",
        "request_sassy_file_name": "codabench.zip",
        "file_size": bundle.stat().st_size,
    }


@pytest.fixture(scope="module")
def live_bundle(tmp_path_factory):
    (organiser := Organiser(tmp_path_factory.mktemp("live"), live=True)).build()
    return organiser.folder / "dist/codabench.zip"


def test_hidden_references_are_never_sent_to_a_site_that_serves_them(codabench, site, live_bundle):
    site.serves_datasets = True
    ran = codabench("upload", live_bundle)
    assert (ran.code, ran.out, site.datasets) == (4, "", {})
    assert "The bundle was not sent" in ran.err
    assert [list(unzip(r.body)) for r in site.storage_requests] == [["empty.txt"]]


def test_references_that_turn_out_to_be_served_are_deleted_again(codabench, site, live_bundle):
    site.faults["download/hidden/"] = [Reply(b"the references")] * 2
    ran = codabench("upload", live_bundle)
    assert (ran.code, site.datasets, len(site.sent("DELETE", "competitions/3/"))) == (4, {}, 1)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(status=302, headers={"Location": "/accounts/login?next=/datasets/"}), 0),
        (Reply(status=404), 0),
        (Reply(status=503), 4),
    ],
)
def test_only_a_site_that_denies_the_decoy_gets_them(codabench, site, live_bundle, reply, code):
    site.faults["download/key1/"] = [reply] * 5
    assert codabench("upload", live_bundle).code == code
    assert (site.files["/sent.zip"] == live_bundle.read_bytes()) == (code == 0)
    assert not [
        r for r in site.api_requests if "download" in r.path and "Authorization" in r.headers
    ]


def test_a_blind_bundle_of_the_release_counts_as_hidden(codabench, site, live_bundle, tmp_path):
    members = unzip(live_bundle.read_bytes())
    references = write_zip(tmp_path / "ref.zip", {"protocol.yaml": b"phase: {blind: true}"})
    old = write_zip(tmp_path / "old.zip", members | {"reference_data_2.zip": references})
    site.serves_datasets = True
    assert codabench("upload", old).code == 4


def test_upload_shows_why_the_site_refused_the_bundle(codabench, site, bundle):
    site.creation = [{"status": "Failed", "details": "Unable to find image: logo.png"}]
    ran = codabench("upload", bundle)
    assert ran.code == 4
    assert "Unable to find image: logo.png" in ran.err


@pytest.mark.parametrize("members", [{"competition.yaml": b"title: T\n"}, {"plos.txt": b""}, None])
def test_only_codabenchs_bundle_is_uploaded(codabench, site, tmp_path, members):
    if members:
        write_zip(tmp_path / "other.zip", members)
    ran = codabench("upload", tmp_path / "other.zip")
    assert (ran.code, site.api_requests) == (4, [])
    assert "is not the codabench.zip" in ran.err


def test_submit_waits_until_every_score_has_arrived(codabench, site, entry):
    early = [record(1, status=status) for status in ("Submitted", "Running", "Finished")]
    site.progress[:0] = [*early, record(1), record(1, scores={"R1": SCORES["R1"]})]
    ran = codabench("submit", entry, "--phase", PHASE)
    assert (ran.code, ran.out) == (0, "R1: 45.1200000000\nGrade: 11.5000000000\n")
    assert site.files["/sent.zip"] == entry.read_bytes()


def test_submit_waits_for_no_scores_in_a_blind_phase(codabench, site, entry, pauses):
    site.is_blind, site.progress = True, [record(1)]
    ran = codabench("submit", entry, "--phase", PHASE)
    assert (ran.code, pauses) == (0, []) and "is accepted" in ran.out


def test_a_competitions_address_selects_its_open_phase(codabench, site, entry):
    ran = codabench("submit", entry, url=f"{site.url}/competitions/3/?secret_key=1#/results-tab")
    assert ran.code == 0
    assert json.loads(site.sent("POST", "submissions/")[0].body) == {"data": "key1", "phase": PHASE}


@pytest.mark.parametrize("scores", [{}, {"R1": "1.0"}])
def test_finished_without_all_scores_is_a_failure(codabench, site, entry, scores):
    site.progress = [record(1, scores=scores)]
    ran = codabench("submit", entry, "--phase", PHASE)
    assert (ran.code, ran.out) == (4, "")
    assert "lacks its scores" in ran.err


@pytest.mark.parametrize(
    ("log", "code", "shown"),
    [
        ("The submission was refused:\n  - plos.txt: too short", 3, "\n  - plos.txt: too short"),
        ("Setup error (the submission is not to blame): no GPU", 4, "no GPU"),
        ("\x1b[2Jcleared", 4, "\\x1b[2Jcleared"),
        ("", 4, "(Soft time limit exceeded!)"),
    ],
)
def test_a_failure_shows_the_log(codabench, site, entry, log, code, shown):
    failed = record(1, status="Failed", status_details="Soft time limit exceeded!")
    site.progress = [record(1, status="Finished"), failed]
    site.files |= {"/scoring_stderr": log.encode(), "/scoring_stdout": b"chatter"}
    ran = codabench("submit", entry, "--phase", PHASE)
    assert (ran.code, ran.out) == (code, "")
    assert shown in ran.err
    assert "chatter" not in ran.err


def test_a_folder_is_checked_and_packed_where_there_are_references(codabench, site, entry):
    ran = codabench("submit", PLAIN, "--phase", PHASE, "--references", SAMPLE / "validation")
    assert ran.code == 0
    assert unzip(site.files["/sent.zip"]) == {p.name: p.read_bytes() for p in PLAIN.iterdir()}


@pytest.mark.parametrize("flags", [[], ["--references", SAMPLE / "test-public"]])
def test_a_bad_submission_is_not_sent(codabench, site, flags):
    ran = codabench("submit", PLAIN, "--phase", PHASE, *flags)
    assert (ran.code, site.sent("POST", "datasets/")) == (3, [])


def test_a_spent_quota_stops_the_upload(codabench, site, entry):
    site.allowance = {"can": False, "reason": "Reached maximum allowed submissions for this phase"}
    ran = codabench("submit", entry, "--phase", PHASE)
    assert (ran.code, site.sent("POST", "datasets/")) == (4, [])
    assert "Reached maximum" in ran.err


@pytest.mark.parametrize(("token", "code", "sent"), [(TOKEN, 0, 1), (ENTRANT_TOKEN, 4, 0)])
def test_only_organisers_submit_to_a_closed_phase(
    codabench, site, entry, monkeypatch, token, code, sent
):
    monkeypatch.setenv("CODABENCH_TOKEN", token)
    assert codabench("submit", entry, "--phase", CLOSED_PHASE).code == code
    assert len(site.sent("POST", "submissions/")) == sent


def test_a_submission_is_never_sent_twice(codabench, site, entry):
    site.faults["/api/submissions/"] = [Reply(status=502)]
    ran = codabench("submit", entry, "--phase", PHASE)
    assert (ran.code, len(site.sent("POST", "submissions/"))) == (4, 1)
    assert "it may have arrived" in ran.err
