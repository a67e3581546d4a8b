"""The agents' requests, one row for each, with the sessions and transcripts that they came from.

Counting writes and sums millions of rows, so that part is plain SQL.
"""

import json
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from peewee import BlobField, BooleanField, CompositeKey, IntegerField, TextField

from somtum.model import Request
from somtum.store.database import Table, execute, execute_many, rows, table_of, tuples
from somtum.store.live_usage import COLUMNS, NANO, PARTIAL, as_request

Key = Literal["day", "session", "project", "model", "agent"]

_DAY = "date({}, 'unixepoch', 'localtime')"
_KEYS: dict[Key, str] = {
    "day": _DAY.format("used.at"),
    "session": "used.session",
    "project": "coalesce(project, directory, '')",
    "model": "model",
    "agent": "agent",
}


class UsageFile(Table):
    agent = TextField()
    path = BlobField()
    version = TextField()
    session = IntegerField(null=True)
    subagent = BooleanField()
    bookmark = BlobField(null=True)

    class Meta:
        primary_key = CompositeKey("agent", "path")


class UsageModel(Table):
    name = TextField(primary_key=True)
    tariff = BlobField()
    partial = BooleanField()


class Session(Struct, frozen=True):
    number: int
    agent: str
    id: str
    directory: str | None
    project: str | None
    outdated: int
    last_at: float | None
    """The time of its latest request."""


_Row = table_of(Session, "usage_session", "number")


class Charge(Struct, frozen=True, gc=False):
    """A request, and whose it is."""

    agent: str
    session: int
    subagent: bool
    request: Request


class Sum(Struct, frozen=True, gc=False):
    key: tuple[Any, ...]
    requests: int
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: float
    unpriced: int
    unpriced_models: list[str]


# --- Files and sessions


def versions(agent: str) -> dict[bytes, str]:
    """Of each transcript when it was last counted, by path."""
    return dict(rows("SELECT path, version FROM usage_file WHERE agent = ?", agent))


def bookmark(agent: str, path: bytes) -> bytes | None:
    return UsageFile.select(UsageFile.bookmark).filter(agent=agent, path=path).scalar()  # type: ignore[no-any-return]


def mark_counted(agent: str, path: bytes, version: str, session: int | None, subagent: bool, at: bytes | None) -> None:
    execute("REPLACE INTO usage_file VALUES (?, ?, ?, ?, ?, ?)", agent, path, version, session, subagent, at)


def forget_files(agent: str, paths: Iterable[bytes]) -> None:
    execute_many("DELETE FROM usage_file WHERE agent = ? AND path = ?", ((agent, path) for path in paths))


def files(session: int, *, subagents: bool) -> list[Path]:
    found = rows("SELECT path FROM usage_file WHERE session = ? AND subagent = ? ORDER BY path", session, subagents)
    return [Path(os.fsdecode(path)) for (path,) in found]


def save_session(agent: str, id: str, directory: str | None, project: str | None, subagent: bool) -> int:
    """Its number. A session stays where its own file first put it, also once that directory is gone."""
    sql = """
        INSERT INTO usage_session (agent, id, directory, project) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (id, agent) DO UPDATE SET
            outdated = outdated + 1,
            project = iif(?5 OR directory IS ?3, coalesce(project, ?4), coalesce(?4, project)),
            directory = iif(?5, coalesce(directory, ?3), coalesce(?3, directory))
        RETURNING number
    """
    return int(rows(sql, agent, id, directory, project, subagent)[0][0])


def _sessions(condition: str, *parameters: object) -> list[Session]:
    last = "(SELECT max(at) FROM usage_request WHERE session = usage_session.number) AS last_at"
    sql = f"SELECT number, agent, id, directory, project, outdated, {last} FROM usage_session WHERE {condition}"
    return [Session(*row) for row in rows(sql, *parameters)]


