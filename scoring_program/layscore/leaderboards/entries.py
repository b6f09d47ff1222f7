"""What every reader returns: one team's submission, with what its source says of it."""

import contextlib
import datetime as dt
import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from layscore.errors import SetupError
from layscore.results.result import Result
from layscore.wording import first_few

# Zero-width and direction characters, and a terminal's colours.
_INVISIBLE = re.compile(r"[\ufeff\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]|\x1b\[[\d;]*m")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_TIME = re.compile(r"(.+?)[ T,]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:([AP])\.?M\.?)? ?(\S*)")
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


class Submitted(NamedTuple):
    """An instant, or a day where the source gives no hour."""

    earliest: dt.datetime
    latest: dt.datetime

    def __str__(self) -> str:
        return (self.earliest if self.earliest == self.latest else self.earliest.date()).isoformat()


@dataclass(frozen=True)
class Entry:
    name: str
    source: str  # the file, and the line where it has lines
    scores: Mapping[str, float] = field(default_factory=dict)  # by column key; all finite
    rounding: Mapping[str, float] = field(default_factory=dict)  # the most that each may be off
    faults: Mapping[str, str] = field(default_factory=dict)  # by column key: why it has no score
    dataset: str | None = None  # set where the scores are one dataset's
    parts: tuple["Entry", ...] = ()  # the datasets' rows, where the scores are their mean
    result: Result | None = None
    folder: Path | None = None  # where `layscore score` wrote it
    unofficial: tuple[str, ...] = ()

    submission: str | None = None
    copy: int | None = None  # which of several rows with one name and no submission id
    date: str = ""  # of the submission, as its source writes it
    stored: str = ""  # when the platform stored its file
    rerun_of: str | None = None  # its own id, for a re-run whose original is unknown
    phase: tuple[str, ...] = ()  # its id and its name, or either
    on_leaderboard: bool | None = None
    listed: bool = False  # a row of a platform's list of all submissions

    refused: str | None = None  # the participant's fault: it is named, and left out
    unscored: str | None = None  # not their fault: the organiser must mend or exclude it
    objection: str | None = None  # it counts only if the organiser picks it
    note: str | None = None  # it counts, though the organiser should know this

    @property
    def handle(self) -> str:
        """How --pick and --exclude name this very submission."""
        number = self.submission or self.copy
        return f"{self.name}#{number}" if number else self.name

    @property
    def file(self) -> str:
        return self.source.rpartition(", line ")[0] or self.source

    @property
    def submitted(self) -> Submitted | None:
        return parse_time(self.date)

    def with_result(self, result: Result) -> "Entry":
        rounding = {c.key: 0.5 * 10.0**-c.decimals for c in result.columns if result.is_rounded}
        scored = replace(self, result=result, scores=result.scores, rounding=rounding)
        return replace(scored, unofficial=result.signature.unofficial)


def clean(value: object) -> str:
    """One line without invisible differences, so that equal names compare equal."""
    text = "" if value is None else str(value)
    if not (text.isascii() and text.isprintable()):
        text = _CONTROL.sub(" ", _INVISIBLE.sub("", unicodedata.normalize("NFC", text)))
    return " ".join(text.split())


@lru_cache(maxsize=2**16)
def parse_time(text: str) -> Submitted | None:
    """None unless it has one reading: 01/02/2030 has two. Both platforms write UTC."""
    for spelling in (text, _as_iso(text[:60].upper())):
        with contextlib.suppress(ValueError):
            time = dt.datetime.fromisoformat(spelling)
            time = time if time.tzinfo else time.replace(tzinfo=dt.UTC)
            if len(spelling) > len("2030-01-02"):
                return Submitted(time, time)
            return Submitted(time, time.replace(hour=23, minute=59, second=59))
    return None


def _as_iso(text: str) -> str:
    """From what spreadsheets make of it: 2030/5/13 9:30, 13.05.2030, May 13, 2030 9:30 AM."""
    day, time = re.sub(r" ?(UTC|GMT)$", "", text), ""
    if match := _TIME.fullmatch(day):
        day, hour, minutes, half, zone = match.groups("")
        hours = int(hour) % 12 + 12 * (half == "P") if half else int(hour)
        time = f"T{hours:02}{minutes}{zone}"
    readings = set()
    for form in _DAYS:
        with contextlib.suppress(ValueError):
            readings.add(dt.datetime.strptime(" ".join(re.findall(r"\w+", day)), form).date())
    return f"{readings.pop()}{time}" if len(readings) == 1 else ""


def bullets(lines: Iterable[str]) -> str:
    return "".join(f"\n  - {clean(line)}" for line in lines) + "\n"


def label_entries(entries: Sequence[Entry]) -> list[str]:
    counts = Counter(entry.name for entry in entries)
    return [entry.name if counts[entry.name] == 1 else entry.handle for entry in entries]


def find_entries(entries: Sequence[Entry], wanted: str | int, option: str = "") -> list[Entry]:
    """A team's submissions, or one, as `team#24` or `team-24`. An `option` needs one."""
    wanted = clean(wanted)
    named = [entry for entry in entries if wanted in (entry.name, entry.handle)]
    named = named or [e for e in entries if e.submission and wanted == f"{e.name}-{e.submission}"]
    if option and not named:
        raise unknown_entry(entries, option, wanted)
    return named


def unknown_entry(entries: Sequence[Entry], option: str, wanted: str | int) -> SetupError:
    handles = sorted(entry.handle for entry in entries)
    close = difflib.get_close_matches(str(wanted), handles)
    hint = f"Did you mean {' or '.join(close)}?" if close else f"Choose from {first_few(handles)}."
    return SetupError(f"{option} {wanted}: there is no such entry. {hint}")
