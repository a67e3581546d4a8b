"""The time that a query names in English or as an ISO date, such as "last week" or "in March 2026"."""

import math
import re
from datetime import datetime, timedelta
from typing import NamedTuple

_DAY = 86_400
_FADES = 5 * _DAY
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAY_OF_MONTH = r"(\d\d?)(?:st|nd|rd|th)?\b"
_WRITTEN = re.compile(
    rf"\b(?:(in|last|during) |{_DAY_OF_MONTH} (?:of )?)?({'|'.join(_MONTHS)})\b(?: {_DAY_OF_MONTH})?(?:,? (20\d\d)\b)?"
)
_ISO = re.compile(r"\b(20\d\d)-(\d\d)(?:-(\d\d))?\b(?![-T:.]\d| \d\d:)")  # With a time, it is from a pasted log.
_DAYS_AGO = {"today": (0, 0), "yesterday": (1, 1), "this week": (6, 0), "last week": (13, 3), "last month": (60, 14)}
_RELATIVE = re.compile(rf"\b(?:{'|'.join(_DAYS_AGO)})\b")


class Period(NamedTuple):
    start: float
    end: float

    def nearness(self, start: float, end: float) -> float:
        """1 for a time that overlaps this one. It fades over days, since people misremember."""
        return math.exp(-max(self.start - end, start - self.end, 0) / _FADES)


def named(query: str) -> Period | None:
    query, now = " ".join(query.lower().split()), datetime.now()
    if iso := _ISO.search(query):
        return _period(int(iso[1]), int(iso[2]), iso[3])
    for lead, before, name, after, year in _WRITTEN.findall(query):
        if lead or before or after or year:  # Alone, "may" and "march" are verbs.
            month = _MONTHS.index(name) + 1
            return _period(int(year or now.year - (month > now.month)), month, before or after)
    if relative := _RELATIVE.search(query):
        first, last = _DAYS_AGO[relative[0]]
        midnight = datetime(now.year, now.month, now.day).timestamp()
        return Period(midnight - first * _DAY, midnight + (1 - last) * _DAY)
    return None


def _period(year: int, month: int, day: str | None) -> Period | None:
    try:
        start = datetime(year, month, int(day or 1))
    except ValueError:
        return None
    end = start + timedelta(days=1) if day else (start + timedelta(days=31)).replace(day=1)
    return Period(start.timestamp(), end.timestamp())
