"""What the user does to memories: edit, forget, restore, purge and reset."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from somtum import projects, registry
from somtum.config import home
from somtum.hookspecs import Project
from somtum.memory import conflicts, duplicates, file_refs, privacy, transaction, trust, write
from somtum.memory.validation import Worded, cleaned, tombstone
from somtum.model import Memory, Origin, SomtumError
from somtum.projects import joining
from somtum.store import backup, database, ledger, memories, search_index
from somtum.text import fingerprints
from somtum.text.phrases import Phrases
from somtum.text.redaction import MARK

DRAFTS = "drafts"
"""The folder in the home where editors keep what is not saved yet."""


class EditConflictError(SomtumError):
    """Someone else has changed these `fields` since the editor was opened. `current` is the memory as it is now."""

    def __init__(self, current: Memory, fields: list[str]) -> None:
        super().__init__(
            f"Its {' and '.join(fields)} changed while you were editing. See: somtum show {current.id[:8]}"
        )
        self.current, self.fields = current, fields


def edit(
    project: Project,
    id: str,
    *,
    origin: Origin = "typed",
    started_from: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Memory:
    """Change any of `title`, `body`, `kind`, `files`, `commands`, `errors`, `tags`, `pinned` and `private`.

    An editor passes the values that it first showed as `started_from`. Fields that it left alone then stay as they
    are now, and one that both sides changed raises `EditConflictError`.
    """
    shown = started_from or {}
    changes = {name: value for name, value in changes.items() if name not in shown or value != shown[name]}
    with transaction.begin():
        old = write.find(project, id)
        if old.deleted_at:
            raise SomtumError(f"{id} is forgotten. First: somtum restore {id}")
        new = cleaned(replace(old, **changes), project.settings)
        changes = {name: getattr(new, name) for name in changes if getattr(new, name) != getattr(old, name)}
        if both := [name for name in changes if name in shown and shown[name] != getattr(old, name)]:
            raise EditConflictError(old, both)
        if changes.keys() & {"title", "body"}:
            changes |= {"origin": origin, "imported": False, **trust.UNCHECKED}
            if not duplicates.covers(new, old):
                changes["evidence"] = None  # The quote was for the old words, and stays with them in the history.
        if origin == "typed" and changes.get("kind") == "rule":  # To make it a rule is to approve it.
            changes["reviewed_at"] = datetime.now(UTC)
        if changes.keys() & {"title", "body", "files"} and old.project:
            changes["file_hashes"] = file_refs.hashes(project, new.files)
        if (private := changes.get("private", old.private or None)) is not None and not old.author:
            transaction.save(
                project, [write.revised(twin, private=private) for twin in privacy.following(old, private)]
            )
        if not changes:
            return old
        new = write.revised(old, **changes)
        transaction.save(project, [new])
    return new


def forget(project: Project, chosen: Sequence[Memory], *, here_only: bool = False) -> list[Memory]:
    now = datetime.now(UTC)
    with transaction.begin():
        latest = (memories.get(memory.project or memories.GLOBAL, memory.id) for memory in chosen)
        live = {(memory.project, memory.id): memory for memory in latest if memory and not memory.deleted_at}
        copies = {(copy.project, copy.id): copy for memory in live.values() for copy in write.synced_duplicates(memory)}
        forgotten = [
            write.revised(memory, deleted_at=now, forgotten_here=here_only or bool(memory.author))
            for memory in (live | copies).values()
        ]
        transaction.save(project, forgotten)
    return forgotten


def restore(project: Project, id: str) -> Memory:
    """Undo a forget. Like the next two, it does nothing if there is nothing of its kind to undo."""
    with transaction.begin():
        old = write.find(project, id)
        kept = {"rewound": False, "reviewed_at": datetime.now(UTC)} if old.rewound else {}
        return _undo(project, old, deleted_at=None, forgotten_here=False, **kept)


def undo_replacement(project: Project, id: str) -> Memory:
    """It then stands beside what replaced it, and the two are in conflict until the user decides."""
    with transaction.begin():
        old = write.find(project, id)
        later = (memories.get(project.id, each) for each in old.successors)
        transaction.save(project, [conflicts.marked(each, [old.id]) for each in later if each and not each.purged])
        return _undo(project, old, superseded_by=None, also_superseded_by=())


def free_from_branch(project: Project, id: str) -> Memory:
    with transaction.begin():
        return _undo(project, write.find(project, id), branch=None, commit=None)


def _undo(project: Project, old: Memory, **changes: Any) -> Memory:
    if old.purged:
        raise SomtumError(f"{old.id[:8]} was purged, so its text is gone. Store it again: somtum remember …")
    if replace(old, **changes) == old:
        return old
    transaction.save(project, [new := write.revised(old, **changes)])
    return new


def purgeable(project: Project, forgotten_before: float) -> list[Memory]:
    """What a wrong clock dated in the future counts as forgotten a minute ago."""
    now = time.time()
    dated = (
        (each, each.deleted_at.timestamp()) for each in memories.listed(project.id, deleted=True) if each.deleted_at
    )
    return [each for each, at in dated if not each.purged and (at if at <= now else now - 60) <= forgotten_before]


def purge(project: Project, chosen: Sequence[Memory]) -> None:
    """Keep only each one's id, times and hashes. Its words go last, so that a purge which fails can be run again."""
    if chosen and (failures := registry.attempt("somtum_memories_purged", project=project, memories=chosen)[1]):
        raise SomtumError(f"{', '.join(failures)} could not erase its part. See hook.log, then purge again.")
    with transaction.begin():
        for memory in (write.find(project, each.id) for each in chosen):
            if memory.deleted_at and not memory.purged:
                _relink_predecessors(project, memory)
                transaction.save(project, [tombstone(write.revised(memory), fingerprints.ever(memory))])
        _erase_quotes(project, chosen)
    scrub()


