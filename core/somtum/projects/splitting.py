"""Make one clone a project of its own. What was learned goes with the clone that learned it."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from somtum import config
from somtum.model import Memory
from somtum.projects import joining, places
from somtum.projects.places import Place
from somtum.store import clones, database, memories, notices, project_rows
from somtum.store import projects as stored
from somtum.store import sync as stored_sync
from somtum.store.clones import Clone


class Split(Struct, frozen=True):
    clone: Clone
    taken: int
    """The memories that went with the clone."""
    held: int
    """Those of unknown origin. Both projects have them, in `review`."""


def split(clone: Clone, place: Place, *, hold: bool) -> Split:
    """Without `hold`, memories of unknown origin are known to be older than this clone, and stay."""
    old, new = clone.project, os.urandom(12).hex()
    with database.writing():
        stored.save(new, place.name, place.main_root)
        _copy_settings(clone, new)  # First: after a kill, settings that no project has do no harm.
        origins = _Origins(clone, place)
        taken, held = _part_memories(origins, old, new, hold)
        project_rows.move_clone(old, new, clone.id, origins.folders, origins.sessions)
        clone = clones.save(replace(clone, project=new))
        staying = [there for each in clones.of(old) if (there := places.of(each))]
        if staying:
            stored.save(old, staying[0].name, staying[0].main_root)
        remote = stored.lookup(f"remote:{clone.remote}")
        if remote and remote[0] == old and all(there.remote != clone.remote for there in staying):
            stored.add_aliases([f"remote:{clone.remote}"], new)
        notices.clear(f"project {old}")
        if stored_sync.part_agreements(old, new, clone.id):
            joining.pause_sync(old)
        stored.keep_through_restore()
    return Split(clone, taken, held)


def planned(clone: Clone, place: Place) -> Split:
    """What `split` would do for a user who asks for it."""
    origins = _Origins(clone, place)
    found = [origins.of(memory) for memory in memories.changed_since(clone.project, 0) if not memory.deleted_at]
    return Split(clone, sum(clone.id in each for each in found), sum(not each for each in found))


def _copy_settings(clone: Clone, new: str) -> None:
    """A team's remote goes with the clone in which the user agreed to it. If that is not known, both have to ask."""
    settings, agreed_in = config.written(clone.project), stored_sync.team_agreed_in(clone.project)
    team = {"sync": {"remote": None}}
    if settings:
        with config.editing(new) as copy:
            copy.update(config.overlaid(settings, team) if agreed_in not in (None, clone.id) else settings)
    if agreed_in == clone.id:
        with config.editing(clone.project) as left:
            left.update(config.overlaid(left, team))


class _Origins:
    """Which clone a folder, a session or a memory is from."""

    def __init__(self, clone: Clone, place: Place) -> None:
        self.leaving = clone.id
        self._clones = {each.id for each in clones.of(clone.project)}
        self._made = ((place.git and places.made(place.git)) or (0,))[0] / 1e9
        rows = project_rows.places(clone.project)
        of_folder = {folder: self._of_folder(folder) for folder in {folder for folder, _ in rows}}
        self._of_session: dict[str | None, set[str]] = defaultdict(set)
        for folder, session in rows:
            if session and (found := of_folder[folder]):
                self._of_session[session].add(found)
        self.folders = [folder for folder, found in of_folder.items() if found == clone.id]
        self.sessions = [str(session) for session, found in self._of_session.items() if found == {clone.id}]

    def _of_folder(self, folder: str) -> str | None:
        """It may be gone, or below a work tree."""
        if not Path(folder).is_absolute():
            return None
        for each in (Path(folder), *Path(folder).parents):
            found = clones.named(places.tree_alias(each)) or (
                each.is_dir() and clones.named(places.at(each).clone_alias)
            )
            if found and found.id in self._clones:
                return found.id
        return None

    def _of(self, clone: str | None, session: str | None, at: float) -> set[str]:
        if clone is not None and clone in self._clones:
            return {clone}
        found = self._of_session.get(session, set())
        # An earlier repository in the same folder looks like this one by its sessions.
        return found if len(found) == 1 and (self.leaving not in found or at >= self._made) else set()

    def of(self, memory: Memory) -> set[str]:
        """The clone that learned it, and those in which it was said again. Empty if the first is unknown."""
        first = self._of(memory.clone, memory.session, memory.created_at.timestamp())
        again = (self._of(each.clone, each.session, each.at.timestamp()) for each in memory.confirmations)
        return first and first.union(*again)


def _part_memories(origins: _Origins, old: str, new: str, hold: bool) -> tuple[int, int]:
    before = {memory.id: memory for memory in memories.changed_since(old, 0)}
    staying: dict[str, Memory] = {}
    leaving: dict[str, Memory] = {}
    held = 0
    for id, memory in before.items():
        found = origins.of(memory)
        if not found and hold:
            # What was forgotten must stay so in both.
            held += not memory.deleted_at
            staying[id] = leaving[id] = memory if memory.deleted_at else replace(memory, held="unknown_origin")
            continue
        if origins.leaving in found:
            leaving[id] = replace(memory, clone=origins.leaving) if found != {memory.clone} else memory
        if found != {origins.leaving}:
            staying[id] = replace(memory, clone=min(found - {origins.leaving})) if id in leaving else memory
    project_rows.move_memories(leaving.keys() - staying.keys(), old, new)
    stored_sync.copy_records(leaving.keys() & staying.keys(), old, new)
    for project, own in ((old, staying), (new, leaving)):
        gone = before.keys() - own.keys()
        project_rows.mark_moved(project, gone | project_rows.moved(old))
        changed = (_without(memory, gone) for memory in own.values())
        memories.save(
            replace(each, project=project)
            for each in changed
            if each != before[each.id] or (project == new and each.id in staying)
        )
    return sum(not memory.deleted_at for memory in leaving.values()) - held, held


def _without(memory: Memory, gone: Collection[str]) -> Memory:
    """What the other project's memory replaced holds again."""
    successors = tuple(id for id in memory.successors if id not in gone)
    return replace(
        memory,
        superseded_by=next(iter(successors), None),
        also_superseded_by=successors[1:],
        conflicts_with=tuple(id for id in memory.conflicts_with if id not in gone),
    )
