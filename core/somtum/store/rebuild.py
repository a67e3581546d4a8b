"""Fill a new database from a damaged one, the newest sound backup, and the rows that are kept beside the backups."""

import re
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum.model import Memory
from somtum.store import backup, database, memories, salvage, stored_sessions
from somtum.store.salvage import Row
from somtum.store.stored_sessions import Session

_OF_THE_NEW_FILE = {"migration", "memory", "memory_clock", "search_clock", "cue_clock", "notice", *backup.DERIVED}
_ById = dict[tuple[str | None, str], Memory]
_decode = msgspec.json.Decoder(Memory).decode


class Recovered(Struct, frozen=True, kw_only=True):
    memories: int
    salvaged: int
    """Those of them that came from the damaged file. The others came from the backup."""
    backup_at: datetime | None
    """When the backup that was used was made."""
    damaged_tables: list[str]


def fill(damaged: Path, backups: list[Path], kept: dict[str, list[Row]]) -> Recovered:
    """The connected database must be new. `damaged` must be a scratch copy, since opening it may change it."""
    found = {(each.project, each.id): each for each in sorted(salvage.memories(damaged), key=attrgetter("updated_at"))}
    used = next((path for path in backups if _prepare(path, damaged.with_name("backup.db"))), None)
    incomplete: list[str] = []
    with _opened(damaged) as old, _opened(damaged.with_name("backup.db") if used else ":memory:") as saved:
        with suppress(sqlite3.Error):
            if old.execute("SELECT 1 FROM migration").fetchall():
                database.migrate(old)
        with database.writing():
            database.execute("PRAGMA defer_foreign_keys = on")
            for name in _tables():
                _insert(name, table := salvage.Table(old, name))
                if not table.whole:  # A table that is whole also shows what was deleted since the backup.
                    incomplete.append(name)
                    _insert(name, kept.get(name, ()))
                    _insert(name, salvage.Table(saved, name))
            _delete_orphans()
            every = _memories(found, own := salvage.Table(old, "memory"), salvage.Table(saved, "memory"))
            memories.save(sorted(_marked(every, kept.get("marks", [])), key=lambda memory: memory.created_at))
    return Recovered(
        memories=len(every),
        salvaged=len(found),
        backup_at=datetime.fromtimestamp(used.stat().st_mtime).astimezone() if used else None,
        damaged_tables=sorted(incomplete + ([] if own.whole else ["memory"])),
    )


def rewind(recovered: Recovered) -> list[Session]:
    """Undo the bookkeeping that may now be ahead of the data. Returns the sessions whose waiting turns were lost."""
    with database.writing():
        # What was restored may be what the user has since withdrawn, so nothing is sent until they agree again.
        paused = "json_set(state, '$.agreed', json('false'), '$.version', 0)"
        database.execute(f"UPDATE sync_link SET state = {paused}, progress = NULL")
        if any(name.startswith("usage") for name in recovered.damaged_tables):
            database.execute("DELETE FROM usage_file")
        lost = "state = 1 AND (key, session) NOT IN (SELECT key, session FROM turn)"
        sessions = {number for (number,) in database.rows(f"DELETE FROM turn_cursor WHERE {lost} RETURNING session")}
        unread = database.values(stored_sessions.Row.filter(number__in=list(sessions)), Session)
        return [stored_sessions.save(replace(session, version="", bookmark=None)) for session in unread]


def _opened(path: Path | str) -> closing[sqlite3.Connection]:
    connection = sqlite3.connect(path, isolation_level=None)
    connection.text_factory = lambda text: text.decode(errors="replace")
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA writable_schema = on")  # Then it also opens a file that was cut short.
    return closing(connection)


def _prepare(source: Path, copy: Path) -> bool:
    """Bring a copy of a backup up to today's schema. False if the backup is damaged too."""
    shutil.copyfile(source, copy)
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy, isolation_level=None)) as connection:
        if connection.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)] and copy.stat().st_size:
            database.migrate(connection)
            return True
    return False


def _tables() -> list[str]:
    """Those to copy. One that a trigger fills on each insert is filled again that way."""
    schema = database.rows("SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")
    triggers = " ".join(sql for kind, _, sql in schema if kind == "trigger" and "AFTER INSERT" in sql)
    skipped = {*_OF_THE_NEW_FILE, *re.findall(r"INSERT INTO (\w+)", triggers)}
    return [name for kind, name, _ in schema if kind == "table" and name not in skipped]


def _insert(table: str, rows: Iterable[Row]) -> None:
    """A row that is there already is newer, and stays."""
    names = set(backup.columns(database.db.connection(), table))
    for row in rows:
        given = {name: value for name, value in row.items() if name in names}
        listed, marks = ", ".join(f'"{name}"' for name in given), ", ".join("?" * len(given))
        database.execute(f'INSERT OR IGNORE INTO "{table}" ({listed}) VALUES ({marks})', *given.values())


def _delete_orphans() -> None:
    """Rows that refer to one that was lost. Their own table may have no rowid."""
    for table in _tables():
        for parent, column in database.rows('SELECT "table", "from" FROM pragma_foreign_key_list(?)', table):
            lost = f'"{column}" IS NOT NULL AND "{column}" NOT IN (SELECT rowid FROM "{parent}")'
            database.execute(f'DELETE FROM "{table}" WHERE {lost}')


def _memories(salvaged: _ById, damaged: salvage.Table, saved: salvage.Table) -> _ById:
    if sum(1 for _ in damaged) == len(salvaged) and damaged.whole:
        return salvaged
    return {(each.project, each.id): each for each in (_decode(row["data"]) for row in saved)} | salvaged


def _marked(found: _ById, marks: list[Row]) -> Iterable[Memory]:
    """What was forgotten or made private since the copy at hand was written stays so."""
    found = dict(found)
    for mark in marks:
        if memory := found.get(key := (mark["project"] or None, mark["id"])):
            changes: dict[str, Any] = {name: mark[name] for name in backup.MARKS}
            marked = msgspec.convert(msgspec.to_builtins(memory) | changes, Memory, strict=False)
            found[key] = marked if marked.updated_at > memory.updated_at else memory
    return found.values()
