"""Short, safe phrases for messages."""

from __future__ import annotations

import re
from collections.abc import Sequence

# All controls but the tab and LF, the marks that turn text's direction, and half characters.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def visible(text: str) -> str:
    """Text of any length for a page or a terminal, with what could steer either spelt out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable(text: str, length: int = 120) -> str:
    """Text that somebody typed, cut short and unable to forge a log line."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:length])
    return shown + "..." if len(text) > length else shown


def first_few(items: Sequence[object], count: int = 8) -> str:
    shown = ", ".join(printable(str(item)) for item in items[:count])
    return f"{shown} and {len(items) - count:,} more" if len(items) > count else shown


def natural_key(name: str) -> tuple[list[tuple[int, str]], str]:
    """Sorts `step-2` before `step-10`, whatever the case."""
    parts = re.findall(r"([0-9]+)|([^0-9]+)", name.casefold())
    # Digits are compared by length, then as text: `int` refuses a very long run of them.
    return [(len(n.lstrip("0")), n.lstrip("0")) if n else (2**31, word) for n, word in parts], name


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def places(numbers: Sequence[int], unit: str = "line") -> str:
    """As in "lines 2, 5-9"."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    shown = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in runs[:10])
    rest = sum(b - a + 1 for a, b in runs[10:])
    label = unit if len(numbers) == 1 else unit + "s"
    return f"{label} {shown} and {rest} more" if rest else f"{label} {shown}"
