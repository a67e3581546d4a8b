"""Events already seen in a session, so that two hooks that see the same one count it once."""

import time

from msgspec import Struct

from somtum.kit.jsonl import identity
from somtum.model import Event
from somtum.store.database import execute, rows

_KEPT_SECONDS = 60 * 86_400


class SeenEvent(Struct, frozen=True):
    call: str
    size: int


def key(event: Event, *what: str) -> str:
    """A hash, so that no text is kept. A subagent has seen events of its own."""
    return identity(event.agent, event.session, event.subagent, *what)


def first(event: Event, *what: str, size: int = 0) -> bool:
    """Note it, and say whether it was new."""
    sql = "INSERT OR IGNORE INTO sighting VALUES (?, ?, ?, ?)"
    return bool(execute(sql, key(event, *what), event.call, size, time.time()).rowcount)


def first_of_call(event: Event, *what: str) -> bool:
    """Whether no other hook has seen this very prompt or tool call. One with no id is always new."""
    return not event.call or first(event, event.call, *what)


def earlier(event: Event, *what: str) -> SeenEvent | None:
    found = rows("SELECT call, size FROM sighting WHERE key = ?", key(event, *what))
    return SeenEvent(*found[0]) if found else None


def forget(event: Event, *what: str) -> None:
    execute("DELETE FROM sighting WHERE key = ?", key(event, *what))


def take_back(event: Event, *what: str, since: float, until: float) -> bool:
    """Forget it if it was seen in this time, and say whether it was."""
    sql = "DELETE FROM sighting WHERE key = ? AND at BETWEEN ? AND ?"
    return bool(execute(sql, key(event, *what), since, until).rowcount)


def expire() -> None:
    execute("DELETE FROM sighting WHERE at < ?", time.time() - _KEPT_SECONDS)
