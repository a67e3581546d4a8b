"""File paths as a project stores them, and which files Somtum may keep nothing about."""

import posixpath
import re
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from somtum.git import checkout
from somtum.settings import Settings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NESTED_TREE = re.compile(r"\.(?:[\w-]+/)?worktrees/[^/]+/")
"""Where agents put work trees, which they often remove before the session is captured."""


def relative(path: str, root: str | Path) -> str | None:
    """An absolute or root-relative path as it is stored. None if it lies outside the root and its other work trees."""
    if PureWindowsPath(root).drive:  # A transcript from Windows, perhaps read elsewhere.
        full = PureWindowsPath(root, path)
        name = full.relative_to(root).as_posix() if full.is_relative_to(root) else ".."
    elif PureWindowsPath(path).drive or "\0" in path:
        return None
    else:
        whole = Path(root, path)
        root = checkout.other_tree(root, whole.parent) or root
        whole = whole if whole.is_relative_to(root) else whole.resolve()
        name = whole.relative_to(root).as_posix() if whole.is_relative_to(root) else ".."
    name = posixpath.normpath(name)
    if (nested := _NESTED_TREE.match(name)) and not Path(root, nested[0]).exists():
        name = name[nested.end() :]
    return None if name.partition("/")[0] in (".", "..") else name


def name_of(path: str, directory: str, root: Path) -> str | None:
    """A file's name in the project. None if it lies outside, or is reached through a link."""
    try:
        given = Path(directory, path)
        real = given.resolve()
        return real.relative_to(root).as_posix() if not given.is_symlink() and path[:1] != "~" else None
    except (ValueError, OSError, RuntimeError):
        return None


def is_excluded(name: str, settings: Settings) -> bool:
    return _matcher(settings.file_gating.exclude_globs).match_file(name.lower())


@lru_cache(maxsize=8)
def _matcher(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(glob.lower() for glob in globs)
