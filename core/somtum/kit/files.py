"""Reading and writing files that belong to someone else, or that must survive a kill."""

import os
from pathlib import Path

from somtum.model import SomtumError

Stamp = tuple[int, int, int] | None


def stamp(path: str | Path) -> Stamp:
    """Changes whenever the file does. None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 - on the warm path, where making a Path costs more than the call
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_text(path: Path) -> str:
    """The text of a file that a person wrote."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SomtumError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None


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
    finally:
        draft.unlink(missing_ok=True)
