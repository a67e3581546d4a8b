"""The cursor: each line of a digest that a project has met, by key. A line holds its text only while it waits."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from somtum.store.database import execute, execute_many, rows, writing
from somtum.store.stored_sessions import Session

State = Literal["waiting", "extracted", "skimmed"]
"""A `skimmed` line was too little to pay for. Only `local` has read it, and it goes with the next extraction."""

_KEYS = "key IN (SELECT value FROM json_each(?))"
_PAGE = 500


def states(project: str, keys: Sequence[str]) -> dict[str, State]:
    return dict(rows(f"SELECT key, state FROM capture_line WHERE project = ? AND {_KEYS}", project, json.dumps(keys)))


def add(session: Session, lines: Iterable[tuple[str, str]]) -> None:
    """Make these keys wait, each with its redacted data."""
    execute_many(
        "INSERT INTO capture_line VALUES (NULL, ?1, ?2, ?3, 'waiting', ?4) "
        "ON CONFLICT (project, key) DO UPDATE SET (session, state, data) = (?3, 'waiting', ?4)",
        ((session.project, key, session.number, data) for key, data in lines),
    )


def waiting(session: Session) -> Iterator[str]:
    """The data of each waiting line in order, a page at a time."""
    sql = "SELECT number, data FROM capture_line WHERE session = ? AND state = 'waiting' AND number > ? ORDER BY 1"
    last = 0
    while page := rows(f"{sql} LIMIT {_PAGE}", session.number, last):
        yield from (data for _, data in page)
        last = page[-1][0]


def count_waiting(session: Session) -> int:
    return int(rows("SELECT count(*) FROM capture_line WHERE session = ? AND state = 'waiting'", session.number)[0][0])


def advance(session: Session, count: int, state: State) -> None:
    """Move past the first `count` waiting lines."""
    first = "SELECT number FROM capture_line WHERE session = ? AND state = 'waiting' ORDER BY number LIMIT ?"
    execute(f"UPDATE capture_line SET state = ?, data = NULL WHERE number IN ({first})", state, session.number, count)


def barred(turns: Sequence[str]) -> set[str]:
    """Those of these turns that a disabled session holds."""
    return {key for (key,) in rows(f"SELECT key FROM capture_barred WHERE {_KEYS}", json.dumps(turns))}


def barred_files() -> dict[str, str]:
    """Each disabled session's transcript, with its stamp when it was last read."""
    return dict(rows("SELECT path, stamp FROM capture_barred_file"))


def bar(path: str, stamp: str, turns: Sequence[str]) -> None:
    with writing():
        execute_many("INSERT OR IGNORE INTO capture_barred VALUES (?)", ((turn,) for turn in turns))
        execute("REPLACE INTO capture_barred_file VALUES (?, ?)", path, stamp)
