"""Reading and writing files that belong to someone else, or that must survive a kill."""

import os
from pathlib import Path

from somtum.model import SomtumError

Stamp = tuple[int, int, int] | None
SQLITE = b"SQLite format 3\0"


def stamp(path: str | Path) -> Stamp:
    """Changes whenever the file does. None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 - on the warm path, where making a Path costs more than the call
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def decode(content: bytes, name: str) -> str:
    """The text of something that a person saved."""
    if content.startswith(SQLITE):
        raise SomtumError(f"{name} is a SQLite database, not a text file.")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SomtumError(f"{name} is not UTF-8 (line {line}). Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), str(path))


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step. A symlink and the file's mode are kept; a new file is its owner's alone."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        error.filename = str(path)  # The draft's name would mean nothing to the user.
        raise
    finally:
        draft.unlink(missing_ok=True)
