"""The review queue: each memory that needs a person, and why, as plain values."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.memory import reviewing, subjects
from somtum.memory.visibility import WHY_HELD, View
from somtum.model import Memory
from somtum.store import memories, stored_sessions

Reason = Literal["held", "conflict", "duplicate", "stale", "new"]
"""The most pressing first."""


class Item(Struct, frozen=True, kw_only=True):
    id: str
    short_id: str
    title: str
    reason: Reason
    """The most pressing of its `reasons`."""
    reasons: dict[Reason, str]
    """Each with a sentence that explains it."""
    memory: Memory
    older: list[Memory]
    """What it may replace."""
    replaced: list[Memory]
    """What it has replaced. Forgetting it brings these back."""
    backend: str | None
    """Through whom its session was last extracted, such as `local`."""

    @property
    def stamp(self) -> str:
        """Changes with anything that a decision on it rests on."""
        return identity(self.reasons, *((each.id, each.wording.at) for each in (self.memory, *self.older)))


def queue(project: Project, among: Iterable[Memory] | None = None) -> list[Item]:
    """The most pressing first, and then the newest. A memory is listed once, with all its reasons."""
    view = View(project)
    backends = {(each.agent, each.id): each.backend for each in stored_sessions.listed(project.id)}
    replaced: dict[str, list[Memory]] = {}
    for memory in memories.superseded(project.id):
        for id in () if memory.deleted_at else memory.successors:
            replaced.setdefault(id, []).append(memory)
    items: list[Item] = []
    shared, order = memories.sharing_a_start(project.id), get_args(Reason)
    for memory in memories.listed(project.id) if among is None else among:
        older = reviewing.open_conflicts(view, memory)
        if reasons := _reasons(view, memory, older):
            item = Item(
                id=memory.id,
                short_id=view.short_id(memory.id) if (start := memory.id[: memories.SHORT_ID]) in shared else start,
                title=memory.title,
                reason=next(iter(reasons)),
                reasons=reasons,
                memory=memory,
                older=older,
                replaced=replaced.get(memory.id, []),
                backend=backends.get((memory.agent or "", memory.session or "")),
            )
            items.append(item)
    return sorted(items, key=lambda item: order.index(item.reason))


def keep(project: Project, items: list[Item]) -> list[Memory]:
    """To keep one that was flagged is to say that it is still true."""
    reviewing.still_true(project, [item.id for item in items if "stale" in item.reasons])
    return reviewing.keep(project, [item.id for item in items])


def replace_older(project: Project, item: Item) -> list[Memory]:
    """Returns those that it has replaced."""
    reviewing.still_true(project, [item.id] if "stale" in item.reasons else [])
    return reviewing.replace_older(project, item.id, [each.id for each in item.older])


def _reasons(view: View, memory: Memory, older: list[Memory]) -> dict[Reason, str]:
    visibility = view.visibility(memory)
    if visibility.status in ("forgotten", "superseded", "duplicate"):
        return {}
    reasons: dict[Reason, str] = {}
    if memory.held:
        reasons["held"] = f"Agents do not get it yet, since {WHY_HELD[memory.held]}."
    if older and all(subjects.is_near(memory.title, each.title) for each in older):
        reasons["duplicate"] = "It is nearly the same as an older memory."
    elif older:
        reasons["conflict"] = "It may contradict an older memory."
    if signs := [visibility.reason] if visibility.status == "files_gone" else visibility.flags:
        reasons["stale"] = f"It may be out of date: {'; '.join(signs)}."
    if memory.origin in ("captured", "agent") and not memory.reviewed_at:
        reasons["new"] = "An agent noted it." if memory.origin == "agent" else "It was captured from a session."
    return reasons