def sessions(numbers: Iterable[int]) -> list[Session]:
    return _sessions("number IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))


def named(ids: Iterable[str]) -> list[Session]:
    return _sessions("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def last_active(project: str | None) -> dict[tuple[str, str], float]:
    """By agent and id, for each session that made a request."""
    sql = """
        SELECT agent, id, max(last_at) FROM usage_day CROSS JOIN usage_session ON number = session
        WHERE ?1 IS NULL OR project = ?1 GROUP BY session
    """
    return {(agent, id): at for agent, id, at in rows(sql, project)}


def starting_with(prefix: str) -> list[Session]:
    return _sessions("id >= ? AND id < ? ORDER BY id, agent LIMIT 20", prefix, prefix + "\U0010ffff")


def latest(project: str) -> Session | None:
    return next(iter(_sessions("project = ? AND last_at ORDER BY last_at DESC LIMIT 1", project)), None)


# --- Outlines


def outdated(limit: int = -1) -> list[Session]:
    """The sessions whose outline is missing or behind, newest first."""
    return _sessions("outdated ORDER BY number DESC LIMIT ?", limit)


def changes_not_outlined() -> float:
    return float(rows("SELECT total(outdated) FROM usage_session")[0][0])


def with_added_text(among: list[int] | None = None) -> list[int]:
    """The sessions to which the ledger says that Somtum added text."""
    added = "SELECT 1 FROM entry WHERE session = used.id AND agent = used.agent AND kind = 'added'"
    chosen = "? IS NULL" if among is None else "number IN (SELECT value FROM json_each(?))"
    sql = f"SELECT number FROM usage_session AS used WHERE {chosen} AND EXISTS ({added})"
    return [number for (number,) in rows(sql, None if among is None else json.dumps(among))]


def outline(session: int) -> bytes | None:
    return next((data for (data,) in rows("SELECT data FROM usage_outline WHERE session = ?", session)), None)


def mark_outlined(session: Session) -> bool:
    """False if the session has changed since it was looked up."""
    sql = "UPDATE usage_session SET outdated = 0 WHERE number = ? AND outdated = ? RETURNING 1"
    return bool(rows(sql, session.number, session.outdated))


def void_readings(project: str) -> None:
    """Count as changed each session that some process may be outlining now."""
    _Row.update(outdated=_Row.outdated + 1).where(_Row.project == project, _Row.outdated > 0).execute()


def save_outline(session: int, data: bytes | None) -> None:
    """With None, the one that it has is as good as it will get."""
    if data is not None:
        execute("REPLACE INTO usage_outline VALUES (?, ?)", session, data)
    execute("DELETE FROM usage_breakdown WHERE session = ?", session)


def breakdowns(sessions: Iterable[int]) -> dict[int, bytes]:
    sql = "SELECT session, data FROM usage_breakdown WHERE session IN (SELECT value FROM json_each(?))"
    return dict(rows(sql, json.dumps(list(sessions))))


def save_breakdowns(made: dict[Session, bytes]) -> None:
    execute_many("REPLACE INTO usage_breakdown VALUES (?, ?)", ((each.number, data) for each, data in made.items()))


def in_project(project: str) -> list[Session]:
    return _sessions("project = ?", project)


# --- Requests


def _charges(condition: str, *parameters: object) -> list[Charge]:
    sql = f"SELECT agent, session, subagent, {COLUMNS} FROM usage_request WHERE {condition}"
    return [
        Charge(agent, session, bool(subagent), as_request(values))
        for agent, session, subagent, *values in rows(sql, *parameters)
    ]


def with_keys(agent: str, keys: Iterable[str]) -> list[Charge]:
    return _charges("agent = ? AND key IN (SELECT value FROM json_each(?))", agent, json.dumps(list(keys)))


def of_session(session: int, *, subagents: bool) -> list[Request]:
    found = _charges("session = ? AND subagent = ? ORDER BY at, number", session, subagents)
    return [charge.request for charge in found]


def of_model(model: str, after: str, limit: int) -> list[Charge]:
    """A page of them, in order of key."""
    return _charges("key > ? AND model = ? ORDER BY key LIMIT ?", after, model, limit)


def remove(charges: Iterable[Charge]) -> None:
    execute_many("DELETE FROM usage_request WHERE key = ? AND agent = ?", ((c.request.key, c.agent) for c in charges))


def add(priced: Iterable[tuple[Charge, float | None]]) -> None:
    def row(charge: Charge, cost: float | None) -> tuple[object, ...]:
        r = charge.request
        counts = r.input, r.output, r.cache_read, r.cache_write, r.cache_write_1h
        role = r.subagent, r.compaction, r.aside, r.context_size
        nanos = None if cost is None else round(cost * NANO)
        return charge.agent, r.key, charge.session, charge.subagent, r.at, r.model, *counts, nanos, *role

    sql = (
        f"INSERT INTO usage_request VALUES (NULL, ?, ?, ?, ?, ?5, ?, ?, ?, ?, ?, ?, ?, {_DAY.format('?5')}, ?, ?, ?, ?)"
    )
    execute_many(sql, (row(*each) for each in priced))


def tariffs() -> dict[str, bytes]:
    """By which each model's requests were priced."""
    return dict(tuples(UsageModel.select(UsageModel.name, UsageModel.tariff)))


def save_tariff(model: str, tariff: bytes, *, partial: bool = False, replace: bool) -> None:
    UsageModel.insert(name=model, tariff=tariff, partial=partial).on_conflict(
        "REPLACE" if replace else "IGNORE"
    ).execute()


def sums(
    by: tuple[Key, ...],
    project: str | None = None,
    since: float = 0,
    until: float | None = None,
    among: list[int] | None = None,
) -> list[Sum]:
    """From `since` up to but not including `until`, in all sessions or `among` some.

    A day's sum is read by request where the period cuts it, or midnight does since the time zone was changed.
    """
    counts = "input, output, cache_read, cache_write"
    keys = ", ".join(_KEYS[key] for key in by) or "''"
    chosen = "?4 IS NULL" if among is None else "session IN (SELECT value FROM json_each(?4))"
    whole = "first_at >= ?1 AND last_at < ?2"
    if "day" in by:
        whole += f" AND (first_at = last_at OR {_DAY.format('first_at')} = {_DAY.format('last_at')})"
    sql = f"""
        SELECT sum(requests), sum(input), sum(output), sum(cache_read), sum(cache_write), total(cost),
            sum(iif({PARTIAL}, requests, unpriced)),
            json_group_array(DISTINCT model) FILTER (WHERE unpriced OR {PARTIAL}), {keys}
        FROM (
            SELECT first_at AS at, session, model, requests, {counts}, cost, unpriced FROM usage_day
            WHERE {chosen} AND {whole}
            UNION ALL
            SELECT at, session, model, 1, {counts}, cost, cost IS NULL
            FROM (
                SELECT session, day, model, first_at, last_at FROM usage_day
                WHERE {chosen} AND last_at >= ?1 AND first_at < ?2 AND NOT ({whole})
            ) CROSS JOIN usage_request USING (session, day, model)
            WHERE at BETWEEN max(first_at, ?1) AND last_at AND at < ?2
        ) AS used CROSS JOIN usage_session ON number = used.session
        WHERE ?3 IS NULL OR project = ?3 GROUP BY {keys}
    """
    parameters = since, math.inf if until is None else until, project, None if among is None else json.dumps(among)
    return [
        Sum(row[8:], row[0], row[1], row[2], row[3], row[4], row[5] / NANO, row[6], json.loads(row[7]))
        for row in rows(sql, *parameters)
    ]
