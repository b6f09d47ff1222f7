"""What a scorer holds between calls: its models, and the states of its last references."""

from __future__ import annotations

import sys

from layscore.metrics import Context
from layscore.runtime.cache import Cache
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.runtime import Runtime

_MAX_BYTES = 2**30


class Kept:
    def __init__(self) -> None:
        self._contexts: dict[tuple[str, Checkpoint | None], Context] = {}

    def context(self, metric: str, runtime: Runtime, checkpoint: Checkpoint | None) -> Context:
        return self._contexts.setdefault((metric, checkpoint), Context(runtime, checkpoint))

    def release(self) -> None:
        for context in self._contexts.values():
            context.kept.clear()
        if "layscore.runtime.devices" in sys.modules:  # else no model ran, and torch is not wanted
            from layscore.runtime.devices import release_memory

            release_memory()


class LastCallCache(Cache):
    """In memory, and only what the last call used, so that it stays flat over a training run.

    Validation meets the same references each time. It stays empty until a call begins.
    """

    def __init__(self) -> None:
        super().__init__(None)
        self.clear()

    def clear(self) -> None:
        self._current: dict[str, bytes] = {}
        self._previous: dict[str, bytes] = {}
        self._size, self.writable = 0, False

    def begin_call(self) -> None:
        self._previous, self._current = self._current, {}
        self._size, self.writable = 0, True

    def get(self, key: str) -> bytes | None:
        if (content := self._previous.pop(key, None)) is None:
            return self._current.get(key)
        self.put(key, content)
        return content

    def put(self, key: str, content: bytes) -> None:
        if self.writable and self._size + len(content) <= _MAX_BYTES:
            self._current[key] = content
            self._size += len(content)
