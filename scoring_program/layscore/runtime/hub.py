"""Fetching files from the Hugging Face hub, and saying why it failed."""

from __future__ import annotations

import errno
import functools
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from layscore.errors import SetupError

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")

RETRY_WAITS = (5, 20)  # seconds; the client itself retries only some requests


def cached_file(model: str, file: str) -> Path | None:
    """`model` is a hub name with an optional @revision, here and below."""
    from huggingface_hub import try_to_load_from_cache

    name, _, revision = model.partition("@")
    try:
        path = try_to_load_from_cache(name, file, revision=revision or None)
    except (OSError, ValueError):  # asking the hub will name the fault
        return None
    return Path(path) if isinstance(path, str) else None


def list_files(model: str, remedy: str) -> list[str]:
    from huggingface_hub import list_repo_files

    name, _, revision = model.partition("@")
    return _ask(lambda: list_repo_files(name, revision=revision or None), model, remedy)


def fetch_files(model: str, files: Sequence[str], remedy: str) -> Path:
    """The model's folder, named after its commit, with these files in it."""
    from huggingface_hub import hf_hub_download

    name, _, revision = model.partition("@")
    for file in files:
        if not (path := cached_file(f"{name}@{revision}", file)):
            log.info("Downloading %s of %s", file, name)
            download = functools.partial(hf_hub_download, name, file, revision=revision or None)
            path = Path(str(_ask(download, model, remedy)))
        folder = path.parents[file.count("/")]
        revision = folder.name  # one commit for every file, even if the branch moves
    return folder


def _ask(request: Callable[[], Answer], model: str, remedy: str) -> Answer:
    waits = iter(RETRY_WAITS)
    while True:
        try:
            return request()
        except Exception as error:  # the hub's client raises its own, httpx's and the system's
            cause, may_pass = _diagnose(error)
        if not may_pass or (wait := next(waits, None)) is None:
            raise SetupError(
                f"The model {model} is not on this machine and could not be downloaded: {cause} "
                f"{remedy}"
            )
        log.warning("Downloading %s failed; trying again in %d s.", model, wait)
        time.sleep(wait)


def _diagnose(error: BaseException) -> tuple[str, bool]:
    """The cause with its remedy, and whether it may pass by itself."""
    chain = list(_causes(error))
    # By name, since the client has changed its HTTP library between releases.
    kinds = {kind.__name__ for link in chain for kind in type(link).__mro__}
    responses = (getattr(link, "response", None) for link in chain)
    status = next((response.status_code for response in responses if response is not None), 0)
    elsewhere = "Run `layscore models` where huggingface.co can be reached."
    if "OfflineModeIsEnabled" in kinds:
        return f"HF_HUB_OFFLINE keeps this machine offline. {elsewhere}", False
    if "GatedRepoError" in kinds:
        return "it is gated. Accept its terms on huggingface.co, and set HF_TOKEN.", False
    if "RevisionNotFoundError" in kinds:
        return "the revision after the @ is unknown to the hub. Check it.", False
    if kinds & {"RepositoryNotFoundError", "HFValidationError"}:
        return "the name is unknown to the hub. Check it, or set HF_TOKEN if it is private.", False
    if status == 404:
        return "the hub has no such model, or it lacks a file that is needed.", False
    if status == 429:
        return "the hub has rate-limited this machine. Wait five minutes, or set HF_TOKEN.", True
    if status >= 500:
        return f"the hub is failing (HTTP {status}). Try again later.", True
    if status in (401, 403):
        return f"access was refused (HTTP {status}). Check HF_TOKEN, or: {elsewhere}", False
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"}:
        return f"this machine is offline, or the hub is blocked. {elsewhere}", False
    if "TransportError" in kinds:
        return "the connection broke or timed out. Try again.", True
    if any(getattr(link, "errno", None) == errno.ENOSPC for link in chain):
        return "the disk is full. Free some space, or move the hub's cache with HF_HOME.", False
    reason = str(error).strip().partition("\n")[0][:160].rstrip(".")
    return f"{reason}. {elsewhere}", False


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
