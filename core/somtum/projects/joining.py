"""Make two projects one, and lose nothing of either."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from somtum import config
from somtum.model import Memory, Revision
from somtum.projects import strictest
from somtum.store import clones, database, memories, notices, project_rows
from somtum.store import projects as stored
from somtum.store import sync as stored_sync

_WORDING = tuple(name for name in Revision.__struct_fields__ if name != "at")


def join(project: str, into: str, *, asked: bool) -> None:
    """The first project's id goes out of use. `asked`: the user did, so their remotes no longer part the clones."""
    with database.writing():
        if asked or is_in_use(project):  # Otherwise it is no more than a fresh clone.
            strictest.combine(project, into)  # First: after a kill, too strict does no harm.
            if stored_sync.keep_shared_agreements(project, into):
                pause_sync(into)
        _move(project, into)
        stored.add_aliases([f"joined:{project}"], into)
        for clone in clones.of(into) if asked else ():
            clones.save(replace(clone, former_remote=None, parted_from=None, apart=False))
        for id in (project, into) if asked else ():
            notices.clear(f"project {id}")
        stored.keep_through_restore()


def is_in_use(project: str) -> bool:
    """Whether it has memories, sessions or settings of its own."""
    return project_rows.has_work(project) or project in config.projects()


def pause_sync(project: str) -> None:
    name, root = stored.get(project) or (project, project)
    notices.post(f"sync {project}", f"The clones of {name} have changed, so sync waits. In {root}, run: somtum sync")


def gather() -> None:
    """Take in what was stored under a joined project's id by work that was under way. It needs the worker's lock."""
    for old, project in stored.joined():
        if is_in_use(old):
            with database.writing():
                _move(old, project)
            with config.editing(old, check=False) as settings:
                settings.clear()


def _move(project: str, into: str) -> None:
    ours = {memory.id: memory for memory in memories.changed_since(into, 0)}
    arriving = [replace(memory, project=into) for memory in memories.changed_since(project, 0)]
    twins = {each.id: _as_one(ours[each.id], each) for each in arriving if each.id in ours}
    new_ids = {id: os.urandom(16).hex() for id, one in twins.items() if one is None}
    project_rows.move_memories((each.id for each in arriving if each.id not in twins), project, into)
    memories.erase(project)
    renamed = (_renamed(each, new_ids) for each in arriving if not twins.get(each.id))
    unchanged = {each.id: each for each in arriving}
    memories.save([*filter(None, twins.values()), *(each for each in renamed if each != unchanged.get(each.id))])
    project_rows.move_all(project, into)


def _renamed(memory: Memory, new_ids: Mapping[str, str]) -> Memory:
    def of(ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new_ids.get(id, id) for id in ids)

    return replace(
        memory,
        id=new_ids.get(memory.id, memory.id),
        superseded_by=next(iter(of(memory.successors)), None),
        also_superseded_by=of(memory.also_superseded_by),
        conflicts_with=of(memory.conflicts_with),
    )


def _words(worded: Memory | Revision) -> tuple[object, ...]:
    return tuple(getattr(worded, name) for name in _WORDING)


def _as_one(first: Memory, second: Memory) -> Memory | None:
    """Two memories with one id. None if each says something that the other never did: then both are kept."""
    pair = first, second
    if purged := [each for each in pair if each.purged]:
        return purged[0] if first.created_at == second.created_at else None
    covering = [one for one, other in (pair, pair[::-1]) if _words(other) in [_words(one), *map(_words, one.history)]]
    if not covering or first.author != second.author:
        return None
    kept = max(covering, key=lambda each: (each.worded_at or each.created_at, each.updated_at))
    other = second if kept is first else first
    successors = tuple(dict.fromkeys(kept.successors + other.successors))
    lists = ("commands", "errors", "confirmations", "conflicts_with")
    return replace(
        kept,
        updated_at=max(first.updated_at, second.updated_at),
        history=tuple(sorted({*kept.history, *other.history}, key=lambda each: each.at)),
        superseded_by=next(iter(successors), None),
        also_superseded_by=successors[1:],
        pinned=kept.pinned or other.pinned,
        private=kept.private or other.private,
        deleted_at=kept.deleted_at or other.deleted_at,
        forgotten_here=kept.forgotten_here or other.forgotten_here,
        clone=kept.clone if kept.clone == other.clone else None,
        held=None if "unknown_origin" in (kept.held, other.held) else kept.held and other.held,
        **{name: tuple(dict.fromkeys(getattr(kept, name) + getattr(other, name))) for name in lists},
    )
