"""The sessions that history keeps: one row each, with its compressed turns and its entry in the search index."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from somtum.store.database import execute, rows


class Session(Struct, frozen=True, gc=False):
    number: int
    """0 until it is saved. Each save gives it a new one."""
    project: str
    agent: str
    id: str
    path: str
    directory: str
    """Where it started."""
    root: str
    """The work tree in which it ran."""
    version: str = ""
    """Of its transcript, when that was last read."""
    bookmark: bytes | None = None
    filters: str = ""
    """A hash of the settings that decided what was kept."""
    routes: str = "[]"
    """As JSON: those that it ran on, other than its vendor's own."""
    started_at: float = 0
    at: float = 0
    branch: str | None = None
    title: str = ""
    length: int = 0
    """In turns. One with none is kept so that its transcript is not read again."""


Part = Literal["terms", "keys", "places", "content"]
_COLUMNS = ", ".join(Session.__struct_fields__)


def _select(condition: str, *parameters: object) -> list[Session]:
    sql = f"SELECT {_COLUMNS} FROM history_session WHERE {condition} ORDER BY at DESC"
    return [Session(*row) for row in rows(sql, *parameters)]


def get(agent: str, id: str) -> Session | None:
    return next(iter(_select("id = ? AND agent = ?", id, agent)), None)


def listed(project: str | None, since: float = 0) -> list[Session]:
    """The latest first. None stands for all projects."""
    return _select("project = ? AND at >= ?", project, since) if project else _select("at >= ?", since)


def part(number: int, name: Part) -> bytes:
    """Empty if the session was erased or saved anew meanwhile."""
    return next((value for (value,) in rows(f"SELECT {name} FROM history_session WHERE number = ?", number)), b"")


def parts(name: Part, project: str | None = None) -> Iterator[tuple[int, bytes]]:
    """By the session's number."""
    sql = f"SELECT number, {name} FROM history_session"
    return execute(f"{sql} WHERE project = ?", project) if project else execute(sql)


def numbered(number: int) -> Session:
    return _select("number = ?", number)[0]


def save(session: Session, *, terms: bytes, keys: bytes, places: bytes, content: bytes) -> Session:
    values = (None, *astuple(session)[1:], terms, keys, places, content)
    saved = execute(f"REPLACE INTO history_session VALUES ({', '.join('?' * len(values))})", *values)
    return replace(session, number=saved.lastrowid)


def delete(agent: str, id: str) -> None:
    execute("DELETE FROM history_session WHERE id = ? AND agent = ?", id, agent)


def erase(project: str) -> None:
    execute("DELETE FROM history_session WHERE project = ?", project)


def oldest_by_project() -> dict[str, float]:
    return dict(rows("SELECT project, min(started_at) FROM history_session WHERE length GROUP BY project"))


def erasures() -> object:
    """A value that changes whenever more is withheld."""
    return rows("SELECT (SELECT count(*) FROM capture_barred), count(*), total(until) FROM withheld_period")
