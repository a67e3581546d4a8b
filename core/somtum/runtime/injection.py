"""The only way to add text to an agent's context: apply the caps, fence the text, and write the ledger.

What it cannot record, it does not add.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from somtum.hookspecs import Project
from somtum.kit import fence
from somtum.model import Addition, Event, Reply, Section
from somtum.runtime import fitting
from somtum.settings import Settings
from somtum.store import database, ledger

TOOL = Section(name="tool")


class Block(Struct, frozen=True):
    """What one section adds at one event."""

    section: Section
    text: str
    added: list[Addition]
    dropped: list[Addition]
    matched: list[str] = []
    """The keys that it would have added, had they not come unasked before."""

    @property
    def tokens(self) -> int:
        """Estimated."""
        lines = sum(fitting.size(offer.text).tokens for offer in self.added)
        return int(lines + fitting.frame(self.section, self.added).tokens) if self.added else 0


def inject(
    event: Event, project: Project, offers: Sequence[Addition], max_bytes: int | None, deadline: float = math.inf
) -> Reply:
    return reply(add(event, project, offers, max_bytes, deadline))


def reply(blocks: Sequence[Block]) -> Reply:
    return Reply(
        context="".join(block.text for block in blocks if not block.section.replaces_result),
        replacement="".join(block.text for block in blocks if block.section.replaces_result),
    )


def add(
    event: Event, project: Project, offers: Sequence[Addition], max_bytes: int | None, deadline: float
) -> list[Block]:
    """Record what fits and is new to this context. After the monotonic `deadline`, nothing is."""
    settings = project.settings
    offers = [offer for offer in offers if _allowed(offer.section, event, settings)]
    if not offers:
        return []
    before = ledger.in_context(event)
    blocks = plan(offers, before, settings, max_bytes)
    if not blocks:
        return []
    with database.writing():
        if time.monotonic() > deadline:
            return []
        if (now := ledger.in_context(event)) != before:  # Another hook is serving the same event.
            blocks = plan(offers, now, settings, max_bytes)
        _record(event, project, blocks)
    return blocks


def answer_tool(event: Event, project: Project, text: str, given: Sequence[Addition], *, of_memories: bool) -> str:
    """Fence and meter what one of Somtum's tools returns: these additions, then the text. No cap applies."""
    section = replace(TOOL, note=fence.NOTES if of_memories else "")
    rules, notes = ([fence.defuse(each.text) for each in given if each.instruction == kind] for kind in (True, False))
    fenced = _fenced(section, rules, list(filter(None, [*notes, fence.defuse(text)])))
    with database.writing():
        _record(event, project, [Block(section, fenced, list(given), [])])
    return fenced


def plan(
    offers: Sequence[Addition], context: Sequence[ledger.Item], settings: Settings, max_bytes: int | None
) -> list[Block]:
    """What these offers would add to a context that holds these items. Records nothing."""
    context, room = list(context), math.inf if max_bytes is None else max_bytes
    blocks: list[Block] = []
    for section in sorted(dict.fromkeys(offer.section for offer in offers), key=lambda section: section.order):
        if section.replaces_result and any(block.section.replaces_result for block in blocks):
            continue
        own = [offer for offer in offers if offer.section == section]
        block = _block(section, own, context, settings, math.inf if section.replaces_result else room)
        room -= 0 if section.replaces_result else len(block.text.encode())
        if block.added or block.dropped or block.matched:
            blocks.append(block)
            context += _items(block, "", 0)
    return blocks


def _allowed(section: Section, event: Event, settings: Settings) -> bool:
    if section.replaces_result and not getattr(event, "replaceable", False):
        return False
    if not (section.replaces_result or section.asked_for or settings.injection.enabled):
        return False
    return not section.remembered or settings.privacy.allows(event.agent)


def _is_new(offer: Addition, known: ledger.Item | None) -> bool:
    if known is None or (offer.whole and not known.whole):
        return True
    return offer.section.corrects and offer.revision != known.revision


def _block(
    section: Section, offers: list[Addition], context: list[ledger.Item], settings: Settings, room: float
) -> Block:
    known = {item.key: item for item in context if not item.dropped}
    spent: Counter[str] = Counter()
    for item in context:
        spent[item.section] += 0 if item.dropped else item.size
    # The best come first and repeats go second, or a repeated prompt would dig up ever more.
    unique: dict[str, Addition] = {}
    for offer in sorted(offers, key=lambda offer: -offer.score):
        unique.setdefault(offer.key, offer)
    best = list(unique.values())[: section.max_items]
    new = [offer for offer in best if _is_new(offer, known.get(offer.key))]
    tokens, optional = fitting.tokens_left(section, spent)
    size = fitting.Size(math.inf if section.max_chars is None else section.max_chars, room, tokens)
    added = [each for each in fitting.fitted(section, new, size, optional) if _is_new(each, known.get(each.key))]
    if section.max_context_items is not None:
        held = sum(item.section == section.name and not item.dropped for item in context)
        del added[max(section.max_context_items - held, 0) :]
    fit, met = {offer.key for offer in added}, {item.key for item in context}
    left_out = [offer for offer in new if offer.key not in fit and (offer.important or not section.unasked)]
    unused = (
        [] if section.unasked else [offer.key for offer in best if offer.key in known and not known[offer.key].used]
    )
    return Block(
        section,
        _text(section, added, len(left_out), sum(bool(item.revision) for item in known.values()), settings)
        if added
        else "",
        added,
        [offer for offer in left_out if offer.key not in met],
        [key for key in unused if key not in fit],
    )


def _text(section: Section, added: list[Addition], dropped: int, held: int, settings: Settings) -> str:
    rules, notes = ([offer.text for offer in added if offer.instruction == kind] for kind in (True, False))
    if settings.injection.show_budget and section.header and not section.replaces_result:
        header = f"[somtum] added {len(added)}, ~{Block(section, '', added, []).tokens} tokens"
        (rules or notes).insert(0, header + (f"; {dropped} did not fit" if dropped else ""))
    if section.closing:
        more = section.total - len(added) - held
        (notes or rules).append(section.closing.replace("{more}", f"{more:,}" if more > 0 else "none"))
    return _fenced(section, rules, notes)


def _fenced(section: Section, rules: list[str], notes: list[str]) -> str:
    """The user's rules come first, in a fence of their own."""
    parts = ((True, rules), (False, notes))
    return "".join(fitting.wrapped(section, "\n".join(lines), instructions=kind) for kind, lines in parts if lines)


def _items(block: Block, call: str, at: float) -> list[ledger.Item]:
    """The first one that was added bears the cost of the fence."""
    section, frame = block.section, fitting.frame(block.section, block.added).tokens
    return [
        ledger.Item(
            section=section.name,
            key=offer.key,
            label=offer.label,
            size=int(fitting.size(fitting.safe(offer.text)).tokens + (0 if n or dropped else frame)),
            dropped=dropped,
            call=call,
            at=at,
            revision=offer.revision,
            whole=offer.whole,
            used=not offer.section.unasked,
            reason=offer.reason,
        )
        for dropped, offers in ((False, block.added), (True, block.dropped))
        for n, offer in enumerate(offers)
    ]


def _record(event: Event, project: Project, blocks: list[Block]) -> None:
    at = time.time()
    for block in blocks:
        name = block.section.name
        if block.text:
            ledger.write_entry(at, project.id, event, name, "added", "", block.text)
        for offer in block.added:
            if offer.withheld:
                ledger.write_entry(at, project.id, event, name, "withheld", offer.label, offer.withheld)
        ledger.write_items(project.id, event, _items(block, event.call, at))
        ledger.mark_used(event, block.matched)
