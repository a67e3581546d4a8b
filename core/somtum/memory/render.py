"""Render a memory as text for an agent."""

import time

from somtum.memory.visibility import View, Visibility
from somtum.model import Memory

_UNITS = (("y", 365 * 86_400), ("mo", 30 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60))


def age(at: float) -> str:
    elapsed = time.time() - at
    return next((f"{int(elapsed // size)}{unit} ago" for unit, size in _UNITS if elapsed >= size), "just now")


def heading(memory: Memory, visibility: Visibility, view: View) -> str:
    """One line: the id, the kind, the age, any warning, and the title."""
    facts = [view.short_id(memory.id), memory.kind, age(memory.created_at.timestamp())]
    facts += [f"by {memory.author}"] if memory.author else ["noted by an agent"] if memory.origin == "agent" else []
    facts += [*visibility.flags, *([visibility.reason] if visibility.reason else [])]
    return _one_line(f"- [{', '.join(facts)}] {memory.title}")


def note(memory: Memory, visibility: Visibility, view: View) -> str:
    """One line, so that a body cannot pass for another memory. A rule comes with the user's own words."""
    parts = [heading(memory, visibility, view)]
    if memory.body and _plain(memory.body) not in _plain(memory.title):
        parts.append(f": {memory.body}")
    quote = memory.evidence.quote if memory.kind == "rule" and memory.evidence else ""
    if _plain(quote) not in _plain(f"{memory.title} {memory.body}"):
        parts.append(f' (the user said: "{quote}")')
    return _one_line("".join(parts))


def _plain(text: str) -> str:
    return _one_line(text).casefold().strip(".!")


def _one_line(text: str) -> str:
    return " ".join(text.split())
