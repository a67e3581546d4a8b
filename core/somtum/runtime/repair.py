"""Recover a damaged database."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from somtum.config import home
from somtum.kit import files
from somtum.model import SessionEnd
from somtum.runtime import worker
from somtum.sessions import queue
from somtum.store import backup, database, rebuild
from somtum.store.rebuild import Recovered

_FILES = ("somtum.db", "somtum.db-wal")


def problem() -> str:
    """What is damaged, or nothing. Any other failure to open the database is raised."""
    try:
        database.connect()
        return "; ".join(database.damage())
    except Exception as error:
        if not home.is_damage(error):
            raise
        return f"it {error.problem}" if isinstance(error, home.DamagedError) else str(error)


@contextmanager
def working_copy(*, inside: Path | None = None) -> Iterator[Recovered]:
    """Make a scratch home with all that can be recovered, and work in that. The real one is only read."""
    real, backups, kept = home.path(), backup.listed(), backup.kept_rows()
    with tempfile.TemporaryDirectory(prefix="repair-", dir=inside) as scratch:
        (old := Path(scratch, "old")).mkdir()
        for name, folder in [*((name, old) for name in _FILES), ("config.yaml", Path(scratch))]:
            with suppress(FileNotFoundError):
                shutil.copyfile(real / name, folder / name)
        with home.switched_to(Path(scratch)):
            database.connect()
            try:
                yield rebuild.fill(old / "somtum.db", backups, kept)
            finally:
                database.db.close()


def repair() -> tuple[Recovered, Path]:
    """Replace the database with what can be recovered. Also returns the folder that keeps the damaged files."""
    with worker.holding_lock():
        real = home.path()
        aside = home.folder(backup.DAMAGED_FILES, time.strftime("%Y-%m-%d-%H%M%S"))
        with working_copy(inside=aside.parent) as recovered:
            unread = rebuild.rewind(recovered)
            database.db.close()
            for name in _FILES:
                with suppress(FileNotFoundError):
                    shutil.copy(real / name, aside)
            files.write_atomically(real / "somtum.db", b"")  # No hook opens an empty file, so none makes a new WAL.
            for name in ("somtum.db-wal", "somtum.db-shm"):
                (real / name).unlink(missing_ok=True)
            home.path("somtum.db").replace(real / "somtum.db")
        database.connect()
        home.path(home.DAMAGE_MARK).unlink(missing_ok=True)
        for each in unread:
            queue.enqueue(SessionEnd(agent=each.agent, session=each.id, directory=each.root, transcript=each.path))
        backup.take_if_possible()
    return recovered, aside
