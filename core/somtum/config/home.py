"""Somtum's own folder: its paths, its log, and the expiry of files kept in it."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from somtum.kit import files
from somtum.model import SomtumError

LOG_BYTES = 1_000_000
DAMAGE_MARK = "damaged"
"""A file that says that the database was found damaged. It lists the sessions that were told so."""
KEPT_DAYS = 7


class DamagedError(SomtumError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{path('somtum.db')} {problem}. To recover it, run: somtum repair")
        self.problem = problem


def is_damage(error: BaseException) -> bool:
    """Whether the error shows that the database is damaged. peewee wraps SQLite's errors."""
    names = (getattr(each, "sqlite_errorname", "") for each in (error, error.__context__))
    return isinstance(error, DamagedError) or any(
        name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) for name in names
    )


def path(*parts: str) -> Path:
    named = os.environ.get("SOMTUM_HOME") or "~/.somtum"
    return _joined(os.path.abspath(os.path.expanduser(named)), *parts)  # noqa: PTH100, PTH111


_joined = lru_cache(maxsize=256)(Path)  # A warm prompt asks many times, and pathlib is slow.


def folder(*parts: str) -> Path:
    """A folder in the home, made on demand and readable by its owner alone."""
    for depth in range(len(parts) + 1):
        path(*parts[:depth]).mkdir(mode=0o700, parents=True, exist_ok=True)
    return path(*parts)


@contextlib.contextmanager
def switched_to(other: Path) -> Iterator[None]:
    """Make another folder this process's home for a while."""
    before = str(path())
    os.environ["SOMTUM_HOME"] = str(other)
    try:
        yield
    finally:
        os.environ["SOMTUM_HOME"] = before


def command() -> tuple[str, ...]:
    """Runs this very installation. `-P` keeps a project's own `somtum.py` or `yaml.py` from being imported."""
    return (sys.executable, "-P", "-m", "somtum")


def child_environ() -> dict[str, str]:
    """For a process of Somtum's own. It may start in another folder, where a relative home would be another."""
    return {**os.environ, "SOMTUM_HOME": str(path())}


def log(line: str) -> None:
    """Append one line to hook.log. Never pass it a prompt's text, or anything not yet redacted.

    The standard rotating handler is not safe between processes, and importing it would slow every hook.
    """
    with contextlib.suppress(OSError):
        file = folder() / "hook.log"
        with file.open("a", encoding="utf-8", errors="replace") as stream:
            stream.write(f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {' '.join(line.split())[:1000]}\n")
            full = stream.tell() > LOG_BYTES
        if full:
            file.replace(path("hook.log.1"))


def damage_notice(session: str) -> str:
    """What to tell the user while the database is known to be damaged, once in each session."""
    mark, line = path(DAMAGE_MARK), f"{session}\n".encode(errors="replace")
    if not files.stamp(mark) or line in mark.read_bytes().splitlines(keepends=True):
        return ""
    with mark.open("ab") as stream:
        stream.write(line)
    return "Somtum: its database is damaged, so memories may be missing. To recover them, run: somtum repair"


def log_failure(doing: str, error: BaseException) -> None:
    """Log an error by its type and place. An unforeseen error's message could quote a prompt, so it is left out."""
    import traceback

    if is_damage(error):
        with contextlib.suppress(OSError):
            path(DAMAGE_MARK).touch()
    if isinstance(error, SomtumError | OSError) or type(error).__module__ in ("sqlite3", "peewee"):
        log(f"error {doing}: {error}")
    else:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        log(f"error {doing}: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}")


def expired(folder: str) -> list[Path]:
    limit = (time.time() - KEPT_DAYS * 86_400) * 1e9
    return [path for path in path(folder).glob("*/*") if (stamp := files.stamp(path)) and stamp[0] < limit]


def expire(folder: str) -> None:
    for path in expired(folder):
        path.unlink(missing_ok=True)
