"""From a file's bytes to text, and what every reader raises where it cannot go on."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from charset_normalizer import from_bytes

from layscore.errors import SetupError, refusal
from layscore.wording import printable

SAVE_AS_TEXT = "Save it as plain UTF-8 text."

# UTF-16 and UTF-32 write a zero byte in every space. Offered for other files too, they win on
# short ones: "Hi.\n" is read as two Chinese characters.
_WITH_ZEROS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_WITHOUT_ZEROS = ["utf_8", "utf_16", "cp1252"]
_SIGNATURES = {
    b"%PDF-": "a PDF file",
    b"Rar!\x1a": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"\x1f\x8b": "a gzip file",
    b"\xfd7zXZ": "an xz file",
    b"BZh91AY": "a bzip2 file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"{\\rtf": "a rich-text (RTF) file",
    b"PAR1\x15": "a Parquet file",
    b"PK\x03\x04": "a zip archive",
}
_OFFICE_PARTS = {b"word/document.xml": "a Word file", b"xl/workbook": "an Excel file"}
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")
# Accents, Greek, punctuation, or a word in another script. Not any valid sequence: É” is one too.
_UTF8_SEQUENCE = re.compile(
    rb"[\xc2\xc3\xce\xcf][\x80-\xbf]|\xe2[\x80-\xbf]{2}|(?:[\xc2-\xf4][\x80-\xbf]{1,3}){2}"
)


class Unreadable(Exception):
    """A fault in a file. The caller knows the file's name, and whose fault it is."""

    def __init__(self, message: str, remedy: str, line: int | None = None, quote: str = "") -> None:
        self.message, self.remedy, self.line = message, remedy, line
        self.quote = quote  # apart from the message, since a reference file is never quoted

    def __str__(self) -> str:
        return f"{self.message}: {printable(self.quote)}" if self.quote else self.message


@contextlib.contextmanager
def as_refusal(name: str) -> Iterator[None]:
    """Blame the submission for a fault in its file `name`."""
    try:
        yield
    except Unreadable as fault:
        raise refusal(name, f"{fault}.", fault.remedy, fault.line) from None
    except OSError as error:
        raise refusal(name, f"It cannot be read: {error.strerror}.", "Check the path.") from None


@contextlib.contextmanager
def as_setup_error(name: object, remedy: str = "", *, is_secret: bool = False) -> Iterator[None]:
    """Blame the setup for a fault in the file `name`."""
    try:
        yield
    except Unreadable as fault:
        place = f"{name}, line {fault.line}" if fault.line else name
        message = fault.message if is_secret else fault
        raise SetupError(f"{place}: {message}. {remedy or fault.remedy}") from None
    except OSError as error:
        raise SetupError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


class Decoded(NamedTuple):
    text: str  # lines end in LF; among such lines, a lone CR is left as it is
    is_unicode: bool  # else it was read as Windows-1252


def decode(data: bytes) -> Decoded:
    if kind := foreign_format(data):
        raise Unreadable(f"This is {kind}, not text", SAVE_AS_TEXT)
    encodings = _WITH_ZEROS if b"\0" in data else _WITHOUT_ZEROS
    found = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    # Not best(): it prefers Windows-1252 to valid UTF-8 for some real summaries with Greek letters.
    match = min(found, key=lambda match: match.encoding == "cp1252", default=None)
    # Real UTF-8 elsewhere in the file means damage, not another encoding.
    if match is None or (match.encoding == "cp1252" and _UTF8_SEQUENCE.search(data)):
        raise _damage(data)
    text = str(match).replace("\r\r\n", "\n").replace("\r\n", "\n")
    text = text if "\n" in text else text.replace("\r", "\n")
    _refuse_binary(text)
    # Joined files keep each part's byte-order mark, and DOS tools end a file with Ctrl-Z.
    text = text.replace("\n\ufeff", "\n").lstrip("\ufeff").rstrip("\x1a")
    return Decoded(text, match.encoding != "cp1252")


def unfenced(text: str) -> str:
    """Without a Markdown code fence around all of it, and with each line in its place."""
    if text.startswith("```") and (inside := text.rstrip()).endswith("\n```"):
        return inside[inside.index("\n") : -3]
    return text


def on_one_line(text: str) -> str:
    # A text of more lines is refused anyway, and splitting all of it could take gigabytes.
    lines = text.replace("\r", "\n").split("\n", 100_000)
    return " ".join(filter(None, map(str.strip, lines)))


def foreign_format(data: bytes) -> str | None:
    """What the file is, where its first bytes show that it is no plain text."""
    parts = _OFFICE_PARTS.items() if data.startswith(b"PK\x03\x04") else ()
    if kinds := [kind for part, kind in parts if part in data]:
        return kinds[0]
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:100]:
        return "a tar archive"
    return next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)


def _refuse_binary(text: str) -> None:
    sample = text[:65536]
    if len(_CONTROL.findall(sample)) > 2 + len(sample) // 50:
        raise Unreadable("This is binary content, not text", SAVE_AS_TEXT)
    if (zero := text.find("\0")) >= 0:
        line = text.count("\n", 0, zero) + 1
        raise Unreadable("This is binary content (a zero byte), not text", SAVE_AS_TEXT, line)


def _damage(data: bytes) -> Unreadable:
    meant = "UTF-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "UTF-8"
    _refuse_binary(text := data.decode(meant, "replace"))
    message = f"A character is not valid {meant}; the file is damaged or mixes encodings"
    line = text.count("\n", 0, text.find("\ufffd")) + 1
    return Unreadable(message, "Retype that character, and save the whole file as UTF-8.", line)
