"""Copying a phase's submissions into a folder that `layscore score` and `layscore rank` read."""

import json
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from layscore.competition.codabench.site import ATTEMPTS, Records, Refused, Site
from layscore.errors import SetupError, note
from layscore.files import locked, require_free, write_atomically, write_files
from layscore.leaderboards.exports import MAX_UPLOAD_BYTES, PULL_LISTING, PULL_UPLOADS
from layscore.wording import first_few, printable

FORMAT = 1
_CLOCK_SKEW = timedelta(minutes=1)
# Evidence of who sent what, and when: a later pull does not take the site's new word for it.
_KEPT_FIELDS = ("owner", "created_when", "filename")


def pull_phase(site: Site, phase: int, out: Path) -> tuple[int, int, int]:
    """Add to what `out` holds. Count the submissions: all, downloaded now, and still missing."""
    _read_listing(out, site.url, phase)
    if not site.organises(phase):  # the site would list only this user's submissions
        raise SetupError(f"Phase {phase} is not yours. Use an organiser's token.")
    started = datetime.now(UTC).isoformat(timespec="seconds")
    listed = _list_submissions(site, phase)
    with locked(out):
        listing = _read_listing(out, site.url, phase)
        listing.setdefault("pulled_when", started)
        records = _merge({record["id"]: record for record in listing["results"]}, listed)
        listing |= {"last_pulled_when": started, "count": len(records), "results": records}
        entries = [record for record in records if not record["parent"]]
        # Saved first too, so that the readers can name each upload that a crash left out.
        _save_listing(out, listing)
        (out / PULL_UPLOADS).mkdir(exist_ok=True)
        try:
            outcomes = [_pull_upload(site, record, out / PULL_UPLOADS) for record in entries]
        finally:
            _mark_reruns(entries)
            _save_listing(out, listing)
    return len(entries), outcomes.count("downloaded"), outcomes.count("missing")


def _read_listing(out: Path, url: str, phase: int) -> dict[str, Any]:
    """Ids repeat from site to site, so only the same phase's folder can be resumed."""
    identity = {"format": FORMAT, "site": url, "phase": phase}
    try:
        if not out.exists() or all(path.name.startswith(".") for path in out.iterdir()):
            return identity | {"results": []}
        listing = dict(json.loads((out / PULL_LISTING).read_bytes()))
        if identity.items() <= listing.items() and all("id" in r for r in listing["results"]):
            require_free(out, [PULL_LISTING], adopted=[PULL_LISTING])
            return listing
    except (OSError, ValueError, LookupError, TypeError):
        pass
    raise SetupError(f"{out} holds no pull of phase {phase} from {url}. Choose a new --out.")


def _save_listing(out: Path, listing: dict[str, Any]) -> None:
    write_files(out, {PULL_LISTING: json.dumps(listing, indent=1) + "\n"}, adopted=[PULL_LISTING])


def _list_submissions(site: Site, phase: int) -> Records:
    """A deletion between two pages skips a row, so the rest is counted."""
    for _ in range(ATTEMPTS):
        records, expected = site.get_all("submissions/", phase=phase)
        if len(records) == expected:
            return records
    raise SetupError(f"Codabench counts {expected} submissions but listed {len(records)}. Retry.")


def _merge(earlier: Records, listed: Records) -> list[dict[str, Any]]:
    """Newest first. Only a job's progress is renewed, and a deleted submission stays."""
    gone = {n: record | {"deleted": True} for n, record in earlier.items() if n not in listed}
    if gone:
        handles = first_few([_handle(record) for record in gone.values()])
        note(f"Warning: deleted from the site, but kept here, so `rank` counts them: {handles}.")
    for number in earlier.keys() & listed.keys():
        first, latest = earlier[number], listed[number]
        kept = [*_KEPT_FIELDS, *([] if latest.get("scores") else ["scores"])]
        listed[number] = first | latest | {field: first[field] for field in kept if field in first}
        listed[number].pop("deleted", None)
    return [record for _, record in sorted((listed | gone).items(), reverse=True)]


def _pull_upload(site: Site, record: dict[str, Any], folder: Path) -> str:
    """An upload that `folder` has is kept: its owner may have replaced it since."""
    path, handle = folder / f"{record['id']:d}.zip", _handle(record)
    is_held = zipfile.is_zipfile(path)
    if record.get("deleted") or (is_held and "stored_as" in record):
        return "kept"
    try:
        content, stored = site.download_zip(_locate(site, record), MAX_UPLOAD_BYTES)
    except SetupError as error:
        note(f"{'Kept, but not compared' if is_held else 'Not pulled'}: {handle}: {error}")
        return "kept" if is_held else "missing"
    if not is_held:
        write_atomically(path, content)
    if content != path.read_bytes():
        note(f"Warning: {handle} was replaced on the site. The first copy is kept.")
    elif stored:
        record["stored_when"] = stored.isoformat()
        if stored > (created := datetime.fromisoformat(record["created_when"])) + _CLOCK_SKEW:
            note(
                f"Warning: {handle} is dated {created:%Y-%m-%d %H:%M:%S%z}, but its file was "
                f"stored on {stored:%Y-%m-%d %H:%M:%S%z}. `rank --deadline` goes by the later."
            )
    return "kept" if is_held else "downloaded"


def _locate(site: Site, record: dict[str, Any]) -> str:
    """The upload's signed address. One at a time: the site fails a whole request for one bad id."""
    if record["filename"] == "Deleted File":
        raise Refused("Its file was deleted from the site.")
    body = {"pks": [record["id"]]}
    for file in site.send("POST", "submissions/download_many/", body, repeatable=True):
        if file["name"].startswith(f"{record['id']}_") and file["url"]:
            # Each upload has a path of its own, which only its re-runs share.
            record["stored_as"] = urlsplit(file["url"]).path
            return str(file["url"])
    raise Refused("The site has no address for its file.")


def _mark_reruns(entries: list[dict[str, Any]]) -> None:
    originals: dict[tuple[str, str], int] = {}
    for record in reversed(entries):
        if "stored_as" in record:
            original = originals.setdefault((record["owner"], record["stored_as"]), record["id"])
            if original != record["id"]:
                record["rerun_of"] = original


def _handle(record: dict[str, Any]) -> str:
    """As `layscore rank --exclude` names a submission."""
    return f"{printable(record['owner'])}#{record['id']}"
