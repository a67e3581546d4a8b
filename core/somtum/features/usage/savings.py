"""Replay one session with each piece of advice followed, to see what that would have saved and cost."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Literal

from msgspec import Struct

from somtum.features.usage.cache_breaks import Break
from somtum.features.usage.outlines import Outline

Kind = Literal["compact", "pause", "files", "commands", "instructions", "server", "server called"]

SIZES = (100_000, 150_000, 200_000, 300_000, 400_000)
"""At which to compact."""
SUMMARY = 5000
REBUILT = 30_000
"""What a compacted or a fresh context holds beyond its start: the summary, and the files that are read again."""
SHORT = 2000
"""Tokens of an output or an instructions file that are worth keeping."""


class Step(Struct, frozen=True, gc=False):
    """A priced request of the session's own conversation. Rates are dollars for one token."""

    number: int
    size: int
    start: int
    """Of its context, before the first prompt."""
    in_period: bool
    cached: int
    """Tokens that it read from the cache."""
    old: float
    """The rate for what the cache had, which is the uncached one if it had nothing."""
    new: float
    output: float


class Lead(Struct, array_like=True, gc=False):
    """What one change would have done. They are added up over sessions."""

    kind: Kind
    name: str
    times: int = 0
    tokens: int = 0
    """Over all those times."""
    saved: float = 0
    spent: float = 0
    """On following the advice."""

    def add(self, tokens: int, saved: float, spent: float, times: int = 1) -> None:
        self.times += times
        self.tokens += tokens
        self.saved += saved
        self.spent += spent


def leads(outline: Outline, steps: list[Step], breaks: dict[int, Break]) -> list[Lead]:
    found = [
        *(_compacting(size, outline, steps) for size in SIZES),
        _starting_fresh(outline, steps, breaks),
        *_large_outputs(outline, steps, breaks),
        *_loaded(outline, steps),
    ]
    return [lead for lead in found if lead.times or lead.saved]


def _carrying(step: Step, breaks: dict[int, Break]) -> float:
    """The mean rate for a token that came in after the start, and is there again."""
    lost = min(breaks[step.number].tokens / max(step.size - step.start, 1), 1) if step.number in breaks else 0
    return step.in_period * (lost * step.new + (1 - lost) * step.old)


def _compacting(limit: int, outline: Outline, steps: list[Step]) -> Lead:
    """It compacts whenever a request has passed the limit, not knowing how soon the session will end."""
    lead, dropped = Lead("compact", str(limit)), 0
    for before, step in pairwise(steps):
        smallest = step.start + REBUILT
        if step.number in outline.compactions:
            dropped = 0
        elif (size := before.size - dropped) > max(limit, smallest + REBUILT):
            dropped = before.size - smallest
            if step.in_period:
                lead.add(size, 0, size * before.old + SUMMARY * before.output + REBUILT * step.new)
        dropped = min(dropped, max(step.size - smallest, 0))
        cached = min(dropped, max(step.cached - step.start, 0))  # What is dropped is the oldest part.
        lead.saved += step.in_period * (cached * step.old + (dropped - cached) * step.new)
    return lead


def _starting_fresh(outline: Outline, steps: list[Step], breaks: dict[int, Break]) -> Lead:
    """Only at a prompt: the cache also expires while a tool runs, when nobody can start a new session.

    Only the rewrite counts. What the smaller context saves afterwards is left to compacting.
    """
    lead, prompted = Lead("pause", ""), set(outline.prompted)
    for step in (each for each in steps if each.in_period and each.number in prompted):
        if (broken := breaks.get(step.number)) and broken.after_pause and step.size > SIZES[0]:
            lead.add(step.size, broken.tokens * step.new, max(step.start + REBUILT - step.cached, 0) * step.new)
    return lead


def _large_outputs(outline: Outline, steps: list[Step], breaks: dict[int, Break]) -> Iterator[Lead]:
    """Each is cut short, and every other time the agent then asks for the rest."""
    places = {step.number: place for place, step in enumerate(steps)}
    carried = [0, *accumulate(_carrying(step, breaks) for step in steps)]
    for item in outline.items:
        source = item.source
        if source.kind != "result" or not source.detail or source.topic not in ("files", "commands"):
            continue
        lead = Lead("files" if source.topic == "files" else "commands", source.detail)
        for stay in item.stays:
            if stay.tokens > SHORT and stay.first in places and (step := steps[places[stay.first]]).in_period:
                last = places.get(stay.last, places[stay.first])
                saved = (stay.tokens - SHORT) * (step.new + carried[last + 1] - carried[places[stay.first] + 1])
                lead.add(stay.tokens, saved, (saved + step.size * step.old) / 2)
        yield lead


def _loaded(outline: Outline, steps: list[Step]) -> Iterator[Lead]:
    """Half of what is moved out of an instructions file is taken to be read anyway."""
    for each in outline.loaded:
        rate = sum(step.old for step in steps if step.in_period and step.number > each.after)
        if each.name in outline.called:
            yield Lead("server called", each.name, 1)
        elif rate and each.kind == "server":
            yield Lead("server", each.name, 1, each.tokens, each.tokens * rate)
        elif rate and (excess := each.tokens - SHORT) > 0:
            yield Lead("instructions", each.name, 1, each.tokens, excess * rate, excess * rate / 2)
