"""Until compare reads the texts itself."""

from typing import Any


def texts_of(entry: Any) -> Any:
    return entry.folder and entry.result and entry.result.texts_in(entry.folder)
