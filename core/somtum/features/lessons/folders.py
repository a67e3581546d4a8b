"""Where lessons are kept, and which files there are lessons."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from somtum import registry
from somtum.config import home
from somtum.hookspecs import Project

MAX_ENTRIES = 10_000
"""Files and folders looked at, in each lesson folder."""

_NOT_LESSONS = ("readme.md", "todo.md", "skill.md")


class Folder(Struct, frozen=True):
    path: str
    confined: bool
    """It came with the repository, so its links may not lead out of that."""


class Found(Struct, frozen=True):
    path: str
    name: str = ""
    """Relative to its lesson folder. Empty for a folder."""
    problem: str = ""


def of(project: Project, more: tuple[str, ...] = ()) -> tuple[Folder, ...]:
    """In order of precedence. The user's own come first."""
    chosen = project.settings.lessons.dirs
    if chosen is None:
        agents = [name for harness in registry.harnesses(on_demand=False).values() for name in harness.lesson_dirs]
        own = [name for name in agents if name.startswith("~") or os.path.isabs(name)]  # noqa: PTH117
        chosen = (str(home.path("lessons")), *own, "~/.agents/lessons", ".somtum/lessons", "lessons", *agents)
    return _resolved(str(project.root), chosen, more, os.path.expanduser("~"))  # noqa: PTH111


@lru_cache(maxsize=16)
def _resolved(root: str, chosen: tuple[str, ...], more: tuple[str, ...], user_home: str) -> tuple[Folder, ...]:
    """Cached, since this would be most of the cost of having no lessons."""
    folders: dict[str, Folder] = {}
    for name in (*chosen, *more):
        given = os.path.expanduser(name)  # noqa: PTH111
        path = os.path.normpath(os.path.join(root, given))  # noqa: PTH118
        absolute = os.path.isabs(given)  # noqa: PTH117
        inside = f"{path}{os.sep}".startswith(f"{root}{os.sep}")
        folders.setdefault(path, Folder(path, inside and not (absolute and name in chosen)))
    return tuple(folders.values())


def walk(folders: tuple[Folder, ...], root: Path) -> Iterator[Found]:
    """Each folder in which a lesson could appear, before it is listed, and then its lesson files. None comes twice."""
    seen: set[str] = set()
    for folder in folders:
        waiting = [(folder.path, "", os.path.realpath(folder.path))]
        room = MAX_ENTRIES
        while waiting and room > 0:
            path, prefix, real = waiting.pop()
            if folder.confined and not _within(real, root):
                yield Found(path, problem="It links to a folder outside the project. List that in lessons.dirs.")
                continue
            yield Found(path)
            entries = [] if real in seen else _listed(path, room)
            seen.add(real)
            room -= len(entries)
            for entry in entries:
                target = os.path.realpath(entry.path) if entry.is_symlink() else f"{real}{os.sep}{entry.name}"
                if os.path.isdir(entry.path):  # noqa: PTH112 - unlike the entry's own, it takes a loop of links
                    if not entry.name.startswith(".") and entry.name != "worktree":
                        waiting.append((entry.path, f"{prefix}{entry.name}/", target))
                elif _is_lesson(entry.name.lower()) and target not in seen:
                    escapes = folder.confined and entry.is_symlink() and not _within(target, root)
                    seen.update([] if escapes else [target])
                    problem = "It links to a file outside the project. Copy that in." if escapes else ""
                    yield Found(entry.path, prefix + entry.name, problem)
        if room <= 0:
            yield Found(folder.path, problem=f"Only its first {MAX_ENTRIES:,} files are read. Narrow lessons.dirs.")


def _listed(path: str, most: int) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(path) as entries:
            return sorted((entry for entry, _ in zip(entries, range(most), strict=False)), key=lambda e: e.name)
    except OSError:
        return []


def _within(real: str, root: Path) -> bool:
    return Path(real).is_relative_to(root) and ".git" not in Path(real).relative_to(root).parts


def _is_lesson(name: str) -> bool:
    hidden = name.startswith(".")  # An editor's lock, or macOS's `._` companion.
    return name.endswith(".md") and name not in _NOT_LESSONS and "template" not in name and not hidden
