"""Detect duplicate memories. Only the same text is a duplicate: a wrong merge loses a fact."""

from somtum.model import Memory, Revision
from somtum.store import memories
from somtum.text import fingerprints
from somtum.text.fingerprints import normalised


def covers(first: Memory | Revision, second: Memory | Revision) -> bool:
    """The first says all that the second does."""
    return normalised(first.title) == normalised(second.title) and normalised(second.body) in (
        "",
        normalised(first.body),
    )


def is_duplicate(first: Memory | Revision, second: Memory | Revision) -> bool:
    return covers(first, second) or covers(second, first)


def candidates(project: str, memory: Memory) -> list[Memory]:
    """The other memories whose title may be the same as this one's. None is forgotten."""
    found = memories.with_fingerprints(project, fingerprints.of_title(memory.title))
    return [other for other in found if other.id != memory.id and not other.deleted_at]
