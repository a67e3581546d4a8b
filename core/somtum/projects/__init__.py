"""Which project a directory belongs to.

A directory is in a clone, and a clone is in a project. So subdirectories and work trees are one project, and a move
orphans nothing. `registration` decides which project a new or changed clone is in.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from somtum import config, hookspecs
from somtum.projects import places
from somtum.projects.places import Place
from somtum.settings import Settings
from somtum.store import clones
from somtum.store import projects as stored
from somtum.store.clones import Clone

_read_once: ContextVar[dict[str | None, Settings] | None] = ContextVar("settings", default=None)


class Project(Struct, frozen=True):
    id: str
    name: str
    root: Path

    @property
    def settings(self) -> Settings:
        return settings(self.id)


def settings(project: str | None) -> Settings:
    """Those in force in a project, or the global ones. Outside git, a folder is as private as those above it."""
    if (read := _read_once.get()) is None:
        read = {}
    if project not in read:
        read[project] = config.load(project, above(project) if project else ())
    return read[project]


@contextmanager
def settings_read_once() -> Iterator[None]:
    """The features ask a dozen times in one event, and each look at the file and the store takes time."""
    token = _read_once.set({})
    try:
        yield
    finally:
        _read_once.reset(token)


def above(project: str) -> tuple[str, ...]:
    """For a folder outside git, the projects of the folders that hold it, the nearest first."""
    path = stored.plain_folder(project)
    return tuple(stored.at_paths(map(str, Path(path).parents))) if path else ()


def at(directory: str | Path) -> Project:
    """The project that holds a directory, or held one that is gone. It is registered if it is new."""
    place = places.at(directory)
    if not place.git and not place.root.exists() and (before := _that_held(place.root)):
        return before
    clone = clones.named(place.clone_alias)
    if clone is None or not _is_unchanged(clone, place):
        from somtum.projects import registration

        clone = registration.register(place)
    return Project(clone.project, place.name, place.root)


def up_to_date_at(directory: str | Path) -> Project:
    """As `at`, but it also looks at the remotes of the project's other clones, for which a hook has no time."""
    project = at(directory)
    if not clones.of(project.id)[1:]:
        return project
    from somtum.projects import registration

    registration.catch_up(project.id)
    return at(directory)


def _is_unchanged(clone: Clone, place: Place) -> bool:
    return (
        clone.path == place.path
        and place.remote in (clone.remote, places.UNKNOWN)
        and (clone.first_commit is not None or not place.may_have_commits())
        and clones.named(places.tree_alias(place.root)) == clone
    )


def _that_held(gone: Path) -> Project | None:
    """A work tree may be removed before its session is captured."""
    for folder in (gone, *gone.parents):
        if not folder.exists() and (tree := stored.lookup(places.tree_alias(folder))):
            return seen_from(tree[0], folder)
    return None


def seen_from(id: str, root: Path) -> Project | None:
    """A project as seen from one of its work trees. If that is gone, from the clone that it belonged to."""
    project = by_id(id)
    if project is None or root.is_dir():
        return project and replace(project, root=root)
    clone = clones.named(places.tree_alias(root))
    place = places.of(clone) if clone and clone.project == id else None
    return replace(project, root=place.root if place else root) if clone else project


def known() -> list[Project]:
    return [Project(each.id, each.name, Path(each.root)) for each in stored.known()]


def by_id(id: str) -> Project | None:
    return Project(id, found[0], Path(found[1])) if (found := stored.get(id)) else None


def clone_of(project: hookspecs.Project) -> str | None:
    """The id of the clone from which the project is seen, for `Memory.clone`."""
    clone = clones.named(places.tree_alias(project.root))
    return clone.id if clone and clone.project == project.id else None


def remotes(project: str) -> list[str]:
    """The remotes that lead to this project, as `host/owner/name`."""
    return stored.aliases(project, "remote")


def former_ids(project: str) -> list[str]:
    """Of the projects that were joined into this one."""
    return stored.aliases(project, "joined")
