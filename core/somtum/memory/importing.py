"""Store imported memories, and merge them with those that are already here."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import product
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.memory import conflicts, duplicates, forgotten, transaction, trust, write
from somtum.model import WORDING, Memory
from somtum.store import memories
from somtum.text import fingerprints

_RANDOM_ID = re.compile(r"(?i)[\da-f-]{16,}|[\da-z]{20,}")
_SETTABLE = (*WORDING, "commands", "errors", "pinned", "private", "superseded_by", "deleted_at")
_OF_THIS_MACHINE = ("project", "scope", "clone", "held", "conflicts_with")


class Row(Struct, frozen=True):
    memory: Memory
    given: frozenset[str] = frozenset()
    """The fields that the file gave. Only those change a memory that is already here."""

    @property
    def is_export(self) -> bool:
        return {"origin", "created_at", "updated_at"} <= self.given


class Imported(Struct, frozen=True):
    added: int
    updated: int
    unchanged: int
    skipped_summaries: int
    renumbered: int = 0
    """Of those added, how many had the id of another memory."""
    held: int = 0
    """Of those added, how many wait in review."""
    skipped_forgotten: int = 0


def store(project: Project, rows: Sequence[Row], summaries: int = 0, *, dry_run: bool = False) -> Imported:
    """All or nothing. Of two versions of one memory the later stays, so an old export undoes nothing."""
    with transaction.begin():
        before = {memory.id: memory for memory in memories.listed(project.id, deleted=None)}
        placed = _placed(rows, before)
        any_forgotten = any(memory.deleted_at for memory in before.values())
        saving: dict[str, Memory] = {}
        renumbered = skipped = 0
        for row, given in zip(placed, rows, strict=True):
            new = row.memory
            if old := saving.get(new.id) or before.get(new.id):
                if (merged := _merged(old, row)) != old:
                    saving[new.id] = merged
                continue
            found = forgotten.match(project.id, new) if any_forgotten and not new.deleted_at else None
            if found and found[0] == "same":
                skipped += 1
                continue
            saving[new.id] = replace(new, held="like_forgotten") if found else new
            renumbered += new.id != given.memory.id
        if not dry_run:
            transaction.save(project, saving.values())
    added = [memory for id, memory in saving.items() if id not in before]
    unchanged, held = len(rows) - len(saving) - skipped, sum(bool(memory.held) for memory in added)
    return Imported(len(added), len(saving) - len(added), unchanged, summaries, renumbered, held, skipped)


def _placed(rows: Sequence[Row], stored: dict[str, Memory]) -> list[Row]:
    """A row whose number belongs to another memory gets a new id, which is the same at every import."""
    taken, ids = dict(stored), []
    for row in rows:
        id = row.memory.id
        while _is_numbered(row.memory.id) and id in taken and not _is_version_of(taken[id], row):
            id = identity(id, row.memory.title, row.memory.body)
        taken.setdefault(id, row.memory)
        ids.append(id)
    moved = {row.memory.id: id for row, id in zip(rows, ids, strict=True)}
    return [replace(row, memory=_moved(row.memory, id, moved, taken)) for row, id in zip(rows, ids, strict=True)]


def _is_numbered(id: str) -> bool:
    """As `7` and `note-7` are. Every such file starts from 1, so the id alone names no memory."""
    return id[-1].isdigit() and not _RANDOM_ID.fullmatch(id)


def _is_version_of(old: Memory, row: Row) -> bool:
    new = row.memory
    if old.purged or new.purged:
        gone, other = (old, new) if old.purged else (new, old)
        return old.created_at == new.created_at or fingerprints.has_said(gone.fingerprints, other.title, other.body)
    if row.is_export and old.created_at == new.created_at and old.created_at.microsecond:
        return True
    wordings = product((old.wording, *old.history), (new.wording, *new.history))
    return any(duplicates.is_duplicate(*pair) for pair in wordings)


def _moved(memory: Memory, id: str, moved: dict[str, str], taken: dict[str, Memory]) -> Memory:
    """A numbered link means a row of the same file. The holder of its old id may be an earlier wording of it."""
    if id == memory.id and not (memory.successors or memory.conflicts_with):
        return memory
    later = [moved.get(each, each) for each in memory.successors]
    older = [moved.get(each, each) for each in memory.conflicts_with]
    if id != memory.id and conflicts.is_similar(memory.title, taken[memory.id].title):
        older.append(memory.id)
    successors: dict[str, Any] = {"superseded_by": next(iter(later), None), "also_superseded_by": tuple(later[1:])}
    return replace(memory, id=id, conflicts_with=tuple(older), **successors)


def _merged(old: Memory, row: Row) -> Memory:
    """A row with no times of its own counts as written now. It may reword a memory, but not bring one back."""
    if old.purged:
        return old
    new, now = row.memory, datetime.now(UTC)
    # A time in the future came from a wrong clock. Only a row that is being written now is sure to be later.
    is_later = new.updated_at >= old.updated_at or (
        old.updated_at > now and not row.given & {"updated_at", "created_at"}
    )
    if is_later and (row.is_export or new.purged):
        merged = _with_export(old, new)
    else:
        changes = {name: getattr(new, name) for name in _SETTABLE if is_later and name in row.given}
        if changes.get("deleted_at") and old.deleted_at:
            del changes["deleted_at"]
        merged = old if replace(old, **changes) == old else write.revised(old, **changes)
        if not trust.says_the_same(old, merged):
            merged = trust.distrusted(merged)
        if not duplicates.is_duplicate(old, merged):
            merged = replace(merged, evidence=new.evidence)
    return write.revised(merged, private=True) if new.private and not merged.private else merged


def _with_export(old: Memory, new: Memory) -> Memory:
    """What only this machine had written stays in the history, and what it keeps private stays so."""
    new = replace(new, private=new.private or old.private, **{name: getattr(old, name) for name in _OF_THIS_MACHINE})
    if new.purged:
        return new
    theirs = (new.wording, *new.history)
    ours = [each for each in (*old.history, old.wording) if not any(duplicates.covers(other, each) for other in theirs)]
    new = replace(new, history=tuple(sorted((*new.history, *ours), key=lambda wording: wording.at.timestamp())))
    return old if replace(new, imported=old.imported) == replace(old, **trust.UNCHECKED) else new
