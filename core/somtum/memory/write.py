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
from somtum.memory import (
    branches,
    confirming,
    conflicts,
    duplicates,
    file_refs,
    forgotten,
    subjects,
    transaction,
    trust,
)
from somtum.memory.validation import cleaned
from somtum.memory.visibility import View
from somtum.model import WORDING, Evidence, Kind, Memory, Origin, SomtumError
from somtum.store import memories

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
    held: Literal["not_said"] | None = None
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
    """Unless this was typed, it is a model's claim, and may only mark the two as in conflict."""
    confirms: str | None = None
    """A model's claim that this memory says the same. Both stay, unless they came from one passage."""
    source_tokens: int = 0


class WriteResult(Struct, frozen=True):
    outcome: Outcome
    """`forgotten`: the user had forgotten this, so it was not stored again."""
    memory: Memory
    replaced: Memory | None = None
    similar: tuple[Memory, ...] = ()
    """Older memories that it may replace. The user decides."""


def find(project: Project, prefix: str) -> Memory:
    """The memory with this id, or with the only id that starts so."""
    found = [exact] if (exact := memories.get(project.id, prefix)) else memories.starting_with(project.id, prefix, 2)
    if not found or not prefix:
        raise SomtumError(f'No memory starts with "{prefix[:40]}". Try: somtum search …')
    if found[1:]:
        raise SomtumError(f'Several memories start with "{prefix}". Give more of the id.')
    return found[0]


def revised(memory: Memory, **changes: Any) -> Memory:
    """A later version, even if the clock says otherwise. Wording that is replaced goes to the history."""
    later = replace(memory, updated_at=max(datetime.now(UTC), memory.updated_at + timedelta(milliseconds=1)), **changes)
    if any(getattr(later, name) != getattr(memory, name) for name in WORDING):
        return replace(later, worded_at=datetime.now(UTC), history=(*memory.history, memory.wording))
    return later


def remember(project: Project, statement: Statement) -> WriteResult:
    """Store one statement. Raises `SomtumError` if it is unfit."""
    return prepare(project, statement)()


def prepare(project: Project, statement: Statement) -> Callable[[], WriteResult]:
    """`remember` in two steps, of which only the second belongs in a transaction: hooks cannot wait for git."""
    new, view = _draft(project, statement), View(project)
    if statement.origin != "typed" and forgotten.reworded(project.id, new):
        new = replace(new, held="like_forgotten")
    _find_duplicate(new, statement, view)  # The view keeps git's answers.
    cosines = conflicts.shortlist(view, new)
    _neighbours(new, statement, view, cosines)
    view.is_findable(new)  # It may be the next statement's neighbour.
    return lambda: _store(new, statement, view, cosines)


def _find_duplicate(new: Memory, statement: Statement, view: View) -> Memory | None:
    same = [each for each in duplicates.candidates(view.project.id, new) if duplicates.is_duplicate(each, new)]
    if (named := _live(view.project, statement.confirms)) and conflicts.is_reread(named, new):
        same.append(named)
    # If it took the place of its own replacement, the two would hide each other.
    fit = (each for each in same if statement.replaces not in each.successors)
    return next((each for each in fit if confirming.can_confirm(each, new, view, by_user=statement.by_user)), None)


def _live(project: Project, id: str | None) -> Memory | None:
    memory = memories.get(project.id, id) if id else None
    return None if memory is None or memory.deleted_at else memory


def _store(new: Memory, statement: Statement, view: View, cosines: Mapping[str, float]) -> WriteResult:
    project = view.project
    with transaction.begin():
        if known := _find_duplicate(new, statement, view):
            changes = confirming.changes(project, known, new, by_user=statement.by_user)
            kept = known if replace(known, **changes) == known else revised(known, **changes)
        elif statement.origin != "typed" and (found := forgotten.match(project.id, new)):
            if found[0] == "same":
                return WriteResult("forgotten", found[1])
            kept = replace(new, held="like_forgotten")
        else:
            kept = new
        transaction.save(project, [kept])
        replaced = _replace_named(project, kept, new, statement)
        similar = _mark_similar(find(project, kept.id), new, statement, view, cosines)
        return WriteResult("confirmed" if known else "inserted", find(project, kept.id), replaced, similar)


