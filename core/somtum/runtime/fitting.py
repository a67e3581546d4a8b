"""Decide how much of each addition fits in a section's room. Titles come before bodies, and none is cut."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from somtum.kit import fence
from somtum.model import Addition, Section
from somtum.text import tokens

_SHORTEST_CUT = 100
_SHORTEST_BODY = 40


class Size(NamedTuple):
    chars: float = 0
    bytes: float = 0
    tokens: float = 0

    def less(self, other: "Size") -> "Size":
        return Size(self.chars - other.chars, self.bytes - other.bytes, self.tokens - other.tokens)

    def plus(self, other: "Size") -> "Size":
        return Size(self.chars + other.chars, self.bytes + other.bytes, self.tokens + other.tokens)

    def holds(self, other: "Size") -> bool:
        return min(self.less(other)) >= 0


_HEADER = Size(bytes=80, tokens=20)


@lru_cache(maxsize=2048)
def safe(text: str) -> str:
    return fence.defuse(text).strip("\n")


@lru_cache(maxsize=2048)
def size(line: str) -> Size:
    """With the line feed after it."""
    return Size(len(line) + 1, len(line.encode()) + 1, tokens.estimate(line) + 1)


def wrapped(section: Section, text: str, *, instructions: bool) -> str:
    return fence.wrap("rules", fence.RULES, text) if instructions else fence.wrap(section.name, section.note, text)


def frame(section: Section, offers: Sequence[Addition]) -> Size:
    """What a block of these takes besides their own lines."""
    total = size(section.closing) if section.closing else Size()
    total = total.plus(_HEADER) if section.header else total
    for instructions in {offer.instruction for offer in offers}:
        total = total.plus(size(wrapped(section, "", instructions=instructions)[:-1]))
    return total


def fitted(section: Section, offers: Sequence[Addition], room: Size, optional_tokens: float) -> list[Addition]:
    """Best first. One that does not fit is passed over, and a smaller one may still enter."""
    chosen: list[tuple[Addition, str]] = []
    lines = Size()
    frames: dict[frozenset[bool], Size] = {}
    kinds: frozenset[bool] = frozenset()
    for _, together in groupby(offers, lambda offer: offer.group or offer.key):
        group = [(offer, _least(section, offer)) for offer in together]
        with_group, its_kinds = lines, kinds | {offer.instruction for offer, _ in group}
        for _, text in group:
            with_group = with_group.plus(size(text))
        if its_kinds not in frames:
            frames[its_kinds] = frame(section, [offer for offer, _ in (*chosen, *group)])
        needs = with_group.plus(frames[its_kinds])
        if room.holds(needs) and (needs.tokens <= optional_tokens or any(offer.important for offer, _ in group)):
            chosen, lines, kinds = chosen + group, with_group, its_kinds
    return _filled(section, chosen, room.less(lines).less(frames[kinds])) if chosen else []


def _least(section: Section, offer: Addition) -> str:
    if offer.short:
        return safe(offer.short)
    return _cut(safe(offer.text), _SHORTEST_CUT) if section.may_cut else safe(offer.text)


def _cut(text: str, chars: int) -> str:
    return text if len(text) <= chars else text[: chars - 1].rstrip() + "…"


def _filled(section: Section, chosen: list[tuple[Addition, str]], left: Size) -> list[Addition]:
    """Give out the room that is left. Where text may be cut, a long first one does not crowd out the rest."""
    done = {offer.key: replace(offer, text=least) for offer, least in chosen}
    growing = [(offer, least) for offer, least in chosen if least != safe(offer.text)]
    if section.may_cut:
        growing.sort(key=lambda each: len(each[0].text) - len(each[1]))
    for n, (offer, least) in enumerate(growing):
        sharers = len(growing) - n if section.may_cut else 1
        share, text = Size(*(each / sharers for each in left)).plus(size(least)), safe(offer.text)
        floor = len(least) + (_SHORTEST_BODY if offer.short else 0)
        while section.may_cut and len(text) > floor and not share.holds(size(text)):
            ratio = min(allowed / needed for allowed, needed in zip(share, size(text), strict=True))
            text = _cut(text, max(int(len(text) * ratio) - 1, floor))
        if share.holds(size(text)):
            done[offer.key], left = replace(offer, text=text), left.less(size(text).less(size(least)))
        elif offer.short:
            done[offer.key] = replace(offer, text=least, whole=False)
    return list(done.values())


def tokens_left(section: Section, spent: Mapping[str, float]) -> tuple[float, float]:
    """Under the section's caps for a context: for what is important, and for the rest."""
    own = math.inf if section.max_context_tokens is None else section.max_context_tokens - spent.get(section.name, 0)
    held = [sum(spent.get(name, 0) for name in pool.sections) for pool in section.pools]
    left = min([own, *(pool.tokens - used for pool, used in zip(section.pools, held, strict=True))])
    return left, math.inf if section.optional_tokens is None else section.optional_tokens - sum(held[:1])
