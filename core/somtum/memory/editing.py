"""What the user does to memories: edit, forget, restore, purge and reset."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from somtum import projects, registry
from somtum.config import home
from somtum.hookspecs import Project
from somtum.memory import file_refs, privacy, transaction, trust, write
from somtum.memory.validation import cleaned, tombstone
from somtum.model import Memory, Origin, SomtumError
from somtum.projects import joining
from somtum.store import backup, database, ledger, memories, search_index
from somtum.text import fingerprints


def edit(project: Project, id: str, *, origin: Origin = "typed", **changes: Any) -> Memory:
    """Change any of `title`, `body`, `kind`, `files`, `commands`, `errors`, `tags`, `pinned` and `private`."""
    with transaction.begin():
        old = write.find(project, id)
        if old.deleted_at:
            raise SomtumError(f"{id} is forgotten. First: somtum restore {id}")
        new = cleaned(replace(old, **changes), project.settings)
        changes = {name: getattr(new, name) for name in changes if getattr(new, name) != getattr(old, name)}
        if changes.keys() & {"title", "body"}:
            changes |= {"origin": origin, "evidence": None}  # The quote was for the old words.
            changes |= {"imported": False, **trust.UNCHECKED}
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
    """Undo a forget. For a memory that is not forgotten, undo its replacement."""
    with transaction.begin():
        old = write.find(project, id)
        if old.purged:
            raise SomtumError(f"{id} was purged, so its text is gone. Store it again: somtum remember …")
        if old.deleted_at:
            new = write.revised(old, deleted_at=None, forgotten_here=False)
        elif old.superseded_by:
            new = write.revised(old, superseded_by=None, also_superseded_by=())
        elif old.branch:
            new = write.revised(old, branch=None, commit=None)
        else:
            raise SomtumError(f"{id} is neither forgotten nor superseded. See: somtum show {id}")
        transaction.save(project, [new])
    return new


def purgeable(project: Project, forgotten_before: float) -> list[Memory]:
    return [
        memory
        for memory in memories.listed(project.id, deleted=True)
        if not memory.purged and memory.deleted_at and memory.deleted_at.timestamp() <= forgotten_before
    ]


def purge(project: Project, chosen: Sequence[Memory]) -> None:
    """Keep only each one's id, times and hashes. Its words go last, so that a purge which fails can be run again."""
    if chosen and (failures := registry.attempt("somtum_memories_purged", project=project, memories=chosen)[1]):
        raise SomtumError(f"{', '.join(failures)} could not erase its part. See hook.log, then purge again.")
    with transaction.begin():
        for memory in (write.find(project, each.id) for each in chosen):
            if memory.deleted_at and not memory.purged:
                _relink_predecessors(project, memory)
                transaction.save(project, [tombstone(write.revised(memory), fingerprints.ever(memory))])
    scrub()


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
    """Erase what lingers in a failed edit, the ledger's uncounted text, the index, free pages, the WAL and backups."""
    home.path("edit.yaml").unlink(missing_ok=True)
    ledger.count_pending()
    search_index.rebuild()
    emptied = database.scrub()
    backup.renew()
    if not emptied:
        raise SomtumError("Another process is reading the database, so the text is still in its WAL. Run this again.")