def _replace_named(project: Project, kept: Memory, new: Memory, statement: Statement) -> Memory | None:
    old = _live(project, statement.replaces)
    if old is None or old.id == kept.id or not can_replace(old, kept):
        return None
    if statement.origin == "typed":
        return supersede(project, old, kept)
    if not conflicts.was_said_after(old, new):
        return supersede(project, old, kept) if conflicts.may_retire(old, kept, by_user=statement.by_user) else None
    if kept.id == new.id and not old.author and conflicts.may_retire(kept, old, by_user=trust.is_from_user(old)):
        supersede(project, kept, old)  # What an old session said has since been replaced.
    return None


def _neighbours(new: Memory, statement: Statement, view: View, cosines: Mapping[str, float]) -> list[Memory]:
    # What this session gave a moment ago is in no shortlist yet.
    siblings = [each.id for each in memories.from_session(new.session)] if new.session else []
    ids = dict.fromkeys([statement.replaces, statement.confirms, *cosines, *siblings])
    return [each for id in ids if (each := _live(view.project, id)) and view.is_findable(each)]


def _mark_similar(
    kept: Memory, new: Memory, statement: Statement, view: View, cosines: Mapping[str, float]
) -> tuple[Memory, ...]:
    """Mark the newer of each similar pair as in conflict with the older. Returns those that `kept` may replace."""
    if view.successor(kept):
        return ()
    stored = [each for each in _neighbours(new, statement, view, cosines) if each.id != kept.id]
    if kept.id == new.id:
        found = conflicts.similar(new, stored, cosines)
    else:  # Only its open conflicts count, since the user may have kept it beside the others.
        found = [each for each in stored if kept.id in each.conflicts_with or each.id in kept.conflicts_with]
    named = [each for each in stored if each.id == statement.replaces and each not in found]
    found += [each for each in named if conflicts.is_related(new.title, each.title, cosines.get(each.id, 0))]
    older = tuple(each for each in found if not conflicts.was_said_after(each, new))
    changed = [conflicts.marked(kept, [each.id for each in older])]
    for each in found:
        other = each
        if each in older:
            other = conflicts.unmarked(each, [kept.id])
        elif each.id not in kept.conflicts_with:
            other = conflicts.marked(each, [kept.id])
        if kept.id == new.id and _is_repeated(each, new):
            other = revised(other, confirmations=confirming.confirmations(each, new, by_user=statement.by_user))
        changed.append(other)
    transaction.save(view.project, [each for each in changed if each not in (kept, *found)])
    return older


def _is_repeated(stored: Memory, new: Memory) -> bool:
    """Both are kept, but it still counts that the user had to say it again."""
    return new.origin == "captured" and not stored.author and subjects.repeats(new.title, stored.title)


def _draft(project: Project, statement: Statement) -> Memory:
    now = datetime.now(UTC)
    kind = "decision" if statement.kind == "rule" and not statement.by_user else statement.kind
    branch = commit = None
    holds_everywhere = statement.everywhere or branches.holds_everywhere(kind, statement.title, statement.files)
    on_a_branch = statement.branch and not holds_everywhere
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
    *("agent", "session", "pinned", "private", "verified", "held", "source_tokens"),
)


def can_replace(old: Memory, new: Memory) -> bool:
    """Not where every other project would lose a global memory."""
    return old.project is not None or new.project is None


def supersede(project: Project, old: Memory, new: Memory) -> Memory:
    """Call it in a transaction."""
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
        for other in duplicates.candidates(memory.project or memories.GLOBAL, memory)
        if other.origin == "synced" and other.project == memory.project
        if (other.author or not memory.author) and duplicates.covers(memory, other)
    ]


def without_successors(memory: Memory, leaving: Mapping[str, Memory]) -> Memory:
    """Replaced by whatever replaced those that are leaving, by id, and no longer by them."""
    ids = list(memory.successors)
    for id in ids:
        ids += [later for later in leaving[id].successors if later not in ids] if id in leaving else []
    ids = [id for id in ids if id not in leaving]
    return replace(memory, superseded_by=next(iter(ids), None), also_superseded_by=tuple(ids[1:]))
