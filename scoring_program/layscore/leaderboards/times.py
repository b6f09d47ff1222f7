"""When something was submitted, however its source spells that."""

import contextlib
import datetime as dt
import re
from functools import lru_cache
from typing import NamedTuple

_TIME = re.compile(r"(.+?)[ T,]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:([AP])\.?M\.?)? ?(\S*)")
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


class Submitted(NamedTuple):
    """An instant, or a day where the source gives no hour."""

    earliest: dt.datetime
    latest: dt.datetime

    def __str__(self) -> str:
        return (self.earliest if self.earliest == self.latest else self.earliest.date()).isoformat()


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
