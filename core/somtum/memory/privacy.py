"""Keep a fact private on every machine that learned it."""

from somtum.memory import duplicates
from somtum.model import Memory
from somtum.store import memories
from somtum.text import fingerprints


def twins(memory: Memory) -> list[Memory]:
    """The user's own memories with the same title, where one of the two came from another machine."""
    return [
        other
        for other in memories.with_fingerprints(memory.project or memories.GLOBAL, fingerprints.of_title(memory.title))
        if other.id != memory.id and other.project == memory.project and not (other.author or other.purged)
        if "synced" in (memory.origin, other.origin) and _title(other) == _title(memory)
    ]


def following(memory: Memory, private: bool) -> list[Memory]:
    """The twins that change with it. One that says more is made private with it, but is never shared with it."""
    return [
        twin
        for twin in twins(memory)
        if twin.private != private and (private or (duplicates.is_duplicate(twin, memory) and twin.body in memory.body))
    ]


def _title(memory: Memory) -> str:
    return memory.title.casefold().rstrip(".!")