def _erase_quotes(project: Project, purged: Sequence[Memory]) -> None:
    """One sentence may have given two memories, and the other's quote then holds the purged words."""
    phrases = Phrases.of(purged)

    def cleared(worded: Worded) -> Worded:
        said = worded.evidence
        return replace(worded, evidence=replace(said, quote=MARK)) if said and phrases.in_text(said.quote) else worded

    for old in memories.listed(project.id, deleted=None) if purged else ():
        if (new := replace(cleared(old), history=tuple(map(cleared, old.history)))) != old:
            transaction.save(project, [new])


def _relink_predecessors(project: Project, leaving: Memory) -> None:
    """What it replaced stays replaced by whatever replaced it."""
    for earlier in memories.predecessors(project.id, leaving.id) if leaving.successors else ():
        transaction.save(project, [write.revised(write.without_successors(earlier, {leaving.id: leaving}))])


def reset(project: Project) -> int:
    """Erase the project's memories and all other text kept for it. The ledgers' numbers stay."""
    joining.gather()
    erased = memories.erase(project.id)
    ledger.erase_items(project.id)
    failures = registry.attempt("somtum_project_reset", project=project)[1]
    for id in projects.former_ids(project.id):  # Plugins may keep files under these.
        failures |= registry.attempt("somtum_project_reset", project=projects.Project(id, project.name, project.root))[
            1
        ]
    scrub()
    if failures:
        raise SomtumError(f"{', '.join(failures)} could not erase its part. See hook.log, then reset again.")
    return erased


def scrub() -> None:
    """Erase what lingers in unsaved edits, the ledger's uncounted text, the index, free pages, the WAL and backups."""
    for draft in (home.path("edit.yaml"), *home.path(DRAFTS).glob("*")):
        draft.unlink(missing_ok=True)
    ledger.count_pending()
    search_index.rebuild()
    emptied = database.scrub()
    backup.renew()
    if not emptied:
        raise SomtumError(
            "Another process is reading the database, so the text is not fully erased yet. Run this again."
        )
