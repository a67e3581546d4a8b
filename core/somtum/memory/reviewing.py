"""What the user decides in review. Each takes many memories, and passes over those that it no longer fits."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from somtum.git import repository
from somtum.hookspecs import Project
from somtum.memory import conflicts, file_refs, transaction, write
from somtum.memory.visibility import View
from somtum.model import Memory, SomtumError
from somtum.store import memories


def keep(project: Project, ids: Sequence[str]) -> list[Memory]:
    """Approve each, beside any memory that it was in conflict with. One that was held is now used and synced."""
    return _approve(project, ids, lambda memory: {"conflicts_with": ()})


def still_true(project: Project, ids: Sequence[str]) -> list[Memory]:
    """Approve each for its files and its branch as they are now, which clears its flags."""
    changes = {memory.id: _as_of_now(project, memory) for memory in (write.find(project, id) for id in ids)}
    return _approve(project, ids, lambda memory: changes[memory.id])


def _as_of_now(project: Project, memory: Memory) -> dict[str, Any]:
    """It may ask git, so it belongs in no transaction."""
    changes: dict[str, Any] = {}
    if memory.project and memory.files:
        found = file_refs.check(project, memory)
        names = tuple(
            dict.fromkeys(dict(found.moved).get(name, name) for name in memory.files if name not in found.gone)
        )
        changes["file_hashes"] = file_refs.hashes(project, names)
        changes |= {"files": names} if names != memory.files else {}
    state = repository.state(project.root, patient=True) if memory.branch else None
    if state and state.merge_status(memory.branch or "", memory.commit, memory.created_at.timestamp()) == "deleted":
        changes |= {"branch": None, "commit": None}
    return changes


def _approve(project: Project, ids: Sequence[str], changes: Callable[[Memory], dict[str, Any]]) -> list[Memory]:
    with transaction.begin():
        chosen = {memory.id: memory for memory in (write.find(project, id) for id in ids)}
        approved = [
            write.revised(memory, reviewed_at=datetime.now(UTC), held=None, **changes(memory))
            for memory in chosen.values()
            if not memory.deleted_at
        ]
        transaction.save(project, approved)
    return approved


def replace_older(project: Project, id: str, older: Sequence[str]) -> list[Memory]:
    """Approve one, and let it replace these, which it was marked as in conflict with. It takes over their pin."""
    view = View(project)
    with transaction.begin():
        new = write.find(project, id)
        named = (write.find(project, each) for each in older)
        open_ones = [old for old in named if old.id in new.conflicts_with and not old.deleted_at]
        if new.deleted_at or view.successor(new) or not open_ones:
            return []
        for old in open_ones:
            if not write.can_replace(old, new):
                short = view.short_id(old.id)
                raise SomtumError(f"{short} applies in every project. Keep both, or drop it: somtum forget {short}")
        replaced = [write.supersede(project, old, new) for old in open_ones]
        left = conflicts.unmarked(new, [old.id for old in replaced]).conflicts_with
        pinned = new.pinned or any(old.pinned for old in replaced)
        _approve(project, [new.id], lambda memory: {"conflicts_with": left, "pinned": pinned})
    return replaced


def open_conflicts(view: View, memory: Memory) -> list[Memory]:
    """The older memories that it may replace, of those that still stand."""
    older = (memories.get(view.project.id, id) for id in memory.conflicts_with)
    return [each for each in older if each and view.is_findable(each)]
