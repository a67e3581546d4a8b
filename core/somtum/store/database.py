"""Opening the database, and bringing its schema up to date.

Migrations are the files in `migrations/`, applied in order of name. Append one; never edit a released one.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import peewee

from somtum.config import home
from somtum.config.home import DamagedError
from somtum.kit import files
from somtum.model import NewerSchemaError, SomtumError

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
    if sqlite3.sqlite_version_info < (3, 35):
        found = f"This Python has SQLite {sqlite3.sqlite_version}"
        fix = "In Somtum's folder, install it with a newer Python: uv tool install --force --managed-python ."
        raise SomtumError(f"{found}, and Somtum needs 3.35. {fix}")
    path = home.path("somtum.db")
    _, size, inode = files.stamp(path) or _create(path)
    if not size:  # SQLite would take it for a new database, and delete its WAL.
        raise DamagedError("is empty")
    if getattr(_thread, "file", None) != (path, inode):
        db.init(str(path))
        _thread.file, _thread.checked = (path, inode), None
    rows(f"PRAGMA busy_timeout = {wait * 1000:.0f}")
    if (now := (db.connection(), changes_by_others())) == _thread.checked:  # So nobody has migrated it since.
        return
    if pending(db.connection()):
        from somtum.store import backup

        if before_upgrade:
            before_upgrade()
        backup.take_if_possible()
        migrate(db.connection())
        rows("PRAGMA journal_mode = wal")
    _thread.checked = now


def _create(path: Path) -> tuple[int, int, int]:
    """It appears whole, so that an empty file is always a sign of damage."""
    from filelock import FileLock

    with FileLock(home.folder() / "create.lock"):
        if not path.exists():
            if any(home.path("backups").glob("*.db")):
                raise DamagedError(f"is missing, but {home.path('backups')} holds a backup")
            draft = path.with_suffix(".new")
            files.write_atomically(draft, b"")
            with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                connection.execute("PRAGMA synchronous = off")
                migrate(connection)
                connection.execute("PRAGMA journal_mode = wal")
            draft.replace(path)
    return files.stamp(path) or (0, 0, 0)


def pending(connection: sqlite3.Connection) -> list[Path]:
    started = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'migration' LIMIT 1").fetchall()
    applied = {name for (name,) in connection.execute("SELECT name FROM migration")} if started else set()
    if applied - _NAMES:
        raise NewerSchemaError(f"{db.database} is from a newer Somtum, and was left alone. Upgrade Somtum.")
    return [migration for migration in MIGRATIONS if migration.stem not in applied]


def migrate(connection: sqlite3.Connection) -> None:
    """All pending migrations, or none."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        connection.execute("CREATE TABLE IF NOT EXISTS migration (name TEXT PRIMARY KEY)")
        for migration in pending(connection):
            for statement in _statements(migration.read_text(encoding="utf-8")):
                connection.execute(statement)
            connection.execute("INSERT INTO migration VALUES (?)", (migration.stem,))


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


def damage(*, quick: bool = False) -> list[str]:
    check = "quick_check" if quick else "integrity_check"
    return [" ".join(message.split()) for (message,) in rows(f"PRAGMA {check}(3)") if message != "ok"]


def shrink() -> None:
    """Give free pages back to the disk once they are a large part of the file, and empty the WAL of deleted text."""
    [(free, pages)] = rows("SELECT * FROM pragma_freelist_count, pragma_page_count")
    if free > max(pages // 3, 1000):
        execute("VACUUM")
    [(wait,)] = rows("PRAGMA busy_timeout")
    rows("PRAGMA busy_timeout = 0")  # Waiting for a reader would hold up hooks. The next worker tries again.
    try:
        rows("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        rows(f"PRAGMA busy_timeout = {wait}")


def scrub() -> bool:
    """Rewrite the file and empty the WAL, so that nothing deleted remains. False if a reader prevented it."""
    execute("VACUUM")
    return empty_wal()


def changes_by_others() -> int:
    """Differs from the last answer if another connection has written since."""
    return int(rows("PRAGMA data_version")[0][0])


def empty_wal() -> bool:
    """False if a reader prevented it."""
    return not rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
