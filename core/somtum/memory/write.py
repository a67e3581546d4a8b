"""Write memories: store a new one, confirm a duplicate, or replace an old one."""

import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from somtum import projects
from somtum.git import repository
from somtum.hookspecs import Project
from somtum.memory import duplicates, file_refs, transaction
from somtum.memory.validation import MAX_NAMES, cleaned
from somtum.memory.visibility import View
from somtum.model import Confirmation, Evidence, Kind, Memory, Origin, Revision, SomtumError
from somtum.store import ledger, memories
from somtum.text import fingerprints

Outcome = Literal["inserted", "confirmed", "forgotten"]


class Statement(Struct, frozen=True, kw_only=True):
    title: str
    body: str = ""
    kind: Kind = "other"
    files: tuple[str, ...] = ()
    """Relative to the root: see `file_paths.relative`."""
    commands: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    origin: Origin
    by_user: bool
    """These are the person's own words: typed in, or quoted from a prompt that they typed."""
    verified: bool = False
    """A rule whose title and body were checked to say what the person said."""
    evidence: Evidence | None = None
    at: datetime | None = None
    """When it was said, if not now."""
    agent: str | None = None
    session: str | None = None
    branch: str | None = None
    """The branch that was checked out."""
    pinned: bool = False
    private: bool = False
    everywhere: bool = False
    replaces: str | None = None
    confirms: str | None = None
    """The id of a memory that says the same in other words."""
    source_tokens: int = 0


class WriteResult(Struct, frozen=True):
    outcome: Outcome
    """`forgotten`: the user had forgotten this, so it was not stored again."""
    memory: Memory
    replaced: Memory | None = None


def find(project: Project, prefix: str) -> Memory:
    """The memory with this id, or with the only id that starts so."""
    found = [exact] if (exact := memories.get(project.id, prefix)) else memories.starting_with(project.id, prefix, 2)
    if not found or not prefix:
        raise SomtumError(f'No memory starts with "{prefix[:40]}". Try: somtum search …')
    if found[1:]:
        raise SomtumError(f'Several memories start with "{prefix}". Give more of the id.')
    return found[0]


def is_from_user(memory: Memory) -> bool:
    """Only the user's words can replace such a memory."""
    typed_in = memory.origin in ("typed", "imported", "synced") and memory.evidence is None and not memory.author
    return memory.kind == "rule" or memory.pinned or typed_in


def revised(memory: Memory, **changes: Any) -> Memory:
    """A later version, even if the clock says otherwise. Wording that is replaced goes to the history."""
    later = replace(memory, updated_at=max(datetime.now(UTC), memory.updated_at + timedelta(milliseconds=1)), **changes)
    wording = {name: getattr(memory, name) for name in Revision.__struct_fields__ if name != "at"}
    if any(getattr(later, name) != value for name, value in wording.items()):
        earlier = Revision(at=memory.worded_at or memory.created_at, **wording)
        return replace(later, worded_at=datetime.now(UTC), history=(*memory.history, earlier))
    return later


def remember(project: Project, statement: Statement) -> WriteResult:
    """Store one statement. Raises `SomtumError` if it is unfit."""
    return prepare(project, statement)()


def prepare(project: Project, statement: Statement) -> Callable[[], WriteResult]:
    """`remember` in two steps, of which only the second belongs in a transaction: hooks cannot wait for git."""
    new, view = _draft(project, statement), View(project)
    _find_duplicate(new, statement, view)  # The view keeps git's answers.
    return lambda: _store(project, new, statement, view)


def _find_duplicate(new: Memory, statement: Statement, view: View) -> Memory | None:
    alike = memories.with_fingerprints(view.project.id, fingerprints.of(new))
    named = memories.get(view.project.id, statement.confirms) if statement.confirms else None
    same = [memory for memory in alike if duplicates.is_duplicate(memory, new)] + ([named] if named else [])
    # If it took the place of its own replacement, the two would hide each other.
    live = (each for each in same if not each.deleted_at and statement.replaces not in (each.id, *each.successors))
    return next((each for each in live if _can_confirm(each, new, view)), None)


def _store(project: Project, new: Memory, statement: Statement, view: View) -> WriteResult:
    with transaction.begin():
        known = _find_duplicate(new, statement, view)
        if known is None and statement.origin != "typed":
            for each in memories.with_fingerprints(project.id, fingerprints.of(new)):
                if each.deleted_at and (each.forgotten_here or not each.author):
                    return WriteResult("forgotten", each)
        kept = _confirmed(project, known, new, statement) if known else new
        outcome: Outcome = "confirmed" if known else "inserted"
        transaction.save(project, [kept])
        old = memories.get(project.id, statement.replaces) if statement.replaces else None
        if old and not old.deleted_at and _may_replace(old, new, statement):
            if statement.origin == "captured" and _last_said(old) > new.created_at:
                # An old session is being backfilled, and what it said has since been replaced.
                return WriteResult(
                    "confirmed" if known else "inserted",
                    kept if known or old.author else _supersede(project, kept, old),
                )
            return WriteResult(outcome, kept, _supersede(project, old, kept))
    return WriteResult(outcome, kept)


