"""Finding a git work tree and its branch from the files alone: the prompt path cannot wait for a process."""

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from somtum.git import command
from somtum.kit import files


class Checkout(Struct, frozen=True):
    root: Path
    git_dir: Path
    common_dir: Path
    """Shared by all the work trees of one clone."""

    def branch(self) -> str | None:
        """None on a detached HEAD."""
        head = _line(self.git_dir / "HEAD")
        if head.endswith("/.invalid"):  # The refs are in a reftable.
            head = f"ref: {self.git('symbolic-ref', '-q', 'HEAD') or ''}"
        return head.partition("ref: refs/heads/")[2].strip() or None

    def git(self, *arguments: str, stdin: str = "", timeout: float = 10) -> str | None:
        """See `command.output`."""
        return command.output(*arguments, directory=self.root, timeout=timeout, stdin=stdin)


def _line(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except OSError:
        return ""


def find(directory: str | Path) -> Checkout | None:
    """On strings, since every event comes this way and pathlib is slow."""
    root, below = os.path.realpath(directory), None
    while root != below:
        marker = f"{root}{os.sep}.git"
        if (stamp := files.stamp(marker)) and (found := _at(root, stamp)):
            return found
        root, below = os.path.dirname(root), root  # noqa: PTH120
    return None


@lru_cache(maxsize=64)
def _at(root: str, stamp: files.Stamp) -> Checkout | None:
    marker = Path(root, ".git")
    git_dir = Path(root, _line(marker).removeprefix("gitdir: ")).resolve() if marker.is_file() else marker
    if not (git_dir / "HEAD").is_file():
        return None
    return Checkout(Path(root), git_dir, (git_dir / _line(git_dir / "commondir")).resolve())


def branch_at(directory: str) -> str | None:
    return found.branch() if (found := find(directory)) else None


def other_tree(start: str | Path, directory: str | Path) -> Path | None:
    """The root of the work tree that holds `directory`, if that is another one of the same clone as `start`."""
    there = find(directory)
    here = there and find(start)
    return there.root if there and here and there != here and there.common_dir == here.common_dir else None
