"""Move rows between projects. Tables are found by their columns, so a new table is never left behind."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable

from somtum.store import backup, memories, search_index
from somtum.store.database import execute, rows

_PLACES = ("root", "directory")
_CACHES = ("cached_answer", "file_summary")
_PROHIBITIONS = ("withheld_period", "reset_turn")
"""They hold for both sides of a split."""
_IN = "IN (SELECT value FROM json_each(?))"


def _tables() -> dict[str, dict[str, str]]:
    """Each table that has a `project` column, with its columns' types. Memories are moved by `move_memories`."""
    sql = (
        "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' AND t.sql NOT LIKE 'CREATE VIRTUAL%' AND t.name != 'memory'"
    )
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for table, column, type in rows(sql):
        columns[table][column] = type
    return {table: found for table, found in columns.items() if "project" in found}


def _session_column(table: str, columns: dict[str, str]) -> str | None:
    """The one that holds the agent's id for a session."""
    return "session" if columns.get("session") == "TEXT" else "id" if table.endswith("_session") else None


def has_work(project: str) -> bool:
    """Whether it has any memory or stored session."""
    return any(
        rows(f"SELECT 1 FROM {name} WHERE project = ? LIMIT 1", project) for name in ("memory", "capture_session")
    )


def move_memories(ids: Iterable[str], project: str, to: str) -> None:
    """With their indexes and their sync records. The other project must not have these ids."""
    chosen, listed = f"project = ? AND id {_IN}", json.dumps(list(ids))
    numbers = f"SELECT number FROM memory WHERE {chosen}"
    for table in (name for name, columns in _tables().items() if "memory" in columns):
        execute(f'UPDATE "{table}" SET project = ? WHERE memory IN ({numbers})', to, project, listed)
    execute(f"UPDATE OR REPLACE sync_record SET project = ? WHERE {chosen}", to, project, listed)
    changes = "project = ?, data = json_set(data, '$.project', ?), version = ?"
    execute(f"UPDATE memory SET {changes} WHERE {chosen}", to, to, memories.tick(), project, listed)
    search_index.new_epoch()
    backup.mark_outdated()


def move_all(project: str, to: str) -> None:
    """Where both have a row with one key, the other project's stays."""
    _join_sessions(project, to)
    execute(  # Of two periods with one start, the longer holds.
        "DELETE FROM withheld_period AS ours WHERE project = ? "
        "AND EXISTS (SELECT 1 FROM withheld_period WHERE project = ? "
        "AND (reason, since) = (ours.reason, ours.since) AND coalesce(until > ours.until, until IS NULL))",
        *(to, project),
    )
    for table in _tables():
        execute(f'UPDATE OR IGNORE "{table}" SET project = ? WHERE project = ?', to, project)
        execute(f'DELETE FROM "{table}" WHERE project = ?', project)
    execute("DELETE FROM moved_memory WHERE project = ?1 AND id IN (SELECT id FROM memory WHERE project = ?1)", to)
    execute("DELETE FROM cached_answer WHERE project = ?", to)  # Each was given without the other's memories.
    execute("DELETE FROM project WHERE id = ?", project)
    for table in _PROHIBITIONS:
        backup.keep_rows(table)


def _join_sessions(project: str, to: str) -> None:
    """A session that both have stored keeps the turns of both."""
    sql = (
        "SELECT old.number, new.number FROM capture_session AS old JOIN capture_session AS new USING (agent, id) "
        "WHERE old.project = ? AND new.project = ?"
    )
    for old, new in rows(sql, project, to):
        unmet = "session = ?1 AND key NOT IN (SELECT key FROM turn_cursor WHERE session = ?2)"
        if execute(f"UPDATE turn SET session = ?2 WHERE {unmet}", old, new).rowcount:
            execute("UPDATE capture_session SET state = 'waiting' WHERE number = ?", new)
        execute("UPDATE OR IGNORE turn_cursor SET session = ? WHERE session = ?", new, old)
        for table in ("turn", "turn_cursor"):
            execute(f"DELETE FROM {table} WHERE session = ?", old)


def places(project: str) -> set[tuple[str, str | None]]:
    """Each folder that a row names, with the row's session if it has one."""
    return {
        row
        for table, columns in _tables().items()
        for place in columns.keys() & _PLACES
        for row in rows(
            f'SELECT DISTINCT {place}, {_session_column(table, columns) or "NULL"} FROM "{table}" '
            f"WHERE project = ? AND {place} NOT NULL",
            project,
        )
    }


def move_clone(project: str, to: str, clone: str, folders: Collection[str], sessions: Collection[str]) -> None:
    """Move the rows that name this clone, one of its folders, or else one of its sessions."""
    for table, columns in _tables().items():
        keys = {"clone": [clone]} | dict.fromkeys(_PLACES, folders) | {_session_column(table, columns): sessions}
        if column := next((name for name in keys if name in columns), None):
            listed = json.dumps(list(keys[column]))
            execute(f'UPDATE "{table}" SET project = ? WHERE project = ? AND {column} {_IN}', to, project, listed)
        elif table in _PROHIBITIONS:
            copied = ", ".join("?" if name == "project" else name for name in columns)
            execute(f"INSERT INTO {table} SELECT {copied} FROM {table} WHERE project = ?", to, project)
            backup.keep_rows(table)
    for table in _CACHES:  # Nothing says which clone these came from.
        execute(f"DELETE FROM {table} WHERE project = ?", project)


def mark_moved(project: str, ids: Iterable[str]) -> None:
    execute("INSERT OR IGNORE INTO moved_memory SELECT ?, value FROM json_each(?)", project, json.dumps(list(ids)))


def moved(project: str) -> set[str]:
    """The ids of the memories that a split gave to another project."""
    return {id for (id,) in rows("SELECT id FROM moved_memory WHERE project = ?", project)}
