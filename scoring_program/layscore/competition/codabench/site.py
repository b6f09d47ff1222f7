"""Requests to one Codabench site, which gets the token, and to its storage, which never does."""

import contextlib
import io
import itertools
import os
import re
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, TypeVar

import httpx

from layscore.errors import SetupError
from layscore.wording import printable

TOKEN_VARIABLE = "CODABENCH_TOKEN"
ATTEMPTS = 5
_PASSING = (408, 429, 500, 502, 503, 504)
_LONGEST_PAUSE = 60  # seconds
_TIMEOUT = httpx.Timeout(180, connect=20)  # an unpaged listing is slow to come

Value = TypeVar("Value")
Records = dict[int, dict[str, Any]]  # by id, as the site lists them


class Refused(SetupError):
    """A final answer: asking again would not help."""


@contextlib.contextmanager
def connect(url: str) -> Iterator["Site"]:
    """`url` is the address of the site, or of a competition's page on it."""
    origin, competition = _parse_address(url)
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    # Without a token, Codabench's listing silently holds the leaderboard's entries alone.
    if not re.fullmatch(r"[A-Za-z0-9_-]+", token):
        raise SetupError(f"Set {TOKEN_VARIABLE} to the token from {origin}/api/api-token-auth/.")
    headers = {"Authorization": f"Token {token}", "Accept": "application/json"}
    with (
        httpx.Client(base_url=f"{origin}/api/", headers=headers, timeout=_TIMEOUT) as api,
        httpx.Client(timeout=_TIMEOUT) as storage,
    ):
        yield Site(origin, competition, api, storage)


def _parse_address(text: str) -> tuple[str, int | None]:
    with contextlib.suppress(httpx.InvalidURL):
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host:
            page = re.match(r"/competitions/(\d+)", url.path)
            return _origin(url), int(page[1]) if page else None
    raise SetupError("--url must be the site's or the competition's address, with its https://.")


def _origin(url: httpx.URL) -> str:
    """All of an address that may be shown: the rest can hold a password or a signature."""
    return f"{url.scheme}://{url.netloc.decode()}"


