"""Split the cost of one session's requests into causes.

A request's output and a cache break's extra cost are known exactly. The rest pays for the context, and is shared
among what is in it: the cached part among the oldest tokens, and the other part among the newest.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from somtum.features.usage import cache_breaks, savings
from somtum.features.usage.outlines import LARGEST_START, Mix, Outline, Topic, size
from somtum.llm import prices
from somtum.model import Request
from somtum.settings import Settings

Cause = Literal[
    "starting_context",
    "files_read",
    "command_output",
    "conversation",
    "model_output",
    "cache_after_pause",
    "other_cache_breaks",
    "subagents",
    "somtum",
    "unknown",
]
_CAUSES: dict[Topic, Cause] = {
    "start": "starting_context",
    "files": "files_read",
    "commands": "command_output",
    "conversation": "conversation",
    "somtum": "somtum",
    "unknown": "unknown",
}
_NEVER_DROPPED: tuple[Topic, ...] = ("start", "somtum")
Parts = dict[Topic, float]


class Added(Struct, frozen=True):
    """Text that Somtum's ledger says it added."""

    at: float
    subagent: str
    tokens: int


class Breakdown(Struct):
    causes: dict[Cause, float] = {}
    carried_tokens: float = 0
    """Of Somtum's text, read again by later requests."""
    leads: list[savings.Lead] = []


def of(
    outline: Outline,
    charged: set[int],
    subagents: list[Request],
    ledger: list[Added],
    settings: Settings,
    period: tuple[float, float] = (0, math.inf),
) -> Breakdown:
    """For the steps that are `charged` to this session, and the requests in its subagents' own files."""
    result, breaks = Breakdown(), cache_breaks.find(outline)
    causes: dict[Cause, float] = defaultdict(float)
    tariffs = {model: prices.tariff(model, settings) for model in {each.model for each in (*outline.steps, *subagents)}}
    replayed: list[savings.Step] = []
    writer: Request | None = None
    for number, step, old, new in _contexts(outline, subagents, ledger):
        counts = (number in charged or number > len(outline.steps)) and period[0] <= step.at < period[1]
        result.carried_tokens += old.get("somtum", 0) if counts else 0
        if not (rates := prices.rates_in(tariffs[step.model], step.context, step.at)):
            continue
        delegated = bool(step.subagent or step.aside or number > len(outline.steps))
        if not (delegated or step.compaction):
            writer, start = step if step.cache_write else writer, old.get("start", 0) + new.get("start", 0)
            replayed.append(_replayed(number, step, writer, start, counts, rates))
        if counts:
            for cause, cost in _split(step, rates, breaks.get(number), old, new):
                causes["subagents" if delegated and cause != "somtum" else cause] += cost
    result.causes, result.leads = dict(causes), savings.leads(outline, replayed, breaks)
    return result


def _contexts(
    outline: Outline, subagents: list[Request], ledger: list[Added]
) -> Iterator[tuple[int, Request, Parts, Parts]]:
    """Each request, with what its context held already and what was new, which add up to its size."""
    contexts: dict[str, Parts] = {}
    waiting: dict[str, list[Added]] = defaultdict(list)
    # The transcript shows whether Somtum's text arrived, so the ledger is for the conversations that lack one.
    shown = {outline.steps[number - 1].subagent for number, mix in outline.added.items() if mix.get("somtum")}
    for each in reversed(ledger):
        waiting[each.subagent] += [] if each.subagent in shown else [each]
    compactions, start = set(outline.compactions), 0.0
    for number, step in enumerate((*outline.steps, *subagents), 1):
        own = number <= len(outline.steps)
        if step.aside or not (own or step.subagent):
            yield number, step, {}, {}
            continue
        old = {} if number in compactions else contexts.get(step.subagent, {})
        mix: Mix | None = outline.added.get(number)
        rest: Topic = "unknown" if mix is None else "conversation"
        new: Parts = {topic: tokens for topic, tokens in (mix or {}).items() if tokens}
        while waiting[step.subagent] and waiting[step.subagent][-1].at <= step.at:
            new["somtum"] = new.get("somtum", 0) + waiting[step.subagent].pop().tokens
        if not old:
            if mix is None and size(step) <= LARGEST_START:
                new["start"] = start if number in compactions else size(step)
            new["start"] = min(new.get("start", 0), max(size(step) - new.get("somtum", 0), 0))
            start = start if step.subagent else new["start"]
        old, new = _fitted(old, new, size(step), rest)
        contexts[step.subagent] = {topic: old.get(topic, 0) + new.get(topic, 0) for topic in old | new}
        yield number, step, old, new


def _fitted(old: Parts, new: Parts, size: int, rest: Topic) -> tuple[Parts, Parts]:
    """What the transcript does not explain is `rest`. What no longer fits was dropped by the agent."""
    total = sum(old.values()) + sum(new.values())
    if total <= size:
        return old, new | {rest: new.get(rest, 0) + size - total}
    fixed = sum(each.get(topic, 0) for each in (old, new) for topic in _NEVER_DROPPED)
    scale = max(size - fixed, 0) / (total - fixed) if total > fixed else 0
    of_fixed = min(size / fixed, 1) if fixed else 1
    old, new = (
        {topic: n * (of_fixed if topic in _NEVER_DROPPED else scale) for topic, n in each.items()}
        for each in (old, new)
    )
    return old, new


def _split(
    step: Request, rates: prices.Rates, broken: cache_breaks.Break | None, old: Parts, new: Parts
) -> Iterator[tuple[Cause, float]]:
    whole, output = rates.cost(step), step.output * rates.output / 1e6
    yield "model_output", output
    if broken:
        step, extra = broken.had_it_held, whole - rates.cost(broken.had_it_held)
        yield "cache_after_pause" if broken.after_pause else "other_cache_breaks", extra
        whole -= extra
    if not (total := sum(old.values()) + sum(new.values())):
        yield "conversation", whole - output
        return
    per_token = step.context / total  # More than 1 for several passes over the context.
    read = rates.cache_read / 1e6
    fresh = (whole - output - step.cache_read * read) / max(step.context - step.cache_read, 1)
    cached = step.cache_read / per_token
    layers: tuple[Parts, Parts] = (old, new) if old else ({"start": new.get("start", 0)}, new | {"start": 0})
    for layer in layers:
        hit = min(cached / tokens, 1) if (tokens := sum(layer.values())) else 0
        cached -= hit * tokens
        rate = per_token * (hit * read + (1 - hit) * fresh)
        for topic, count in layer.items():
            yield _CAUSES[topic], count * rate


def _replayed(
    number: int, step: Request, writer: Request | None, start: float, counts: bool, rates: prices.Rates
) -> savings.Step:
    """`writer` is the latest request that paid for a cache write, which shows the kind in use."""
    written = rates.input if not writer else rates.cache_write_1h if writer.cache_write_1h else rates.cache_write
    old = rates.cache_read if step.cache_read else written
    return savings.Step(
        number, size(step), round(start), counts, step.cache_read, old / 1e6, written / 1e6, rates.output / 1e6
    )
