"""The prompt cache.

A session is read again each time that it is resumed, so a removed answer leaves a row with no data, which keeps
anything older out. A row with the empty key keeps out every session that began before it: the project's, or with
an empty project, all. A change to a memory also writes one: see the trigger in the migration.
"""

import time

import msgspec
from msgspec import Struct

from somtum.store.database import execute, rows, writing


class Answer(Struct, frozen=True, kw_only=True):
    key: str
    at: float
    question: str
    text: str
    agent: str
    root: str
    branch: str | None
    files: dict[str, str]
    """The hash of each file that was read."""
    searches: tuple[str, ...] = ()
    """Hashes of the names that its searches mention. With any, it depends on the whole work tree."""
    since: float
    """When its session began. What it depends on had not changed since."""


def get(project: str, key: str) -> Answer | None:
    return next(iter(_answers("project = ? AND key = ?", project, key)), None)


def listed(project: str) -> list[Answer]:
    """Newest first."""
    return _answers("project = ? ORDER BY at DESC", project)


def _answers(condition: str, *parameters: object) -> list[Answer]:
    found = rows(f"SELECT data FROM cached_answer WHERE data IS NOT NULL AND {condition}", *parameters)
    return [msgspec.json.decode(data, type=Answer) for (data,) in found]


def put(project: str, answer: Answer, began: float) -> None:
    """`began` is when its session was first given anything, by the user or by Somtum."""
    with writing():
        if not rows("SELECT 1 FROM cached_answer WHERE project IN (?, '') AND key = '' AND at >= ?", project, began):
            _write(project, answer.key, answer.at, msgspec.json.encode(answer).decode())


def withdraw(project: str, key: str, at: float) -> None:
    """Remove any answer that is older than this."""
    _write(project, key, at, None)


def _write(project: str, key: str, at: float, data: str | None) -> None:
    execute(
        "REPLACE INTO cached_answer SELECT ?1, ?2, ?3, ?4 "
        "WHERE NOT EXISTS (SELECT 1 FROM cached_answer WHERE project = ?1 AND key = ?2 AND at >= ?3)",
        *(project, key, at, data),
    )


def projects() -> list[str]:
    return [project for (project,) in rows("SELECT DISTINCT project FROM cached_answer WHERE key != ''")]


def trim(project: str, most: int, oldest: float) -> None:
    execute(
        "DELETE FROM cached_answer WHERE project = ?1 AND key != '' AND (at < ?2 OR key IN ("
        "SELECT key FROM cached_answer WHERE project = ?1 AND data IS NOT NULL ORDER BY at DESC LIMIT -1 OFFSET ?3))",
        *(project, oldest, most),
    )


def clear(project: str) -> None:
    with writing():
        execute("DELETE FROM cached_answer WHERE project = ?", project)
        withdraw(project, "", time.time())
