"""Somtum's own folder: its paths, its log, and the expiry of files kept in it."""

import contextlib
import os
import sys
import time
from functools import lru_cache
from pathlib import Path

from somtum.kit import files

LOG_BYTES = 1_000_000
KEPT_DAYS = 7


def path(*parts: str) -> Path:
    named = os.environ.get("SOMTUM_HOME") or "~/.somtum"
    return _joined(os.path.abspath(os.path.expanduser(named)), *parts)  # noqa: PTH100, PTH111


_joined = lru_cache(maxsize=256)(Path)  # A warm prompt asks many times, and pathlib is slow.


def folder(*parts: str) -> Path:
    """A folder in the home, made on demand and readable by its owner alone."""
    for depth in range(len(parts) + 1):
        path(*parts[:depth]).mkdir(mode=0o700, parents=True, exist_ok=True)
    return path(*parts)


def command() -> tuple[str, ...]:
    """Runs this very installation. `-P` keeps a project's own `somtum.py` or `yaml.py` from being imported."""
    return (sys.executable, "-P", "-m", "somtum")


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


def log_failure(doing: str, error: BaseException) -> None:
    """Log an error by its type and place. An unforeseen error's message could quote a prompt, so it is left out."""
    import traceback

    from somtum.model import SomtumError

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
