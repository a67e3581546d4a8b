"""Decide which project a new or changed clone is in.

Fresh clones of one remote are one project. They part when their remotes do, as two copies of a starter will. A clone
that already has a project joins another only on more evidence than its remote, which may be mistyped.
"""

import os
import shlex

from msgspec.structs import replace

from somtum.kit.jsonl import identity
from somtum.projects import joining, places, splitting, strictest
from somtum.projects.places import UNKNOWN, Place
from somtum.store import clones, database, notices
from somtum.store import projects as stored
from somtum.store.clones import Clone


def register(place: Place) -> Clone:
    first_commit = place.first_commit()
    with database.writing():
        if known := clones.named(place.clone_alias):
            _complete(known.project, place)
        elif owner := _owner(place.remote):
            _complete(owner)
            catch_up(owner)
        clone = clones.named(place.clone_alias) or _predecessor(place, first_commit) or _new(place)
        changed = clone.path != place.path or place.remote not in (clone.remote, UNKNOWN)
        first_commit = clone.first_commit or first_commit
        clone = clones.save(replace(clone, path=place.path, folder=place.folder(), first_commit=first_commit))
        # What a folder was before it had a clone says nothing of what it is after that clone has gone.
        stored.remove_alias(f"clone:{place.path}")
        stored.add_aliases(place.aliases, clone.project, clone.id, first_commit)
        if changed:
            clone = _follow_remote(clone, place)
        stored.save(clone.project, place.name, place.main_root)
        stored.keep_through_restore()
    return clone


def _owner(remote: str | None) -> str | None:
    return found[0] if remote and (found := stored.lookup(f"remote:{remote}")) else None


def _new(place: Place) -> Clone:
    project = _owner(place.remote)
    if project is None:
        project = stored.unused_id(identity(f"remote:{place.remote}" if place.remote else f"path:{place.path}"))
        stored.add_aliases([f"remote:{place.remote}"] if place.remote else [], project)
        if (before := clones.named(f"path:{place.path}")) and before.folder == place.folder():
            strictest.keep(before.project, project)  # The files that the user switched off are still there.
    return Clone(id=os.urandom(12).hex(), project=project, path=place.path, remote=place.remote or None)


def _predecessor(place: Place, first_commit: str | None) -> Clone | None:
    """The clone that was at this path, if this is the same work: a folder that gained git, or a restored copy."""
    before = clones.named(f"path:{place.path}")
    if before is None or before.path not in (place.path, None):
        return None
    if before.first_commit is not None:
        # Two repositories from one starter have one first commit, so that alone shows nothing.
        copied = any(place.is_copy_of(name) for name in stored.aliases(before.project, "clone"))
        same = first_commit == before.first_commit and (copied or _owner(place.remote) == before.project)
    elif before.folder is None:
        same = clones.named(f"clone:{place.path}") == before
    else:
        same = before.folder == place.folder() and before.remote in (None, place.remote)
    return before if same else None


def _present(project: str) -> list[tuple[Clone, Place]]:
    return [(clone, place) for clone in clones.of(project) if (place := places.of(clone))]


def catch_up(project: str) -> None:
    """Follow the remotes that have changed since the project's clones were last seen."""
    for seen, place in _present(project):
        if place.remote not in (seen.remote, UNKNOWN):
            register(place)


def _complete(project: str, *at_hand: Place) -> None:
    """Find the clones that were registered before their paths and remotes were, and drop the remotes they have left."""
    if all(clone.path for clone in clones.of(project)):
        return
    remotes, found = stored.aliases(project, "remote"), False
    for place in (*at_hand, *map(places.at, stored.aliases(project, "tree"))):
        if (clone := clones.named(place.clone_alias)) and clone.project == project:
            stored.add_aliases(place.aliases, project, clone.id, clone.first_commit)
            if clone.path is None:
                remote = remotes[0] if len(remotes) == 1 else place.remote or None
                clones.save(replace(clone, path=place.path, folder=place.folder(), remote=remote))
                stored.add_aliases([f"remote:{remote}"] if remote and not _owner(remote) else [], project)
                found = True
    in_use = {clone.remote for clone in clones.of(project) if clone.remote}
    for remote in set(remotes) - in_use if found and in_use else ():
        stored.remove_alias(f"remote:{remote}")
    if found and len(in_use) > 1:
        message = f"Clones of {' and '.join(sorted(in_use))} share one memory. If they should not, run in one of them:"
        notices.post(f"project {project}", f"{message} somtum project split")


def _follow_remote(clone: Clone, place: Place) -> Clone:
    """For a clone that has moved, or whose remote has changed."""
    old, new = clone.remote, clone.remote if place.remote == UNKNOWN else place.remote
    came_back = new is not None and new == clone.parted_from
    clone = clones.save(replace(clone, remote=new, former_remote=clone.former_remote if old == new else old))
    others = [(each, there) for each, there in _present(clone.project) if each.id != clone.id]
    peers = (there for each, there in others if old and old in (each.remote, each.former_remote))
    if left := [there for there in peers if there.remote not in (new, UNKNOWN)]:
        done = splitting.split(replace(clone, parted_from=old), place, hold=clone.unrecorded)
        clone = done.clone
        waiting = f" Memories of unknown origin wait in `somtum review`: {done.held:,}." if done.held else ""
        _tell(clone, f"{place.path} and {left[0].path} no longer have the same remote", left[0].main_root, waiting)
    elif old and old != new and not any(there.remote == old for _, there in others):
        _release(old, clone.project)
    owner = _owner(new)
    if owner is None or owner == clone.project:
        stored.add_aliases([f"remote:{new}"] if new else [], clone.project)
    elif old != new and not clone.apart:
        if came_back or _belongs_in(owner, clone, old):
            notices.clear(f"project {clone.project}")
            joining.join(clone.project, owner, asked=False)
            return clones.save(replace(clone, project=owner, parted_from=None))
        root = (stored.get(owner) or ("", owner))[1]
        _tell(clone, f"{place.path} now has the same remote as {root}, but each has memories of its own", root)
    return clone


def _release(remote: str, project: str) -> None:
    """A later clone of the remote that a project has left is none of its business."""
    if _owner(remote) == project:
        stored.remove_alias(f"remote:{remote}")
        for clone in clones.with_remote(remote):
            if clone.project != project and (place := places.of(clone)) and place.remote == remote:
                stored.add_aliases([f"remote:{remote}"], clone.project)


def _belongs_in(owner: str, clone: Clone, old_remote: str | None) -> bool:
    """Whether more than its new remote says that this clone is the other project's."""
    theirs = clones.of(owner)
    if old_remote and any(each.parted_from == old_remote for each in theirs):
        return True  # The remote was renamed, and the clones learn of it one by one.
    related = bool(clone.first_commit) and any(each.first_commit == clone.first_commit for each in theirs)
    if joining.is_in_use(clone.project):
        return related and old_remote is None and clone.former_remote is None
    return related or clone.first_commit is None


def _tell(clone: Clone, what: str, other: str, more: str = "") -> None:
    command = f"somtum -C {shlex.quote(clone.path or '.')} project join {shlex.quote(other)}"
    notices.post(f"project {clone.project}", f"{what}, so they are two projects.{more} If they are one, run: {command}")
