"""Correct what a context was given, once that memory is edited, replaced or forgotten."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from somtum.features.recall.additions import BRIEF, Found, Moment
from somtum.kit import fence
from somtum.memory import linked, render
from somtum.memory.visibility import Visibility
from somtum.model import Addition, Memory, Section
from somtum.store import ledger, memories, recall_index, search_index

SECTION = Section(
    name="corrections",
    note=f"changes to memories that you were given; {fence.NOTES}",
    max_chars=4000,
    may_cut=True,
    corrects=True,
    unasked=True,
    header=False,
    order=-4,
)
_GONE = "gone"


def due(moment: Moment) -> list[Addition]:
    project = moment.project.id
    given = [item for item in moment.given.values() if item.revision]
    checked = _checked(project, search_index.clock()) if given else set()
    given = [item for item in given if item not in checked]
    stored = recall_index.with_ids(project, (item.key for item in given)) if given else {}
    checked.update(item for item in given if _is_as_given(stored.get(item.key), item))
    return [offer for item in given if item not in checked for offer in _for_item(moment, item, stored.get(item.key))]


def _is_as_given(memory: Memory | None, item: ledger.Item) -> bool:
    if memory is None or memory.deleted_at or memory.successors:  # A successor may come to hold by a merge alone.
        return False
    return not render.has_changed(memory, item.revision, whole=item.whole)


@lru_cache(maxsize=4)
def _checked(project: str, clock: tuple[int, int]) -> set[ledger.Item]:
    """Items that need no correction until a memory is saved. A resident engine would check them at every event."""
    return set()


def _for_item(moment: Moment, item: ledger.Item, memory: Memory | None) -> Iterator[Addition]:
    view = moment.view
    visibility = None
    if memory is None:
        memory, visibility = linked.find(moment.project, item.key, moment.event.agent) or (None, None)
    successor = view.successor(memory) if memory and memory.successors and not visibility else None
    if memory and not (memory.deleted_at or successor):
        if render.has_changed(memory, item.revision, whole=item.whole):
            # The brief shows no ids, so only its old title can say which one is meant.
            old = render.title_at(memory, item.revision) if item.section == BRIEF else ""
            flag = f'corrected: no longer "{old}"' if old not in ("", memory.title) else "corrected"
            yield from _as_it_is(moment, memory, flag, visibility)
    elif item.revision != _GONE:
        new = memories.get(moment.project.id, successor) if successor else None
        while new and (later := view.successor(new)):
            new = memories.get(moment.project.id, later)
        title = render.title_at(memory, item.revision) if memory else ""
        text = f"- [{view.short_id(item.key)}] No longer holds, so disregard it" + (f": {title}" if title else ".")
        yield Addition(
            section=SECTION,
            key=item.key,
            text=text,
            short=text,
            revision=_GONE,
            instruction=render.was_instruction(item.revision),  # A note cannot withdraw a rule.
            reason="replaced since it was given" if successor else "forgotten since it was given",
            shown=f"the withdrawal of {render.quoted(memory) if memory and title else view.short_id(item.key)}",
        )
        yield from _as_it_is(moment, new, f"replaces {view.short_id(item.key)}") if new else ()


def _as_it_is(moment: Moment, memory: Memory, flag: str, visibility: Visibility | None = None) -> Iterator[Addition]:
    visibility = visibility or moment.view.visibility(memory)
    if visibility.findable:
        flagged = replace(visibility, flags=(flag, *visibility.flags))
        offer = moment.addition(SECTION, Found(memory, "changed since it was given"), flagged)
        yield replace(offer, shown=f"the correction {offer.shown}")
