"""The brief: pins, rules and the most useful titles at a start, and the titles nearest to the task at its prompt."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile

from msgspec.structs import replace

from somtum.features.recall import indexing
from somtum.features.recall.additions import BRIEF, PINS, Found, Moment
from somtum.kit import fence
from somtum.memory import trust
from somtum.model import Addition, Memory, Pool, Section, SessionStart
from somtum.store import memories, recall_index

_START_SHARE = 0.5
"""The rest of `injection.brief_tokens` is kept for the task, unless the user's rules need it."""
_MAX_CANDIDATES = 400
_CHARS_OFFERED_FOR_A_TOKEN = 5
"""More than will fit, so that a short title can take the place that a long one leaves."""


def pins(moment: Moment) -> list[Addition]:
    """Those that this context has not met: a pin that did not fit at the start does not come later."""
    section = Section(
        name=PINS,
        note=fence.NOTES,
        max_chars=moment.settings.pins_max_chars,
        pools=(moment.context_cap,),
        advice="Unpin some, or raise injection.pins_max_chars.",
        order=-3,
    )
    met = {item.key for item in moment.context if item.section == PINS}
    found = [memory for memory in memories.pinned(moment.project.id) if memory.id not in met]
    found.sort(key=lambda memory: (memory.kind == "rule", memory.created_at), reverse=True)
    return list(chain.from_iterable(moment.offers(section, (Found(memory, "pinned") for memory in found))))


def has_started(moment: Moment) -> bool:
    return any(item.section == BRIEF for item in moment.context)


def opening(moment: Moment) -> list[Addition]:
    """What is most likely to be needed whatever the task. If the start was missed, it follows a prompt's matches."""
    total = moment.settings.brief_tokens
    if not total or has_started(moment):
        return []
    ranked = _ranked(moment.project.id)
    if moment.event.subagent:  # Each one would carry the titles again, for a task that is already narrow.
        ranked = takewhile(trust.leads_brief, ranked)
    how = "Somtum's recall tool" if moment.project.settings.hooks.resident else "`somtum search`"
    section = replace(
        _section(moment, -2 if isinstance(moment.event, SessionStart) else 1),
        optional_tokens=int(total * _START_SHARE),
        closing=f"More memories: {{more}}. For details or a search, use {how}.",
        total=recall_index.count(moment.project.id),
    )
    return _titles(moment, section, ((memory, _why_first(memory)) for memory in ranked), total)


def _ranked(project: str) -> Iterator[Memory]:
    """A match often comes too late, so each recent session that had one counts as a confirmation."""
    met = recall_index.times_needed(project)

    def place(memory: Memory) -> float:
        return -indexing.rank(memory, met.get(memory.id, 0))

    late = sorted(recall_index.with_ids(project, met).values(), key=place)
    rest = (memory for memory in recall_index.by_rank(project, _MAX_CANDIDATES) if memory.id not in met)
    return heapq.merge(late, rest, key=place)


def for_task(moment: Moment, nearest: Iterable[Memory]) -> list[Addition]:
    """The rest of the brief. It comes after the matches, so that it does not give their titles a second time."""
    spent = sum(item.size for item in moment.given.values() if item.section in (PINS, BRIEF))
    found = ((memory, "in the brief: near to the first prompt") for memory in nearest)
    return _titles(moment, _section(moment, 2), found, moment.settings.brief_tokens - spent)


def _section(moment: Moment, order: int) -> Section:
    return Section(
        name=BRIEF,
        note=fence.NOTES,
        pools=(Pool(moment.settings.brief_tokens, (PINS, BRIEF)), moment.context_cap),
        advice="Forget or shorten some, or raise injection.brief_tokens.",
        unasked=True,
        header=False,
        order=order,
    )


def _why_first(memory: Memory) -> str:
    if trust.leads_brief(memory):
        return f"in the brief: {'your rule' if memory.kind == 'rule' else 'your own words'}"
    return f"in the brief: {'said more than once' if memory.confirmations else 'likely to be needed in any task'}"


def _titles(moment: Moment, section: Section, ranked: Iterable[tuple[Memory, str]], tokens: int) -> list[Addition]:
    """Every rule is offered, so that the user hears of one that does not fit."""
    found = (
        Found(memory, reason, "brief")
        for memory, reason in ranked
        if not (memory.pinned or memory.id in moment.given or moment.is_in_instructions(memory))
    )
    offers: list[Addition] = []
    chars = tokens * _CHARS_OFFERED_FOR_A_TOKEN
    for group in moment.offers(section, found):
        if chars < 0 and not group[0].important:
            break
        offers += group
        chars -= sum(len(offer.text) for offer in group)
    return offers
