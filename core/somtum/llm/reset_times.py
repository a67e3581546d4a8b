"""Tell a usage limit from a failure, and read from its message when it ends. Agents pass on only the message."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo

_LIMIT = re.compile(
    r"\b429\b|too many requests|rate[ _-]?limit|usage[ _]limit|quota|resource_exhausted"
    r"|(?:hit|reached) your[\w' -]{0,30} limit|limit reached|out of (?:extra )?usage",
    re.I,
)
_NEVER_FITS = re.compile(r"request too large|context[ _](?:length|limit|window)", re.I)
_EPOCH = re.compile(r"(?:\||resets_at\W{1,4})(\d{10})\b")
_SECONDS = re.compile(r"resets_in_seconds\W{1,4}(\d+)")
_AFTER = re.compile(r"(?:again|retry|resets?) (?:in|after) (.{1,60})", re.I)
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?(ms|d|h|m|s)", re.I)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_AT = re.compile(
    r"(?:resets?|again|access)(?: at| on)? "
    rf"(?:(?P<iso>\d{{4}}-\d\d-\d\d)|(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*(?:,? (?P<year>\d{{4}}))?)?"
    r"[ ,T]*(?:at )?(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d)?|(?= ?[ap]m)) ?(?P<half>[ap]m)?"
    r" ?\(?(?P<zone>UTC|Z\b|\w+/[\w/+-]+)?",
    re.I,
)


def is_limit(message: str) -> bool:
    return bool(_LIMIT.search(message)) and not _NEVER_FITS.search(message)


def in_header(retry_after: str | None) -> float | None:
    """`Retry-After` holds seconds or a date."""
    from email.utils import parsedate_to_datetime

    text = (retry_after or "").strip()
    try:
        return (
            time.time() + float(text) if re.fullmatch(r"[\d.]{1,12}", text) else parsedate_to_datetime(text).timestamp()
        )
    except ValueError:
        return None


def in_message(message: str) -> float | None:
    now = time.time()
    if found := _EPOCH.search(message):
        return float(found[1])
    if found := _SECONDS.search(message):
        return now + int(found[1][:12])
    if (found := _AFTER.search(message)) and (amounts := _AMOUNT.findall(re.split(r"\.\s", found[1])[0])):
        return now + sum(float(number) * _UNITS[unit.lower()] for number, unit in amounts)
    try:
        return _moment(found, now) if (found := _AT.search(message)) else None
    except (ValueError, LookupError, OSError):  # No such day, or no such zone.
        return None


def _moment(found: re.Match[str], now: float) -> float:
    from zoneinfo import ZoneInfo

    zone: tzinfo | None = None if not found["zone"] else ZoneInfo(found["zone"]) if "/" in found["zone"] else UTC
    hour = int(found["hour"]) % 12 + 12 * (found["half"].lower() == "pm") if found["half"] else int(found["hour"])
    today = datetime.fromtimestamp(now, zone)
    moment = datetime.fromisoformat(found["iso"]).replace(tzinfo=zone) if found["iso"] else today
    if found["month"]:
        month = _MONTHS.index(found["month"].lower()) + 1
        moment = today.replace(int(found["year"] or today.year + (month < today.month)), month, int(found["day"]))
    moment = moment.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    is_tomorrow = not (found["iso"] or found["month"]) and moment < today - timedelta(minutes=5)
    return (moment + timedelta(days=is_tomorrow)).timestamp()
