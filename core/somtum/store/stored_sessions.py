"""The sessions that capture has read, where each stands, and whose transcript each file is."""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct

from somtum.store.database import execute, execute_many, rows, writing

State = Literal["captured", "too_small", "waiting", "failed"]
Described = tuple[str, str, str, str]
"""A transcript's agent, session, directory and subagent."""


class Session(Struct, frozen=True, kw_only=True):
    number: int = 0
    """0 until it is saved."""
    project: str
    agent: str
    id: str
    path: str
    root: str
    """The work tree in which it ran."""
    stamp: str = ""
    """Of its transcript, when that was last read to the end."""
    at: float = 0
    live: bool = False
    """A hook reported it, so it goes before backfill."""
    ended: bool = True
    state: State = "too_small"
    reason: str = "Nothing new was said in it."
    backend: str | None = None
    """Through whom it was last extracted."""
    extracted_at: float = 0
    taken: int | None = None
    """The memories that an extraction in several requests has given so far. None before its first."""
    failures: int = 0
    retry_at: float = 0
    needs: int = 0
    """The tokens that its next request reserves, once they did not fit the budget."""


_FIELDS = Session.__struct_fields__


def _where(condition: str, *parameters: object) -> list[Session]:
    found = rows(f"SELECT {', '.join(_FIELDS)} FROM capture_session WHERE {condition}", *parameters)
    return msgspec.convert([dict(zip(_FIELDS, row, strict=True)) for row in found], list[Session], strict=False)


def get(project: str, agent: str, id: str) -> Session | None:
    return next(iter(_where("project = ? AND agent = ? AND id = ?", project, agent, id)), None)


def listed(project: str) -> list[Session]:
    return _where("project = ?", project)


def unfinished() -> list[Session]:
    """Those that wait or have failed, in all projects."""
    return _where("state IN ('waiting', 'failed') ORDER BY at")


def extracted_since(start: float) -> list[Session]:
    return _where("extracted_at >= ?", start)


def due(now: float, budget: int, spent: int) -> list[Session]:
    """In the order of work: live ones first, one that failed behind the others, and then the oldest."""
    condition = "state = 'waiting' AND retry_at <= ? AND min(needs, ?) <= ? ORDER BY live DESC, failures, at"
    return _where(condition, now, budget, max(budget - spent, 0))


def save(session: Session) -> Session:
    columns, values = ", ".join(_FIELDS[1:]), msgspec.structs.astuple(session)[1:]
    marks = ", ".join("?" * len(values))
    if session.number:
        execute(f"UPDATE capture_session SET ({columns}) = ({marks}) WHERE number = ?", *values, session.number)
        return session
    number = execute(f"INSERT INTO capture_session ({columns}) VALUES ({marks})", *values).lastrowid
    return msgspec.structs.replace(session, number=number)


def retry_now(*, failed_too: bool, only: Session | None = None) -> None:
    """Make what waits due now."""
    execute(
        "UPDATE capture_session SET state = 'waiting', retry_at = 0, needs = 0 "
        "WHERE (state = 'waiting' OR (state = 'failed' AND ?1)) AND (?2 IS NULL OR number = ?2)",
        *(failed_too, only and only.number),
    )


def erase(project: str) -> None:
    with writing():
        execute("DELETE FROM capture_line WHERE project = ?", project)
        execute("DELETE FROM capture_session WHERE project = ?", project)


def described() -> dict[str, Described]:
    """By path."""
    return {row[0]: row[1:] for row in rows("SELECT path, agent, session, directory, subagent FROM capture_transcript")}


def redescribe(found: dict[str, Described], gone: Iterable[str]) -> None:
    with writing():
        execute_many("REPLACE INTO capture_transcript VALUES (?, ?, ?, ?, ?)", ((p, *d) for p, d in found.items()))
        execute_many("DELETE FROM capture_transcript WHERE path = ?", ((path,) for path in gone))
