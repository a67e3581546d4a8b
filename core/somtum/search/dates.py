"""The time that a query names in English or as an ISO date, such as "last week" or "in March 2026"."""

import math
import re
from datetime import datetime, timedelta
from typing import NamedTuple

_DAY = 86_400
_FADES = 12 * _DAY
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAY_OF_MONTH = r"(\d\d?)(?:st|nd|rd|th)?\b"
_WRITTEN = re.compile(
    rf"\b(?:(in|last|during) |{_DAY_OF_MONTH} (?:of )?)?({'|'.join(_MONTHS)})\b(?: {_DAY_OF_MONTH})?(?:,? (20\d\d)\b)?"
)
_ISO = re.compile(r"\b(20\d\d)-(\d\d)(?:-(\d\d))?\b(?![-T:.]\d| \d\d:)")  # With a time, it is from a pasted log.
_DAYS_AGO = {
    "today": (0, 0),
    "this morning": (0, 0),
    "yesterday": (1, 1),
    "last night": (1, 0),
    "this week": (6, 0),
    "last week": (13, 3),
    "this month": (30, 0),
    "last month": (60, 14),
}
_RELATIVE = re.compile(rf"(?<![\w./-])(?:{'|'.join(_DAYS_AGO)})(?![\w(/-]|\.\w)")  # Not in `date.today()`.
_COUNTS = {"a": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "four": 4, "five": 5, "six": 6}
_UNITS = {"day": 1, "week": 7, "month": 30}
_AGO = re.compile(rf"\b(\d\d?|{'|'.join(_COUNTS)}) ({'|'.join(_UNITS)})s? ago\b")


class Period(NamedTuple):
    start: float
    end: float

    def nearness(self, start: float, end: float) -> float:
        """1 for a time that overlaps this one. It fades over days, since people misremember."""
        return math.exp(-max(self.start - end, start - self.end, 0) / _FADES)


def split(query: str) -> tuple[Period | None, str]:
    """The time, and the query without the words for it. An ISO date stays, since it may be part of a file's name."""
    query, now = " ".join(query.split()), datetime.now()
    if iso := _ISO.search(query):
        return _period(int(iso[1]), int(iso[2]), iso[3]), query
    lower = query.encode("ascii", "replace").decode().lower()  # Unlike `str.lower`, this keeps every position.

    def without(found: re.Match[str]) -> str:
        return query[: found.start()] + query[found.end() :]

    for found in _WRITTEN.finditer(lower):
        lead, before, name, after, year = found.groups()
        if lead or before or after or year:  # Alone, "may" and "march" are verbs.
            month = _MONTHS.index(name) + 1
            return _period(int(year or now.year - (month > now.month)), month, before or after), without(found)
    if relative := _RELATIVE.search(lower):
        return _days_ago(*_DAYS_AGO[relative[0]]), without(relative)
    if ago := _AGO.search(lower):
        days, margin = (_COUNTS.get(ago[1]) or int(ago[1])) * _UNITS[ago[2]], _UNITS[ago[2]] // 2
        return _days_ago(days + margin, days - margin), without(ago)
    return None, query


def _days_ago(first: int, last: int) -> Period:
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    return Period(midnight - first * _DAY, midnight + (1 - last) * _DAY)


def _period(year: int, month: int, day: str | None) -> Period | None:
    try:
        start = datetime(year, month, int(day or 1))
    except ValueError:
        return None
    end = start + timedelta(days=1) if day else (start + timedelta(days=31)).replace(day=1)
    return Period(start.timestamp(), end.timestamp())