@dataclass(frozen=True)
class Site:
    url: str
    competition: int | None  # where the address named one
    _api: httpx.Client
    _storage: httpx.Client

    def get(self, path: str, **query: str | int) -> Any:
        return self.send("GET", path, body=None, repeatable=True, **query)

    def get_all(self, path: str, **query: str | int) -> tuple[Records, int]:
        """Every page's records, and how many the site counts. Older sites send all at once."""
        records: Records = {}
        # Pages are asked for by number: behind a proxy, `next` can name another scheme or host.
        for number in itertools.count(1):
            page = self.get(path, **query, page=number, page_size=100)
            if isinstance(page, list):
                records = {row["id"]: row for row in page}
                return records, len(records)
            if number == 1:
                expected = page["count"]
            new = {row["id"]: row for row in page["results"] if row["id"] not in records}
            records |= new
            if not (new and page["next"]):
                break
        return records, expected

    def send(
        self, method: str, path: str, body: object = None, repeatable: bool = False, **query: Any
    ) -> Any:
        """A request that creates something is sent once: its reply may be all that was lost."""

        def request() -> Any:
            response = self._api.request(method, path, params=query, json=body).raise_for_status()
            try:
                return None if response.status_code == 204 else response.json()
            except ValueError:
                raise SetupError(f"{self.url} does not answer as Codabench. Check --url.") from None

        return _retrying(request, f"{method} /api/{path}", ATTEMPTS if repeatable else 1)

    def store(self, path: Path, kind: str) -> tuple[str, Any]:
        """Upload a zip as a dataset of this kind. Return its key, and the site's last reply."""
        size = path.stat().st_size
        body = {"type": kind, "request_sassy_file_name": path.name, "file_size": size}
        dataset = self.send("POST", "datasets/", body)

        def request() -> None:
            # The type is part of the signature. Azure needs the second header; others ignore it.
            headers = {"Content-Type": "application/zip", "x-ms-blob-type": "BlockBlob"}
            with path.open("rb") as file:
                url = dataset["sassy_url"]
                self._storage.put(url, content=file, headers=headers).raise_for_status()

        _retrying(request, "the upload")
        return dataset["key"], self.send("PUT", f"datasets/completed/{dataset['key']}/")

    def download_zip(self, signed_url: str, limit: int) -> tuple[bytes, datetime | None]:
        """A stored zip, and when the storage received it."""

        def request() -> tuple[bytes, datetime | None]:
            with self._storage.stream("GET", signed_url) as response, io.BytesIO() as file:
                for chunk in response.raise_for_status().iter_bytes():
                    if file.write(chunk) and file.tell() > limit:
                        raise Refused(f"It is larger than {limit // 2**20} MiB.")
                if not zipfile.is_zipfile(file):  # a maintenance page, or a body cut short
                    raise httpx.ReadError("what came is no whole zip", request=response.request)
                with contextlib.suppress(ValueError):
                    stored = parsedate_to_datetime(response.headers.get("Last-Modified", ""))
                    return file.getvalue(), stored.replace(tzinfo=UTC)
                return file.getvalue(), None

        return _retrying(request, "the download")

    def read_text(self, signed_url: str) -> str:
        return _retrying(lambda: self._storage.get(signed_url).raise_for_status().text, "the log")

    def serves_to_anyone(self, key: str) -> bool:
        """Whether a request without the token gets this dataset, as on Codabench v1.25."""

        def request() -> bool:
            response = self._storage.get(f"{self.url}/datasets/download/{key}/")
            if response.status_code in _PASSING:  # no answer either way
                response.raise_for_status()
            # A site that protects it may redirect too, to its own login page.
            target = response.next_request
            return response.is_success or bool(target and "login" not in target.url.path)

        return _retrying(request, "the check of its downloads")

    def delete_dataset(self, key: str) -> None:
        for number, dataset in self.get_all("datasets/", key=key)[0].items():
            if dataset["key"] == key:
                self.send("DELETE", f"datasets/{number}/")

    def organises(self, phase: int) -> bool:
        competitions, _ = self.get_all("competitions/", mine="true", type="any")
        newest_first = sorted(competitions, reverse=True)
        return any(found["id"] == phase for n in newest_first for found in self.phases(n))

    def phases(self, competition: int) -> list[dict[str, Any]]:
        return sorted(self.get(f"competitions/{competition}/")["phases"], key=lambda p: p["index"])

    def find_phase(self, number: int | None, *, or_open: bool = False) -> dict[str, Any]:
        """The phase with this id or, where allowed, the one that the competition has open."""
        if self.competition is None:
            if number is None:
                raise SetupError("Give --phase ID, or the competition's address as --url.")
            return dict(self.get(f"phases/{number}/"))
        phases = self.phases(self.competition)
        for phase in phases:
            is_open = phase["status"] == "Current"
            if phase["id"] == number or (number is None and or_open and is_open):
                return phase
        listed = "".join(f"\n  {describe_phase(phase)}" for phase in phases)
        raise SetupError(f"Choose one of this competition's phases:{listed}")


def describe_phase(phase: dict[str, Any]) -> str:
    end = f"to {phase['end']}" if phase["end"] else "onwards"
    return f"--phase {phase['id']}: {printable(phase['name'])}, {phase['start']} {end}"


def _retrying(request: Callable[[], Value], what: str, attempts: int = ATTEMPTS) -> Value:
    for attempt in range(1, attempts + 1):
        pause = 2 ** (attempt - 1)
        try:
            return request()
        except httpx.HTTPStatusError as error:
            response = error.response
            fault = f"{_origin(response.url)} answered {what} with {response.status_code}"
            if response.status_code not in _PASSING:
                raise Refused(f"{fault}. {_explain(response)}") from None
            if (asked := response.headers.get("Retry-After", "")).isdecimal():
                pause = min(int(asked), _LONGEST_PAUSE)
        except httpx.RequestError as error:
            reason = str(error).rstrip(".") or type(error).__name__
            fault = f"{_origin(error.request.url)} did not answer {what} ({reason})"
        if attempt < attempts:
            time.sleep(pause)
    if attempts == 1:
        raise SetupError(f"{fault}. Before you try again, look on the site: it may have arrived.")
    raise SetupError(f"{fault}, {attempts} times. Check that it is up, and try again.")


def _explain(response: httpx.Response) -> str:
    if response.next_request:
        return f"It redirects to {_origin(response.next_request.url)}. Check --url."
    if not (token := response.request.headers.get("Authorization", "").removeprefix("Token ")):
        return "The file is gone, or its signed address has expired."
    said = printable(response.text.replace(token, "..."), 400)
    return f"It says {said}. Check --url, --phase, and that {TOKEN_VARIABLE}'s user may do this."
