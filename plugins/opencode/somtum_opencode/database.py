"""Queries on OpenCode's SQLite file, which holds all its sessions. Each raises `OSError` if it cannot be read."""

import contextlib
import os
from pathlib import Path
from typing import Any

from somtum.kit.sqlite import rows
from somtum_opencode.harness import folder

_COLUMNS = {
    "session": ("id", "parent_id", "directory", "revert", "permission", "time_created", "time_updated"),
    "message": ("id", "session_id", "time_created", "time_updated", "data"),
    "part": ("id", "message_id", "session_id", "data"),
}
_VERSIONS = """
    SELECT s.id, max(s.time_updated, coalesce(max(m.time_updated), 0)), count(m.id), s.revert,
        (SELECT max(rowid) FROM part WHERE session_id = s.id)
    FROM session s LEFT JOIN message m ON m.session_id = s.id {} GROUP BY s.id"""
_MAX_DEPTH = 20


def file() -> Path:
    return folder("XDG_DATA_HOME") / (os.environ.get("OPENCODE_DB") or "opencode.db")


def files() -> list[Path]:
    """A build of another channel than the stable one has a file of its own."""
    return [each for each in (file(), *folder("XDG_DATA_HOME").glob("opencode-*.db")) if each.is_file()]


def file_of(id: str) -> Path:
    found = files()
    with contextlib.suppress(OSError):
        return next((each for each in found if len(found) == 1 or session(each, id)), file())
    return file()


def check_schema(path: Path) -> None:
    sql = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    present = set(rows(path, f"{sql} AND (t.name LIKE 'session%' OR t.name IN ('message', 'part'))"))
    odd = [f"it has the table {table}" for table, _ in sorted(present) if table.removeprefix("session_v").isdigit()]
    odd += [
        f"it has no {table}.{name}" for table in _COLUMNS for name in _COLUMNS[table] if (table, name) not in present
    ]
    if not odd and {("session_message", "type"), ("session_message", "session_id")} <= present:
        only_there = "type = 'assistant' AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = n.session_id)"
        if rows(path, f"SELECT 1 FROM session_message n WHERE {only_there} LIMIT 1"):
            odd.append("it keeps answers in the table session_message")
    if odd:
        raise unknown(path, odd[0])


def unknown(path: Path, why: str) -> OSError:
    return OSError(None, f"Somtum does not know its schema ({why})", str(path))


def versions(path: Path, session: str | None = None) -> list[tuple[Any, ...]]:
    """Each session's id, the time of its last change in milliseconds, and other values that change with it."""
    return rows(path, _VERSIONS.format("WHERE s.id = ?"), session) if session else rows(path, _VERSIONS.format(""))


def session(path: Path, id: str) -> dict[str, Any]:
    """Empty if there is none."""
    found = rows(path, f"SELECT {', '.join(_COLUMNS['session'])} FROM session WHERE id = ?", id)
    return dict(zip(_COLUMNS["session"], found[0], strict=True)) if found else {}


def root(path: Path, id: str) -> str:
    """The session that the user started, for a subagent's at any depth."""
    for _ in range(_MAX_DEPTH):
        if not (parent := session(path, id).get("parent_id")):
            break
        id = parent
    return id


def descendants(path: Path, id: str) -> list[str]:
    below = "SELECT ? UNION SELECT s.id FROM session s JOIN below ON s.parent_id = below.id"
    return [each for (each,) in rows(path, f"WITH RECURSIVE below(id) AS ({below}) SELECT * FROM below", id)][1:]


def messages(path: Path, id: str) -> list[tuple[str, int, bytes]]:
    sql = "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
    return rows(path, sql, id)


def last_written(path: Path, id: str) -> int:
    return rows(path, "SELECT max(time_updated) FROM part WHERE session_id = ?", id)[0][0] or 0


def parts(path: Path, id: str) -> list[tuple[str, str, bytes]]:
    return rows(path, "SELECT message_id, id, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id", id)


def copied_from(path: Path, id: str) -> list[tuple[str, int]]:
    """For a fork: the session that wrote its last copied message, and that message's time. Only the time ties them."""
    copied = "SELECT max(m.time_created) FROM message m, session s WHERE s.id = ?1 AND m.session_id = ?1"
    if not (at := rows(path, f"{copied} AND m.time_created < s.time_created", id)[0][0]):
        return []
    has_it = "EXISTS (SELECT 1 FROM message WHERE session_id = s.id AND time_created = ?1)"
    return rows(path, f"SELECT id, ?1 FROM session s WHERE parent_id IS NULL AND time_created <= ?1 AND {has_it}", at)


def last_compaction(path: Path, id: str) -> int:
    """Its time, or 0."""
    summary = """substr(data, 1, 300) LIKE '%"summary":true%' AND data LIKE '%"finish":%'"""
    return rows(path, f"SELECT max(time_created) FROM message WHERE session_id = ? AND {summary}", id)[0][0] or 0


def last_prose(path: Path, id: str) -> str:
    """In the latest answer."""
    latest = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1"
    sql = f"SELECT json_extract(data, '$.text') FROM part WHERE message_id = ({latest})"
    return "\n".join(str(text) for (text,) in rows(path, f"{sql} AND json_extract(data, '$.type') = 'text'", id))
