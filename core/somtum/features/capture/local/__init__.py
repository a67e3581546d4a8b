"""`local`: extraction by rules, with no model and no tokens. It prefers nothing to junk."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from somtum.features.capture import prompt
from somtum.features.capture.local import explained, mended, reversals, stated
from somtum.features.capture.prompt import Fact
from somtum.model import Memory
from somtum.sessions.digest import Line, joined

Nearest = Callable[[str, int], list[Memory]]
"""Gives so many of the stored memories that are most like a text."""

_NEAREST = 5


def facts(batch: Sequence[Line]) -> list[Fact]:
    """The best first: the person's words, then what a failure showed, then what the agent said."""
    lines = joined(batch)
    found = (stated.facts(lines), mended.facts(lines), explained.facts(lines))
    return [fact for each in found for fact in reversals.last_words(list(each))]


def extract(batch: Sequence[Line], nearest: Nearest, most: int) -> tuple[list[Fact], list[Memory]]:
    """The facts, and the stored memories that they replace or confirm."""
    related: list[Fact] = []
    known: list[Memory] = []
    for fact in facts(batch)[:most]:
        near = nearest(fact.title, _NEAREST)
        if old := next((memory for memory in near if reversals.reverses(fact.title, memory.title)), None):
            fact = replace(fact, replaces=old.id[: prompt.SHOWN_ID])
        elif old := next((memory for memory in near if reversals.repeats(fact.title, memory.title)), None):
            fact = replace(fact, confirms=old.id[: prompt.SHOWN_ID])
        known += [old] if old else []
        related.append(fact)
    return related, known
