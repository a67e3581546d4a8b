"""What the user does to projects: list, join and split them. Join and split need the worker's and sync's locks."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum import config, hookspecs, projects, registry
from somtum.memory import editing
from somtum.model import SomtumError
from somtum.projects import joining, places, splitting
from somtum.projects.splitting import Split
from somtum.store import backup, clones, memories

SHORT_ID = 8


class ListedClone(Struct, frozen=True):
    path: str
    remote: str | None
    present: bool


class Listed(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    root: str
    current: bool
    enabled: bool
    memories: int
    remotes: list[str]
    clones: list[ListedClone]
    links: list[str]
    """The ids of the projects that it reads."""


def count(project: hookspecs.Project) -> int:
    return memories.count_own(project.id)


def listing(current: hookspecs.Project) -> list[Listed]:
    """The current project first."""
    listed = (
        Listed(
            id=each.id,
            name=each.name,
            root=str(each.root),
            current=each.id == current.id,
            enabled=each.settings.enabled,
            memories=count(each),
            remotes=projects.remotes(each.id),
            clones=[ListedClone(one.path, one.remote, bool(places.of(one))) for one in clones.of(each.id) if one.path]
            or [ListedClone(str(each.root), None, each.root.is_dir())],
            links=clones.sources(each.id),
        )
        for each in projects.known()
    )
    return sorted(listed, key=lambda each: not each.current)


def join(project: projects.Project, into: projects.Project) -> list[str]:
    """Returns the keys of the settings that changed for either."""
    before = [_settings(each) for each in (project, into)]
    joining.join(project.id, into.id, asked=True)
    joining.gather()
    if any(memory.purged for memory in memories.listed(into.id, deleted=True)):
        editing.scrub()  # The other project may still have had its text.
    _finish(into)
    return [key for key, value in _settings(into).items() if any(each.get(key) != value for each in before)]


def split(project: projects.Project, *, dry_run: bool = False) -> Split:
    place = places.at(project.root)
    clone = clones.named(place.clone_alias)
    if clone is None or not clones.of(project.id)[1:]:
        raise SomtumError(f"{project.root} is a project of its own already. See: somtum project list")
    if dry_run:
        return splitting.planned(clone, place)
    done = splitting.split(replace(clone, apart=True, former_remote=None, parted_from=None), place, hold=True)
    _finish(projects.at(project.root))
    return done


def _settings(project: projects.Project) -> config.Tree:
    return config.flattened(msgspec.to_builtins(project.settings))


def _finish(project: projects.Project) -> None:
    backup.take_if_possible()
    registry.call("somtum_memories_stored", project=project)