def _draft(project: Project, statement: Statement) -> Memory:
    now = datetime.now(UTC)
    kind = "decision" if statement.kind == "rule" and not statement.by_user else statement.kind
    branch = commit = None
    on_a_branch = statement.branch and not statement.everywhere and kind != "rule"
    if on_a_branch and (state := repository.state(project.root, patient=True)):
        branch, commit = state.scope(statement.branch or "")
    draft = Memory(
        id=os.urandom(16).hex(),
        kind=kind,
        scope="global" if statement.everywhere else "project",
        project=None if statement.everywhere else project.id,
        created_at=min(statement.at or now, now),
        updated_at=now,
        branch=branch,
        commit=commit,
        clone=projects.clone_of(project),
        **{name: getattr(statement, name) for name in _CARRIED_OVER},
    )
    draft = cleaned(draft, project.settings)
    return replace(draft, file_hashes=file_refs.hashes(project, draft.files))


_CARRIED_OVER = (
    *("title", "body", "files", "commands", "errors", "tags", "origin", "evidence"),
    *("agent", "session", "pinned", "private", "verified", "source_tokens"),
)


def _last_said(memory: Memory) -> datetime:
    return max([memory.created_at, *(confirmation.at for confirmation in memory.confirmations)])


def _can_confirm(known: Memory, new: Memory, view: View) -> bool:
    """Whether `new` may count as a confirmation of `known`. Not where that would hide it, or share it further."""
    if known.author or (known.project and not new.project) or (new.branch and known.branch not in (None, new.branch)):
        return False
    if (
        new.project
        and not known.project
        and new.origin == "typed"
        and (new.body or new.files or new.commands or new.errors or new.tags or new.pinned)
    ):
        return False
    later = view.successor(known)
    successor = memories.get(view.project.id, later) if later else None
    return later is None or (successor is not None and successor.created_at > new.created_at)


def _confirmed(project: Project, known: Memory, new: Memory, statement: Statement) -> Memory:
    same_occasion = new.session and new.session in (
        known.session,
        *(each.session for each in known.confirmations),
    )
    confirmation = Confirmation(
        at=new.created_at,
        agent=new.agent,
        session=new.session,
        clone=new.clone,
        correction=_correction(known, new, statement),
    )
    confirmations = known.confirmations if same_occasion else (*known.confirmations, confirmation)
    if new.project and not known.project:  # Nothing else of one project may reach the others.
        return known if same_occasion else revised(known, confirmations=confirmations)
    changes: dict[str, Any] = {
        "confirmations": confirmations,
        "pinned": known.pinned or new.pinned,
        "private": known.private or new.private,
    }
    if new.branch is None:
        changes |= {"branch": None, "commit": None}
    if statement.by_user or not is_from_user(known):
        changes |= {
            "body": known.body or new.body,
            "files": tuple(dict.fromkeys(known.files + new.files)) if known.project else known.files,
            **{
                name: tuple(dict.fromkeys(getattr(known, name) + getattr(new, name)))[:MAX_NAMES]
                for name in ("tags", "commands", "errors")
            },
        }
    if new.created_at >= _last_said(known) and known.project:
        changes["file_hashes"] = known.file_hashes | file_refs.hashes(project, changes.get("files", known.files))
    if new.kind == "rule" and known.kind != "rule" and not statement.confirms:
        changes |= {"kind": "rule", "evidence": new.evidence, "origin": new.origin, "body": new.body}
        changes |= {"verified": new.verified, "reviewed_at": None, "imported": False}
    elif statement.origin == "typed":
        changes |= {"origin": "typed", "imported": False}
    return known if all(getattr(known, name) == value for name, value in changes.items()) else revised(known, **changes)


def _correction(rule: Memory, new: Memory, statement: Statement) -> Literal["missed", "ignored"] | None:
    if (
        rule.kind != "rule"
        or not (statement.by_user and new.agent and new.session)
        or new.created_at <= rule.created_at
    ):
        return None
    # The prompt that repeats a rule usually gets it too, a moment before or after it is logged. That is too late.
    before = new.created_at.timestamp() - 2
    items = ledger.session_items(new.agent, new.session)
    return (
        "ignored" if any(item.key == rule.id and not item.dropped and item.at < before for item in items) else "missed"
    )


def _may_replace(old: Memory, new: Memory, statement: Statement) -> bool:
    if old.project is None and new.project is not None:
        return False  # Every other project would lose it.
    return statement.by_user or not is_from_user(old)


def _supersede(project: Project, old: Memory, new: Memory) -> Memory:
    replaced = [
        revised(each, superseded_by=new.id, also_superseded_by=tuple(id for id in each.successors if id != new.id))
        for each in (old, *synced_duplicates(old))
        if each.id != new.id
    ]
    transaction.save(project, replaced)
    return replaced[0]


def synced_duplicates(memory: Memory) -> list[Memory]:
    """The same fact as learned on other machines. One would take this one's place if it alone were set aside."""
    return [
        other
        for other in memories.with_fingerprints(memory.project or memories.GLOBAL, fingerprints.of_title(memory.title))
        if other.origin == "synced" and other.id != memory.id and other.project == memory.project
        if not other.deleted_at and (other.author or not memory.author) and duplicates.is_duplicate(other, memory)
    ]


def without_successors(memory: Memory, leaving: Mapping[str, Memory]) -> Memory:
    """Replaced by whatever replaced those that are leaving, by id, and no longer by them."""
    ids = list(memory.successors)
    for id in ids:
        ids += [later for later in leaving[id].successors if later not in ids] if id in leaving else []
    ids = [id for id in ids if id not in leaving]
    return replace(memory, superseded_by=next(iter(ids), None), also_superseded_by=tuple(ids[1:]))
