"""Read another program's SQLite database, without changing it or holding it up."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

_LOCK_WAIT = 0.5


def rows(file: Path, sql: str, *parameters: object) -> list[Any]:
    """All rows of one query. The file is closed again at once, so no lock outlives the call. Raises `OSError`."""
    try:
        try:
            return _rows(file, "mode=ro", sql, parameters)
        except sqlite3.OperationalError as error:
            # A database in WAL mode needs two more files, which a read-only folder has no room for.
            if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise
            if not file.is_file() or Path(f"{file}-wal").exists():
                raise
            return _rows(file, "immutable=1", sql, parameters)
    except sqlite3.Error as error:
        raise OSError(None, str(error), str(file)) from None


def _rows(file: Path, mode: str, sql: str, parameters: tuple[object, ...]) -> list[Any]:
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True, timeout=_LOCK_WAIT)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        return db.execute(sql, parameters).fetchall()
