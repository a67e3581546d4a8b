"""Convert memories to and from sync copies.

A memory has one update time, and a copy has one for each part. So sync marks each part as it last saw it, and
stamps anew the parts that no longer match their marks.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import replace

from somtum.features.sync import copies
from somtum.features.sync.copies import Copy, Stamped
from somtum.kit.jsonl import identity
from somtum.memory import trust
from somtum.memory.validation import tombstone
from somtum.model import WORDING, Memory
from somtum.store.sync import Mark, Record
from somtum.text import fingerprints

_FIELDS: dict[str, Callable[[Memory], object]] = {
    "wording": attrgetter(*WORDING, "worded_at"),
    "forgotten": attrgetter("deleted_at"),
    "private": attrgetter("private"),
    "pinned": attrgetter("pinned"),
    "successors": attrgetter("successors"),
    "branch": lambda memory: memory.branch and (memory.branch, memory.commit),
    "file_hashes": attrgetter("file_hashes"),
    "cues": lambda memory: (memory.commands or memory.errors) and (memory.commands, memory.errors),
    "trust": lambda memory: trust.is_trusted(memory) and (trust.is_users_wording(memory), memory.reviewed_at),
}
"""What each part of a copy stands for in a memory. It is false while the part was never set."""


def _digest(memory: Memory, part: str) -> str:
    return identity(msgspec.json.encode(_FIELDS[part](memory), order="deterministic"))


def _value(memory: Memory, part: str) -> tuple[datetime, Any]:
    """When a part was last set, as far as the memory tells, and to what."""
    match part:
        case "wording":
            wording = replace(memory.wording, evidence=None)
            return wording.at, wording
        case "forgotten":
            return memory.deleted_at or memory.updated_at, memory.deleted_at is not None
        case "branch":
            return memory.updated_at, (memory.branch, memory.commit if memory.branch else None)
        case "cues":
            return memory.updated_at, (memory.commands, memory.errors)
        case "trust":
            return memory.updated_at, (trust.is_users_wording(memory), memory.reviewed_at)
        case _:
            return memory.updated_at, getattr(memory, part)


def copy_of(memory: Memory, record: Record, personal: bool) -> Copy:
    """Not yet screened."""
    if record.withdrawn:
        mark = record.marks["private"]
        return Copy(id=memory.id, private=Stamped(mark.era, mark.at, True))
    if memory.purged:
        return Copy(id=memory.id, purged=True)
    parts: dict[str, Any] = {}
    for part in _travelling(memory, personal):
        if (last := record.marks.get(part)) or _FIELDS[part](memory):
            at, value = _value(memory, part)
            if last and last.digest == _digest(memory, part):
                parts[part] = Stamped(last.era, last.at, value)
            else:
                parts[part] = Stamped(last.era + (at <= last.at) if last else 0, at, value)
    rewound = memory.rewound and copies.is_set(parts.get("forgotten"))
    return Copy(id=memory.id, created_at=memory.created_at, history=memory.history, rewound=rewound, **parts)


def _travelling(memory: Memory, personal: bool) -> list[str]:
    """The other parts are this machine's own business: they are neither sent nor set by what arrives."""
    local = (*(("pinned", "private") if memory.author else ()), *(("forgotten",) if memory.forgotten_here else ()))
    return [part for part in copies.PARTS if part not in local and (personal or part != "trust")]


def marked(memory: Memory, copy: Copy, record: Record, personal: bool) -> Record:
    """The record of a memory that agrees with this copy."""
    withdrawn = bool(memory.author) and copies.is_set(copy.private) and not memory.forgotten_here
    parts = ["private"] if withdrawn else [] if memory.purged else _travelling(memory, personal)
    marks = {name: Mark(part.era, part.at, _digest(memory, name)) for name in parts if (part := getattr(copy, name))}
    return Record(marks if memory.purged else record.marks | marks, record.owner, withdrawn, synced=True)


def blank(id: str, project: str | None, author: str | None, created_at: datetime | None) -> Memory:
    """What a memory that arrives for the first time starts from."""
    now = datetime.now(UTC)
    at = min(created_at or now, now)
    scope: Any = "project" if project else "global"
    return Memory(
        id=id, title="", scope=scope, project=project, created_at=at, updated_at=at, origin="synced", author=author
    )


def updated(memory: Memory, before: Copy, after: Copy, personal: bool) -> Memory:
    """The memory, changed as its copy was by a merge. What did not change keeps its local form, paths and all."""
    now = datetime.now(UTC)
    if after.purged or (memory.author and copies.is_set(after.private)):
        # Only my own choice may keep a fact from being captured again.
        hashes = fingerprints.ever(memory) if memory.title and (memory.forgotten_here or not memory.author) else ()
        return memory if memory.purged else tombstone(replace(memory, updated_at=now), hashes)
    changes: dict[str, Any] = {}
    history = {*memory.history, *(set(after.history) - set(before.wordings))}
    latest = memory.updated_at
    for name in _travelling(memory, personal):
        if (part := getattr(after, name)) != getattr(before, name):
            changes |= _fields(name, part, now)
            latest = max(latest, min(part.at, now))
    if after.rewound != before.rewound and not memory.forgotten_here:
        changes["rewound"] = after.rewound and copies.is_set(after.forgotten)
    if "title" in changes and memory.title:
        history.add(memory.wording)
        if (changes["title"], changes["body"]) != (memory.title, memory.body):
            changes["evidence"] = None  # The quote was for the old words.
    if after.wording and after.wording != before.wording:
        history = {each for each in history if replace(each, evidence=None) != after.wording.value}
    new = replace(memory, updated_at=latest, history=copies.in_order(history), **changes)
    if not personal:  # Anyone in the team can write under any name.
        return new if trust.says_the_same(memory, new) else trust.distrusted(new)
    return new


def _fields(name: str, part: Stamped[Any], now: datetime) -> dict[str, Any]:
    match name:
        case "wording":
            return {field: getattr(part.value, field) for field in WORDING} | {"worded_at": part.value.at}
        case "forgotten":
            return {"deleted_at": min(part.at, now) if part.value else None}
        case "successors":
            return {"superseded_by": next(iter(part.value), None), "also_superseded_by": part.value[1:]}
        case "branch":
            return {"branch": part.value[0], "commit": part.value[1]}
        case "cues":
            return {"commands": part.value[0], "errors": part.value[1]}
        case "trust":
            return {"verified": part.value[0], "imported": not part.value[0], "reviewed_at": part.value[1]}
        case _:
            return {name: part.value}
