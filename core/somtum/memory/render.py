"""Render a memory as text for an agent."""

import time

from somtum.kit.jsonl import identity
from somtum.memory import trust
from somtum.memory.visibility import View, Visibility
from somtum.model import Memory

_QUOTED_CHARS = 60
_UNITS = (("y", 365 * 86_400), ("mo", 30 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60))


def age(at: float) -> str:
    elapsed = time.time() - at
    return next((f"{int(elapsed // size)}{unit} ago" for unit, size in _UNITS if elapsed >= size), "just now")


def heading(memory: Memory, visibility: Visibility, view: View) -> str:
    """One line: the id, the kind, the age, any warning, and the title."""
    facts = [view.short_id(memory.id), memory.kind, age(memory.created_at.timestamp())]
    facts += [*_source(memory), *visibility.flags, *([visibility.reason] if visibility.reason else [])]
    return _one_line(f"- [{', '.join(facts)}] {memory.title}")


def title(memory: Memory, visibility: Visibility, *ids: str) -> str:
    """With only what a reader must be warned of. An id makes it a quarter longer, so the brief gives none."""
    facts = ", ".join([*ids, *_source(memory), *visibility.flags])
    return _one_line(f"- [{facts}] {memory.title}" if facts else f"- {memory.title}")


def _source(memory: Memory) -> list[str]:
    return [f"by {memory.author}"] if memory.author else ["noted by an agent"] if memory.origin == "agent" else []


def details(memory: Memory) -> str:
    """What follows a heading, on its line, so that a body cannot pass for another memory."""
    colon = "" if memory.title.endswith((".", "!", "?", ":", "。")) else ":"
    body = f"{colon} {memory.body}" if _plain(memory.body) not in _plain(memory.title) else ""
    quote = memory.evidence.quote if memory.kind == "rule" and memory.evidence else ""
    said = f' (the user said: "{quote}")' if _plain(quote) not in _plain(f"{memory.title} {memory.body}") else ""
    return _one_line(f"-{body}{said}")[1:]


def note(memory: Memory, visibility: Visibility, view: View) -> str:
    return heading(memory, visibility, view) + details(memory)


def quoted(memory: Memory) -> str:
    """For a line that the user reads in passing."""
    return f'"{memory.title[:_QUOTED_CHARS].rstrip()}{"…" * (len(memory.title) > _QUOTED_CHARS)}"'


def revision(memory: Memory) -> str:
    """A short hash of its title and standing, and one of its body."""
    return f"{identity(memory.title)[:8]}{trust.is_instruction(memory):d} {identity(memory.body)[:8]}"


def was_instruction(given: str) -> bool:
    """At that `revision`."""
    return given.partition(" ")[0].endswith("1")


def title_at(memory: Memory, given: str) -> str:
    """Its title at that `revision`. Empty if that is not known."""
    titles = (memory.title, *(wording.title for wording in memory.history))
    return next((title for title in titles if given.startswith(identity(title)[:8])), "")


def has_changed(memory: Memory, given: str, *, whole: bool) -> bool:
    """Since that `revision`. A new body is nothing to a context that has only the title."""
    parts = 2 if whole else 1
    return revision(memory).split()[:parts] != given.split()[:parts]


def _plain(text: str) -> str:
    return _one_line(text).casefold().strip(".!")


def _one_line(text: str) -> str:
    return " ".join(text.split())
