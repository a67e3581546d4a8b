"""The plans' usage windows, as the agents last reported them. Each is a small file, so a status line never waits."""

import time
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum.config import home
from somtum.kit import files
from somtum.kit.jsonl import identity
from somtum.model import Limit

NEARLY_FULL = 90
_MAX_MINUTES = 366 * 24 * 60
_SHORTEST_PACE = 0.05
"""Of a window. Earlier than this, one prompt would pass for a trend."""
_CLOCK_SLACK = 300
_RESET_SLACK = 86_400


class Window(Struct, frozen=True, kw_only=True):
    agent: str
    pool: str
    window_minutes: int
    used_percent: float
    resets_at: float | None
    as_of: float
    expired: bool
    """It has been reset since, and its use now is unknown."""
    pace: float | None
    """The share used over the share of the window's time that had passed. Above 1, it fills before its reset."""
    full_at: float | None
    """When it fills at that pace, if that is before its reset."""


def is_valid(limit: Limit) -> bool:
    """A reset that is further off than the window is long would hold up extraction for that long."""
    latest_reset = limit.at + limit.window_minutes * 60 + _RESET_SLACK
    resets = limit.resets_at is None or 0 < limit.resets_at < latest_reset
    dated = 0 < limit.at < time.time() + _MAX_MINUTES * 60
    used = not isinstance(limit.used_percent, bool) and 0 <= limit.used_percent < 1000
    return dated and resets and used and 0 < limit.window_minutes <= _MAX_MINUTES


def record(agent: str, readings: Iterable[Limit]) -> None:
    """Keep the newest reading of each window."""
    in_order = sorted(filter(is_valid, readings), key=lambda each: each.at)
    for (pool, minutes), limit in {(each.pool, each.window_minutes): each for each in in_order}.items():
        path = home.path("limits", f"{identity(agent, pool, minutes)}.json")
        known = _read(path)
        # A reading from a clock that was ahead must not outrank all later ones.
        if not known or known[1].at > time.time() + _CLOCK_SLACK or (known[1].at <= limit.at and known[1] != limit):
            home.folder("limits")
            files.write_atomically(path, msgspec.json.encode((agent, limit)))


def windows(agent: str | None = None) -> list[Window]:
    """By agent, the shortest first. A window that has run out is left out once its agent has reported others."""
    known = [each for each in map(_read, home.path("limits").glob("*.json")) if each and agent in (None, each[0])]
    found = [
        _window(name, limit) for name, limit in sorted(known, key=lambda e: (e[0], e[1].pool, e[1].window_minutes))
    ]
    newest = {each.agent: each.as_of for each in sorted(found, key=lambda each: each.as_of)}
    return [each for each in found if not each.expired or each.as_of > newest[each.agent] - each.window_minutes * 60]


def nearly_full(agent: str) -> Window | None:
    """The window that Somtum should leave to the user. Of several, the one that resets last."""
    full = [each for each in windows(agent) if each.used_percent > NEARLY_FULL and not (each.expired or each.pool)]
    return max(full, key=ends_at, default=None)


def ends_at(window: Window) -> float:
    """Its reset, or else the latest that it can be."""
    return window.resets_at or window.as_of + window.window_minutes * 60


def length(minutes: int) -> str:
    """As in 5h or 7d."""
    size, unit = next(each for each in ((1440, "d"), (60, "h"), (1, "m")) if minutes % each[0] == 0)
    return f"{minutes // size}{unit}"


def _read(path: Path) -> tuple[str, Limit] | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=tuple[str, Limit])
    except (OSError, ValueError):
        return None


def _window(agent: str, limit: Limit) -> Window:
    seconds, used = limit.window_minutes * 60, limit.used_percent
    passed = seconds - (limit.resets_at - limit.at) if limit.resets_at else 0
    expired = (limit.resets_at or limit.at + seconds) <= time.time()
    pace = used / 100 / (passed / seconds) if _SHORTEST_PACE <= passed / seconds <= 1 and not expired else None
    return Window(
        agent=agent,
        pool=limit.pool,
        window_minutes=limit.window_minutes,
        used_percent=used,
        resets_at=limit.resets_at,
        as_of=limit.at,
        expired=expired,
        pace=pace and round(pace, 2),
        full_at=round(limit.at + passed * max(100 - used, 0) / used) if pace and pace > 1 else None,
    )
