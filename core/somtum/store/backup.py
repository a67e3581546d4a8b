"""Rotating backups of the database, which hold no session's text.

What must survive a restore even if it is newer than the last backup (erasures, private marks, opt-outs and spending)
is also written to small files beside them, in the transaction that changes it.
"""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from somtum.config import home
from somtum.kit import files
from somtum.store import database

KEPT = 3
DAMAGED_FILES = "damaged-files"
_OUTDATED = "outdated"
_DAY = 86_400
DERIVED = {"memory_key", "search_entry", "search_vector", "search_tokens", "brief_rank", "cue"}
"""Tables that are made again from the memories."""
_LEFT_OUT = {
    *DERIVED,
    "turn",
    "history_session",
    "capture_rejection",
    "cached_answer",
    "file_summary",
    "usage_outline",
    "usage_breakdown",
}
_BLANKED = {
    ("entry", "text"): "NULL",
    ("entry", "label"): "''",
    ("item", "label"): "''",
    ("capture_line", "data"): "''",
}
MARKS = ("updated_at", "deleted_at", "forgotten_here", "private")


def listed() -> list[Path]:
    """Newest first."""
    return sorted(home.path("backups").glob("*.db"), reverse=True)


def take_daily() -> None:
    newest = next(iter(listed()), None)
    if (
        newest is None
        or home.path("backups", _OUTDATED).exists()
        or not 0 <= time.time() - newest.stat().st_mtime < _DAY
    ):
        take_if_possible()


def mark_outdated() -> None:
    """Have the next worker take a backup, for a change that a hook has no time to back up."""
    (home.folder("backups") / _OUTDATED).touch()


def take_if_possible() -> None:
    try:
        _take(KEPT)
    except (*database.Error, OSError, home.DamagedError) as error:
        home.log_failure("making a backup", error)


def renew() -> None:
    """After an erasure: replace every older copy of the database with one new backup."""
    shutil.rmtree(home.path(DAMAGED_FILES), ignore_errors=True)
    try:
        _take(1)
    except (*database.Error, OSError):  # The erasure matters more than the backup.
        shutil.rmtree(home.path("backups"), ignore_errors=True)
        raise


def _take(kept: int) -> None:
    """A damaged database is not copied, or it would push the sound copies out."""
    from filelock import FileLock

    folder = home.folder("backups")
    with FileLock(home.path("backup.lock")):
        if problems := database.damage(quick=True):
            raise home.DamagedError(f"is damaged: {problems[0]}")
        draft = folder / "draft"
        (folder / _OUTDATED).unlink(missing_ok=True)
        files.write_atomically(draft, b"")
        try:
            _copy(home.path("somtum.db"), draft)
            number = max((int(path.stem) for path in listed() if path.stem.isdecimal()), default=0) + 1
            draft.replace(folder / f"{number:06}.db")
        finally:
            draft.unlink(missing_ok=True)
        for old in listed()[kept:]:
            old.unlink()


def _copy(source: Path, target: Path) -> None:
    """The whole schema, so that an old backup can be migrated, and one snapshot of the rows."""
    with closing(sqlite3.connect(target, isolation_level=None)) as copy:
        copy.execute("PRAGMA journal_mode = off")
        copy.execute("ATTACH ? AS live", (str(source),))
        copy.execute("BEGIN")
        schema = copy.execute("SELECT type, name, sql FROM live.sqlite_master WHERE name NOT LIKE 'sqlite%'").fetchall()
        for kind, name, sql in sorted(schema, key=lambda row: row[0] != "table"):  # Triggers must not fire.
            copy.execute(sql)
            if kind == "table" and name not in _LEFT_OUT:
                chosen = ", ".join(_BLANKED.get((name, column), f'"{column}"') for column in columns(copy, name))
                copy.execute(f'INSERT INTO main."{name}" SELECT {chosen} FROM live."{name}"')
        copy.execute("COMMIT")


def columns(connection: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def keep_rows(table: str, condition: str = "1", *parameters: object) -> None:
    """Make these rows survive a restore. Call it in the transaction that changes them. They must hold no text."""
    _keep(table, f'SELECT * FROM "{table}" WHERE {condition}', *parameters)


def keep_marks() -> None:
    """Make it survive a restore that a memory is forgotten or private."""
    fields = ", ".join(f"json_extract(data, '$.{name}') AS {name}" for name in MARKS)
    marked = """deleted OR instr(data, '"private":true')"""
    _keep("marks", f"SELECT project, id, {fields} FROM memory WHERE {marked}")


def _keep(name: str, sql: str, *parameters: object) -> None:
    cursor = database.execute(sql, *parameters)
    names = [column[0] for column in cursor.description]
    kept = [dict(zip(names, row, strict=True)) for row in cursor]
    files.write_atomically(home.folder("backups") / f"{name}.rows", msgspec.msgpack.encode(kept))


def kept_rows() -> dict[str, list[dict[str, Any]]]:
    """By table, and under `marks` those of the memories."""
    found = {}
    for path in home.path("backups").glob("*.rows"):
        try:
            found[path.stem] = msgspec.msgpack.decode(path.read_bytes(), type=list[dict[str, Any]])
        except msgspec.DecodeError as error:
            home.log_failure(f"reading {path}", error)
    return found
