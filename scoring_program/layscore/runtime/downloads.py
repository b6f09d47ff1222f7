"""Published files that are not on the model hub. They are kept beside the hub's models."""

from __future__ import annotations

import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path

from layscore.errors import SetupError
from layscore.files import write_atomically

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Download:
    url: str
    checksum: str  # ALGORITHM:HEX

    @property
    def path(self) -> Path:
        # Under HF_HOME, so that whatever carries the models, such as the image, carries these.
        caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
        home = Path(os.environ.get("HF_HOME") or caches / "huggingface").expanduser()
        return home / "assets" / "layscore" / self.url.rpartition("/")[2]

    def matches(self, content: bytes) -> bool:
        algorithm, _, expected = self.checksum.partition(":")
        return hashlib.new(algorithm, content, usedforsecurity=False).hexdigest() == expected

    def fetch(self, remedy: str) -> Path:
        """The file on this machine, downloaded if need be. `remedy` ends the error message."""
        path = self.path
        if not path.is_file():
            try:
                content = self._download()
            except OSError as error:
                raise SetupError(
                    f"{path.name} is not on this machine and could not be downloaded ({error}). "
                    f"Run `layscore models` where {self.url} can be reached, or save that file "
                    f"as {path}. {remedy}"
                ) from None
            write_atomically(path, content)
        return path

    def _download(self) -> bytes:
        from http.client import HTTPException
        from urllib.request import urlopen

        if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
            raise OSError("HF_HUB_OFFLINE is set")
        log.info("Downloading %s", self.url)
        try:
            with urlopen(self.url, timeout=_TIMEOUT_SECONDS) as response:
                content: bytes = response.read()
        except HTTPException as error:
            raise OSError("the answer broke off") from error
        if not self.matches(content):
            raise OSError("what arrived is not the published file")
        return content
