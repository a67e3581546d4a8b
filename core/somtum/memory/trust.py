"""Decide whether a memory is the user's own word, and so whether a rule is an instruction."""

from typing import Any

from msgspec.structs import replace

from somtum.model import Memory

UNCHECKED: dict[str, Any] = {"verified": False, "reviewed_at": None}
"""The changes for a memory whose new wording nobody has checked."""


def is_users_wording(memory: Memory) -> bool:
    """The user typed it, or it was checked against what they said: here, or on another machine of theirs."""
    return memory.verified or (memory.origin == "typed" and not (memory.imported or memory.author))


def is_from_user(memory: Memory) -> bool:
    """An agent may not change or forget such a memory."""
    given = memory.origin == "typed" or (memory.origin in ("imported", "synced") and memory.evidence is None)
    return memory.kind == "rule" or memory.pinned or (given and not memory.author)


def is_trusted(memory: Memory) -> bool:
    return is_users_wording(memory) or memory.reviewed_at is not None


def is_instruction(memory: Memory) -> bool:
    return memory.kind == "rule" and is_trusted(memory)


def leads_brief(memory: Memory) -> bool:
    """`remember` defaults to the kind `other`, so whatever the user typed ranks with their rules."""
    return is_users_wording(memory) or is_instruction(memory)


def distrusted(memory: Memory) -> Memory:
    """As a note. This is for wording that came from a file or a team's remote, whatever it claims."""
    return replace(memory, imported=memory.origin == "typed", **UNCHECKED)


def says_the_same(first: Memory, second: Memory) -> bool:
    return (first.kind, first.title, first.body) == (second.kind, second.title, second.body)
