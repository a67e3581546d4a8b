"""The files that a memory refers to, and whether they have since changed, moved or been deleted."""

import hashlib
import os
import posixpath
import stat
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from somtum.git import repository
from somtum.git.command import GitTimeoutError
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.model import Memory
from somtum.projects import file_paths

MAX_HASHED_BYTES = 5_000_000


class FileChanges(Struct, frozen=True):
    changed: tuple[str, ...] = ()
    moved: tuple[tuple[str, str], ...] = ()
    gone: tuple[str, ...] = ()


def content_hash(path: Path) -> str | None:
    """Changes when the file's content does, but not with its line ends. None if there is no such file."""
    stamp = files.stamp(path)
    return stamp and _hash(path, stamp)


@lru_cache(maxsize=4096)
def _hash(path: Path, stamp: tuple[int, int, int]) -> str:
    if not stat.S_ISREG(path.stat().st_mode) or not os.access(path, os.R_OK):
        return "other"
    if stamp[1] > MAX_HASHED_BYTES:
        return f"size {stamp[1]}"
    return hashlib.blake2b(path.read_bytes().replace(b"\r\n", b"\n"), digest_size=10).hexdigest()


def hashes(project: Project, names: tuple[str, ...]) -> dict[str, str]:
    return {
        name: found
        for name in names
        if file_paths.relative(name, project.root) and (found := content_hash(project.root / name))
    }


def check(project: Project, memory: Memory) -> FileChanges:
    changed: list[str] = []
    moved: list[tuple[str, str]] = []
    gone: list[str] = []
    for name in memory.files if memory.project else ():
        if name.startswith(("/", "../")) or "\0" in name:
            continue
        then, now = memory.file_hashes.get(name), content_hash(project.root / name)
        if now is None:
            new_name, was_tracked = find_renamed(project, name, then)
            if new_name:
                moved += [(name, new_name)] if new_name != name else []
                name, now = new_name, content_hash(project.root / new_name)
            elif then or was_tracked:  # A file that was never here cannot have gone.
                gone.append(name)
        if then and now and then != now:
            changed.append(name)
    return FileChanges(tuple(changed), tuple(moved), tuple(gone))


def find_renamed(project: Project, name: str, old_hash: str | None = None) -> tuple[str | None, bool]:
    """A missing file's present name, if it was renamed, and whether git ever held it."""
    state = repository.state(project.root)
    if state is None:
        return None, False
    try:
        return _follow(project, state, name, old_hash)
    except GitTimeoutError:
        return name, True  # Nothing is known to have happened to it.


def _follow(project: Project, state: repository.State, name: str, old_hash: str | None) -> tuple[str | None, bool]:
    last_name, was_tracked = state.follow(name)
    if (project.root / last_name).exists():
        return last_name, True
    # Git cannot see a rename until it is staged, but the content shows it.
    for other in state.untracked(missing=last_name) if old_hash else ():
        same_name = posixpath.basename(other) == posixpath.basename(last_name)
        if (found := content_hash(project.root / other)) and (found == old_hash or (same_name and was_tracked)):
            return other, True
    return None, was_tracked
