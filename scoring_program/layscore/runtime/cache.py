"""A content-addressed store on disk. Whatever goes wrong with it counts as a miss."""

import contextlib
import hashlib
import json
import logging
import os
import re
import secrets
from pathlib import Path

import platformdirs

log = logging.getLogger(__name__)

MAX_BYTES = 10 * 2**30
_MEMORY_BYTES = 2**30
_BLOCK = 4096  # what a file may take beyond its length
_UNWRITABLE = "Cannot write to the cache in %s (%s), so the next run will repeat this work."
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{8})?")


def default_folder() -> Path:
    return Path(os.environ.get("LAYSCORE_CACHE") or platformdirs.user_cache_dir("layscore"))


def content_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """One file per entry, with a checksum. Past `max_bytes`, the longest unused are removed."""

    def __init__(
        self, folder: Path | None, read_only: bool = False, max_bytes: int = MAX_BYTES
    ) -> None:
        self._root = folder / "layscore-v1" if folder else None
        self.writable = folder is not None and not read_only
        self._max_bytes, self._room, self._warned = max_bytes, 0, False

    def get(self, key: str) -> bytes | None:
        if self._root is None:
            return None
        path = self._root / key[:2] / key
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, content = stored[:32], stored[32:]
        if checksum != _checksum(key, content):
            return None
        if self.writable:
            with contextlib.suppress(OSError):
                os.utime(path)
        return content

    def put(self, key: str, content: bytes) -> None:
        size = len(content) + _BLOCK
        if self._root is None or not self.writable or size > self._max_bytes // 10:
            return
        path = self._root / key[:2] / key
        partial = path.with_suffix(f".{secrets.token_hex(4)}")
        try:
            if size > self._room:
                self._make_room(self._root)
            path.parent.mkdir(parents=True, exist_ok=True)
            # No fsync: the checksum catches a write that a crash cut short.
            partial.write_bytes(_checksum(key, content) + content)
            partial.replace(path)
            self._room -= size
        except OSError as error:
            with contextlib.suppress(OSError):
                partial.unlink()
            if not self._warned:
                log.warning(_UNWRITABLE, self._root.parent, error.strerror)
            self._warned = True

    def _make_room(self, root: Path) -> None:
        """Free a tenth of the bound, and use only that before looking again: others write too."""
        entries = []
        for path in root.glob("??/*"):
            if _ENTRY_NAME.fullmatch(path.name):
                with contextlib.suppress(OSError):
                    status = path.stat()
                    entries.append((status.st_mtime_ns, status.st_size + _BLOCK, path))
        self._room = self._max_bytes // 10
        excess = sum(size for _, size, _ in entries) + self._room - self._max_bytes
        for _, size, path in sorted(entries):
            if excess <= 0:
                break
            path.unlink(missing_ok=True)
            excess -= size


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


class LastCallCache(Cache):
    """Only what the last call used, so that it stays flat over a training run."""

    def __init__(self) -> None:
        super().__init__(None)
        self._current: dict[str, bytes] = {}
        self.begin_call(keeps=False)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return LastCallCache, ()

    def begin_call(self, keeps: bool) -> None:
        self._previous, self._current = self._current if keeps else {}, {}
        self._size, self.writable = 0, keeps

    def get(self, key: str) -> bytes | None:
        if (content := self._previous.pop(key, None)) is None:
            return self._current.get(key)
        self.put(key, content)
        return content

    def put(self, key: str, content: bytes) -> None:
        if self.writable and self._size + len(content) <= _MEMORY_BYTES:
            self._current[key] = content
            self._size += len(content)
