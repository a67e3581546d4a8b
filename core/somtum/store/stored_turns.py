"""Sessions' redacted turns, and the cursor: the key of each digest line that a project has met.

A line keeps its text only while it waits for extraction. Its key stays, so that no fork or rewrite pays for it again.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum

from peewee import AutoField, CompositeKey, IntegerField, TextField

from somtum.store import stored_sessions
from somtum.store.database import Table, execute_many, rows, tuples, writing
from somtum.store.stored_sessions import Session

_PAGE = 500


class State(IntEnum):
    EXTRACTED = 0
    WAITING = 1
    SKIMMED = 2
    """Too little to pay for. Only `local` has read it, and it goes with the next extraction."""


class Turn(Table):
    number = AutoField()
    session = IntegerField()
    key = IntegerField()
    data = TextField()


class TurnCursor(Table):
    key = IntegerField()
    session = IntegerField()
    state = IntegerField()

    class Meta:
        primary_key = CompositeKey("key", "session")


def states(project: str, keys: Sequence[int]) -> dict[int, int]:
    """Of those keys that this project has met, in any session."""
    sql = (
        "SELECT key, turn_cursor.state FROM turn_cursor CROSS JOIN capture_session ON number = session "
        "WHERE key IN (SELECT value FROM json_each(?)) AND project = ?"
    )
    return dict(rows(sql, json.dumps(keys), project))


def add(session: Session, lines: Mapping[int, str]) -> None:
    """Make these lines wait in this session, also those that another session of the project had."""
    ours = "EXISTS (SELECT 1 FROM capture_session WHERE number = session AND project = ?)"
    execute_many(f"DELETE FROM turn_cursor WHERE key = ? AND {ours}", ((key, session.project) for key in lines))
    execute_many("INSERT INTO turn_cursor VALUES (?, ?, ?)", ((key, session.number, State.WAITING) for key in lines))
    execute_many("INSERT INTO turn VALUES (NULL, ?, ?, ?)", ((session.number, *line) for line in lines.items()))


def waiting(session: Session) -> Iterator[str]:
    """The data of each waiting line in order, a page at a time."""
    query = Turn.select(Turn.number, Turn.data).where(Turn.session == session.number).order_by(Turn.number)
    last = 0
    while page := tuples(query.where(Turn.number > last).limit(_PAGE)):
        yield from (data for _, data in page)
        last = page[-1][0]


def count_waiting(session: Session) -> int:
    return int(Turn.filter(session=session.number).count())


def advance(session: Session, count: int, state: State) -> None:
    """Move the cursor past the first `count` waiting lines, and drop their text."""
    first = Turn.filter(session=session.number).order_by(Turn.number).limit(count)
    mine = TurnCursor.session == session.number
    TurnCursor.update(state=state).where(TurnCursor.key.in_(first.select(Turn.key)), mine).execute()
    Turn.delete().where(Turn.number.in_(first.select(Turn.number))).execute()


def drop(turns: Collection[str], session: Session | None = None) -> None:
    """Erase the waiting lines of these turns, in one session or in all, as if they had never been met."""
    sql = (
        "SELECT number, key, session FROM turn WHERE (?1 IS NULL OR session = ?1) "
        "AND json_extract(data, '$.turn') IN (SELECT value FROM json_each(?2))"
    )
    with writing():
        found = rows(sql, session and session.number, json.dumps(list(turns)))
        execute_many("DELETE FROM turn WHERE number = ?", (row[:1] for row in found))
        execute_many("DELETE FROM turn_cursor WHERE key = ? AND session = ?", (row[1:] for row in found))


def erase(project: str) -> None:
    """A project's turns, its cursor and its sessions."""
    sessions = stored_sessions.Row
    numbers = sessions.select(sessions.number).where(sessions.project == project)
    with writing():
        for table in (Turn, TurnCursor):
            table.delete().where(table.session.in_(numbers)).execute()
        sessions.delete().where(sessions.project == project).execute()
