"""Opening the database, and bringing its schema up to date.

Migrations are the files in `migrations/`, applied in order of name. Append one; never edit a released one.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import peewee

from somtum.config import home
from somtum.kit import files
from somtum.model import NewerSchemaError

T = TypeVar("T")

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
_NAMES = {migration.stem for migration in MIGRATIONS}
Error = (sqlite3.Error, peewee.PeeweeException)

db = peewee.SqliteDatabase(
    None,
    # secure_delete overwrites what is deleted, so that purged and counted text does not linger in free pages.
    pragmas={"synchronous": "normal", "foreign_keys": 1, "secure_delete": 1, "journal_size_limit": 2**23},
)
_thread = threading.local()  # peewee gives each thread a connection of its own.


class Table(peewee.Model):
    class Meta:
        database = db
        legacy_table_names = False


def table_of(value: type[msgspec.Struct], name: str, *key: str) -> Any:
    """A peewee model with a column for each field of a value, so that they are listed once."""
    columns = {field: peewee.BareField(primary_key=(field,) == key) for field in value.__struct_fields__}
    options = {"table_name": name} | ({"primary_key": peewee.CompositeKey(*key)} if key[1:] else {})
    return type(value.__name__, (Table,), {**columns, "Meta": type("Meta", (), options)})


def tuples(query: Any) -> list[Any]:
    return list(query.tuples())


def values(query: Any, type: type[T]) -> list[T]:
    """The rows of a peewee query as frozen values."""
    return [msgspec.convert(row, type, strict=False) for row in query.dicts()]


def connect(wait: float = 60, before_upgrade: Callable[[], None] | None = None) -> None:
    """Open the home's database, waiting so many seconds for any lock. Each thread calls it; repeats are cheap."""
    path = home.path("somtum.db")
    if (stamp := files.stamp(path)) is None:
        home.folder()
        os.close(os.open(path, os.O_CREAT, 0o600))
    if getattr(_thread, "file", None) != (file := (path, stamp[2] if stamp else path.stat().st_ino)):
        db.init(str(path))
        _thread.file = file
    rows(f"PRAGMA busy_timeout = {wait * 1000:.0f}")
    if pending := _pending():
        if before_upgrade and pending != MIGRATIONS:
            before_upgrade()
        _migrate(wait)


def _pending() -> list[Path]:
    started = rows("SELECT 1 FROM sqlite_master WHERE name = 'migration'")
    applied = {name for (name,) in rows("SELECT name FROM migration")} if started else set()
    if applied - _NAMES:
        raise NewerSchemaError(f"{db.database} is from a newer Somtum, and was left alone. Upgrade Somtum.")
    return [migration for migration in MIGRATIONS if migration.stem not in applied]


def _migrate(wait: float) -> None:
    deadline = time.monotonic() + wait
    while True:
        try:
            rows("PRAGMA journal_mode = wal")
            break
        except sqlite3.OperationalError as error:  # SQLite does not wait for this one lock.
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    with writing():
        execute("CREATE TABLE IF NOT EXISTS migration (name TEXT PRIMARY KEY)")
        for migration in _pending():
            for statement in _statements(migration.read_text(encoding="utf-8")):
                execute(statement)
            execute("INSERT INTO migration VALUES (?)", migration.stem)


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit, and a migration must be all or nothing."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def writing() -> AbstractContextManager[Any]:
    """A transaction that takes the write lock at once. One that upgraded later would fail instead of waiting."""
    return db.atomic("IMMEDIATE")


# Building a peewee query costs more than running it, so the prompt path and bulk writes use these.


def execute(sql: str, *parameters: object) -> sqlite3.Cursor:
    return db.connection().execute(sql, parameters)  # type: ignore[no-any-return]


def execute_many(sql: str, parameters: Iterable[Sequence[object]]) -> None:
    db.connection().executemany(sql, parameters)


def rows(sql: str, *parameters: object) -> list[Any]:
    return execute(sql, *parameters).fetchall()


def damage() -> list[str]:
    return [message for (message,) in rows("PRAGMA integrity_check(3)") if message != "ok"]


def shrink() -> None:
    """Give free pages back to the disk once they are a large part of the file."""
    [(free, pages)] = rows("SELECT * FROM pragma_freelist_count, pragma_page_count")
    if free > max(pages // 3, 1000):
        execute("VACUUM")


def scrub() -> bool:
    """Rewrite the file and empty the WAL, so that nothing deleted remains. False if a reader prevented it."""
    execute("VACUUM")
    return not rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
