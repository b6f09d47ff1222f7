"""Sending a bundle or a submission to Codabench, and waiting for what becomes of it."""

import contextlib
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from layscore.competition.codabench.site import Refused, Site
from layscore.competition.manifest import MANIFEST
from layscore.errors import SetupError, note, refusal
from layscore.files import write_zip
from layscore.wording import printable

# Seconds. The site gives up unpacking after an hour, and takes the scores just after "Finished".
_UNPACKING, _SCORING, _SCORES = 3600, 12 * 3600, 120
_SITE_LEAKS = (
    "This site serves reference data to anyone, without a login, and the bundle holds a live "
    "phase's hidden references. {} Prepare that phase without --live, or have the site upgraded "
    "(github.com/codalab/codabench/pull/2348)."
)


class Failed(Exception):
    """A submission got no scores."""


def upload_bundle(site: Site, bundle: Path) -> int:
    """Create a new, unpublished competition, and return its id."""
    is_secret = _holds_hidden_references(bundle)
    if is_secret and _serves_a_decoy(site):
        raise SetupError(_SITE_LEAKS.format("The bundle was not sent."))
    key, reply = site.store(bundle, "competition_bundle")
    for _ in _polling(_UNPACKING):
        creation = site.get(f"competitions/{reply['status_id']}/creation_status/")
        if creation["status"] == "Finished":
            if is_secret:
                _withdraw_if_served(site, creation["resulting_competition"], key)
            return int(creation["resulting_competition"])
        if creation["status"] == "Failed":
            raise SetupError(f"Codabench refused {bundle}: {creation['details']}")
    raise SetupError(f"Codabench is still unpacking {bundle}. Look for it on the site later.")


def _holds_hidden_references(bundle: Path) -> bool:
    """Reference data counts as hidden unless it is the public data, or was prepared as public."""

    def is_hidden(phase: dict[str, Any]) -> bool:
        task = settings["tasks"][phase["tasks"][0]]
        data = zipfile.ZipFile(archive.open(task["reference_data"]))
        if MANIFEST in data.namelist() and b"references: public" in data.read(MANIFEST):
            return False
        public = {m.CRC for m in zipfile.ZipFile(archive.open(phase["public_data"])).infolist()}
        return any(m.CRC not in public and m.filename != MANIFEST for m in data.infolist())

    faults = OSError, LookupError, TypeError, zipfile.BadZipFile, yaml.YAMLError
    with contextlib.suppress(*faults), zipfile.ZipFile(bundle) as archive:
        settings = yaml.safe_load(archive.read("competition.yaml"))
        # Codabench would accept CodaLab's bundle, but end its phases a day early.
        if settings["version"] == 2:
            return any(map(is_hidden, settings.get("phases", ())))
    raise SetupError(f"{bundle} is not the codabench.zip that `layscore bundle` writes.")


def _serves_a_decoy(site: Site) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        decoy = write_zip(Path(folder, "layscore-check.zip"), {"empty.txt": b""})
        key, _ = site.store(decoy, "reference_data")
    try:
        return site.serves_to_anyone(key)
    finally:
        with contextlib.suppress(SetupError):  # it holds nothing
            site.delete_dataset(key)


def _withdraw_if_served(site: Site, competition: int, bundle_key: str) -> None:
    """Deleting a competition leaves its datasets on the site, so each is deleted too."""
    tasks = [task for phase in site.phases(competition) for task in phase.get("tasks", ())]
    datasets = [dataset for task in tasks for dataset in task.get("public_datasets", ())]
    keys = [dataset["key"] for dataset in datasets if dataset["type"] == "reference_data"]
    if any(map(site.serves_to_anyone, keys)):
        try:
            site.send("DELETE", f"competitions/{competition}/")
            for key in dict.fromkeys([*keys, bundle_key]):
                site.delete_dataset(key)
            outcome = "The new competition and its data were deleted again."
        except SetupError as error:
            outcome = f"{error} DELETE competition {competition} and its Resources there NOW."
        raise SetupError(_SITE_LEAKS.format(outcome))


def submit(site: Site, upload: Path, phase: dict[str, Any]) -> int:
    """Enter a zip in a phase, and return the submission's id."""
    if not zipfile.is_zipfile(upload):
        remedy = "Give a zip, or add --references to have it checked and packed."
        raise refusal(printable(str(upload)), "This is not a readable zip.", remedy)
    # Older sites check the dates in their web form alone.
    if phase["status"] != "Current" and not site.organises(phase["id"]):
        raise SetupError(f"The phase {printable(phase['name'])} is not open. Nothing was sent.")
    if not (allowance := site.get(f"can_make_submission/{phase['id']}/"))["can"]:
        raise SetupError(f"Codabench says: {printable(allowance['reason'])}. Nothing was sent.")
    key, _ = site.store(upload, "submission")
    return int(site.send("POST", "submissions/", {"data": key, "phase": phase["id"]})["id"])


def await_scoring(site: Site, submission: int, phase: dict[str, Any]) -> dict[str, str]:
    """Every column's score, or none in a blind phase. Raises `Failed`."""
    status = None
    for _ in _polling(_SCORING):
        record = site.get(f"submissions/{submission}/")
        if record["status"] != status:
            note(f"  {printable(status := record['status'])}")
        if status in ("Finished", "Failed", "Cancelled"):
            break
    else:
        raise Failed(f"Its status is still {status}. Look for it on the site later.")
    if status == "Finished" and phase.get("hide_score_output") and not record["scores"]:
        return {}  # how a bundle marks a blind phase

    board = site.get(f"phases/{record['phase']}/get_leaderboard/")
    columns = [column["key"] for task in board["tasks"] for column in task["columns"]]
    for _ in _polling(_SCORES):  # they arrive one at a time
        record = site.get(f"submissions/{submission}/")
        if record["status"] != "Finished":
            raise Failed(_failure(site, record))
        scores = {score["column_key"]: score["score"] for score in record["scores"]}
        if scores and scores.keys() >= set(columns):
            return {key: scores[key] for key in columns or scores}
    raise Failed("It finished, but the site lacks its scores. Tell the organisers.")


def _failure(site: Site, record: dict[str, Any]) -> str:
    with contextlib.suppress(Refused):  # the phase hides its logs
        logs = site.get(f"submissions/{record['id']}/get_details/")["logs"]
        errors = [site.read_text(log["data_file"]) for log in logs if "stderr" in log["name"]]
        if text := "\n".join(errors).strip():
            return text
    details = printable(record["status_details"] or record["status"])
    return f"It failed without a log ({details}). Run `layscore check`, or tell the organisers."


def _polling(seconds: float) -> Iterator[None]:
    """Yield at once, then after growing pauses that add up to `seconds`."""
    waited, pause = 0.0, 1.0
    yield
    while waited < seconds:
        time.sleep(pause)
        waited, pause = waited + pause, min(pause * 1.3, 30)
        yield
