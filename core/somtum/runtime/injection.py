"""The only way to add text to an agent's context: apply the caps, fence the text, and write the ledger.

What it cannot record, it does not add.
"""

import math
import time
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from somtum.hookspecs import Project
from somtum.kit import fence
from somtum.model import Addition, Event, Reply, Section
from somtum.settings import Settings
from somtum.store import database, ledger
from somtum.text import tokens

_SHORTEST_CUT = 100
_HEADER_BYTES = 80
_HEADER_TOKENS = 20


class Block(Struct, frozen=True):
    """What one section adds at one event."""

    section: Section
    text: str
    added: list[Addition]
    dropped: list[Addition]


def inject(
    event: Event,
    project: Project,
    offers: Sequence[Addition],
    max_bytes: int | None,
    deadline: float = math.inf,
) -> Reply:
    """Add what fits and is new to this context. After the monotonic `deadline`, return an empty reply."""
    settings = project.settings
    offers = [offer for offer in offers if _allowed(offer.section, event, settings)]
    if not offers:
        return Reply()
    before = ledger.in_context(event)
    blocks = plan(offers, before, settings, max_bytes)
    if not blocks:
        return Reply()
    with database.writing():
        if time.monotonic() > deadline:
            return Reply()
        if (now := ledger.in_context(event)) != before:  # Another hook is serving the same event.
            blocks = plan(offers, now, settings, max_bytes)
        _record(event, project, blocks)
    return Reply(
        context="".join(block.text for block in blocks if not block.section.replaces_result),
        replacement="".join(block.text for block in blocks if block.section.replaces_result),
    )


def answer_tool(event: Event, project: Project, text: str, memory_ids: Sequence[str], *, of_memories: bool) -> str:
    """Fence and meter what one of Somtum's tools returns. The agent asked for it, so no cap applies."""
    section = Section(name="tool", note=fence.NOTES if of_memories else "")
    added = [Addition(section=section, key=id, text="") for id in memory_ids]
    block = Block(section, fence.wrap(section.name, section.note, fence.defuse(text)), added, [])
    with database.writing():
        _record(event, project, [block])
    return block.text


def plan(
    offers: Sequence[Addition], context: Sequence[ledger.Item], settings: Settings, max_bytes: int | None
) -> list[Block]:
    """What these offers would add to a context that holds these items. Records nothing."""
    taken = {item.key for item in context if not item.dropped}
    dropped_before = {item.key for item in context if item.dropped}
    room = math.inf if max_bytes is None else max_bytes
    blocks: list[Block] = []
    for section in sorted(dict.fromkeys(offer.section for offer in offers), key=lambda section: section.order):
        if section.replaces_result and any(block.section.replaces_result for block in blocks):
            continue
        # The best come first and repeats go second, or a repeated prompt would dig up ever more.
        ranked = sorted((offer for offer in offers if offer.section == section), key=lambda offer: -offer.score)
        unique: dict[str, Addition] = {}
        for offer in ranked:
            unique.setdefault(offer.key, offer)
        new = [offer for offer in list(unique.values())[: section.max_items] if offer.key not in taken]
        held = [item.size for item in context if item.section == section.name and not item.dropped]
        added = _fitting(section, new, sum(held), math.inf if section.replaces_result else room)
        if section.max_context_items is not None:
            del added[max(section.max_context_items - len(held), 0) :]
        taken |= {offer.key for offer in added}
        dropped = [offer for offer in new if offer.key not in taken and offer.key not in dropped_before]
        text = _text(section, added, len(new) - len(added), settings) if added else ""
        room -= 0 if section.replaces_result else len(text.encode())
        if added or dropped:
            blocks.append(Block(section, text, added, dropped))
    return blocks


def _allowed(section: Section, event: Event, settings: Settings) -> bool:
    if section.replaces_result and not getattr(event, "replaceable", False):
        return False
    if not section.replaces_result and not settings.injection.enabled:
        return False
    return not section.remembered or settings.privacy.allows(event.agent)


@lru_cache(maxsize=1024)
def _measured(text: str) -> tuple[str, int]:
    """The text made safe, and its tokens with the line feed after it."""
    safe = fence.defuse(text).strip("\n")
    return safe, tokens.estimate(safe) + 1


def _frame(section: Section) -> str:
    return fence.wrap(section.name, section.note, "")


def _frame_tokens(section: Section) -> int:
    return _measured(_frame(section))[1] + _HEADER_TOKENS


def _fitting(section: Section, offers: list[Addition], spent: int, room: float) -> list[Addition]:
    """Best first. One that does not fit is passed over, and a smaller one may still enter."""
    frame = _frame(section)
    chars = (math.inf if section.max_chars is None else section.max_chars) - len(frame)
    room -= len(frame.encode()) + _HEADER_BYTES
    budget = math.inf if section.max_context_tokens is None else section.max_context_tokens
    budget -= spent + _frame_tokens(section)
    texts = [_measured(offer.text)[0] for offer in offers]
    if section.may_cut:
        bytes_per_char = max((len(text.encode()) / max(len(text), 1) for text in texts), default=1)
        texts = _shared_out(texts, min(chars, room / max(bytes_per_char, 1) - 3 * len(texts)))
    fitting: list[Addition] = []
    for offer, text in zip(offers, texts, strict=False):
        needs = len(text) + 1, len(text.encode()) + 1, _measured(text)[1]
        if needs[0] <= chars and needs[1] <= room and needs[2] <= budget:
            chars, room, budget = chars - needs[0], room - needs[1], budget - needs[2]
            fitting.append(replace(offer, text=text))
    return fitting


def _shared_out(texts: list[str], chars: float) -> list[str]:
    """Cut the longest texts to one length, so that a long first one does not crowd out the rest."""
    kept: list[str] = []
    left = chars
    for text in texts:
        left -= min(len(text), _SHORTEST_CUT) + 1
        if left < 0 and (kept or chars < _SHORTEST_CUT / 2):
            break
        kept.append(text)
    for index, length in enumerate(sorted(map(len, kept))):
        if length > (share := chars / (len(kept) - index) - 1):
            return [text if len(text) <= share else text[: int(share) - 1].rstrip() + "…" for text in kept]
        chars -= length + 1
    return kept


def _text(section: Section, added: list[Addition], dropped: int, settings: Settings) -> str:
    lines = [offer.text for offer in added]
    if settings.injection.show_budget and not section.replaces_result:
        size = _frame_tokens(section) + sum(_measured(line)[1] for line in lines)
        lines.insert(
            0,
            f"[somtum] added {len(added)}, ~{size} tokens" + (f"; {dropped} did not fit" if dropped else ""),
        )
    return fence.wrap(section.name, section.note, "\n".join(lines))


def _record(event: Event, project: Project, blocks: list[Block]) -> None:
    at = time.time()
    items: list[ledger.Item] = []
    for block in blocks:
        name, frame = block.section.name, _frame_tokens(block.section)
        if block.text:
            ledger.write_entry(at, project.id, event, name, "added", "", block.text)
        for offer in block.added:
            items.append(
                ledger.Item(name, offer.key, offer.label, _measured(offer.text)[1] + frame, False, event.call, at)
            )
            frame = 0
            if offer.withheld:
                ledger.write_entry(at, project.id, event, name, "withheld", offer.label, offer.withheld)
        for offer in block.dropped:
            items.append(ledger.Item(name, offer.key, offer.label, _measured(offer.text)[1], True, event.call, at))
    ledger.write_items(project.id, event, items)
