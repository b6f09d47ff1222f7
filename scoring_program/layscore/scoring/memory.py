"""The cache of a scorer that writes nothing to the disk."""

from layscore.runtime.cache import Cache

_MAX_BYTES = 2**30


class LastCallCache(Cache):
    """Only what the last call used, so that it stays flat over a training run.

    Validation meets the same references each time.
    """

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
        if self.writable and self._size + len(content) <= _MAX_BYTES:
            self._current[key] = content
            self._size += len(content)
