"""What it does to a memory when the same thing is said again."""

from typing import Any, Literal

from somtum.hookspecs import Project
from somtum.memory import conflicts, duplicates, file_refs, trust
from somtum.memory.validation import MAX_NAMES
from somtum.memory.visibility import View
from somtum.model import Confirmation, Memory
from somtum.store import ledger, memories


def can_confirm(known: Memory, new: Memory, view: View, *, by_user: bool) -> bool:
    """Whether `new` may merge into `known`. Not where that would lose or hide any of it, or share it further."""
    if known.author or (known.project and not new.project) or (new.branch and known.branch not in (None, new.branch)):
        return False
    if known.held == "unknown_origin" and new.origin != "typed":
        return False
    adds_a_body = bool(new.body) and not known.body
    if new.project and not known.project:
        details = new.files or new.commands or new.errors or new.tags or new.pinned
        if adds_a_body or (details and new.origin == "typed"):
            return False
    if adds_a_body and (not _may_add_to(known, by_user) or (new.private and not _is_private(known, new))):
        return False
    if adds_a_body and known.kind == "rule" and not trust.is_users_wording(new):
        return False  # A model's words would become part of a rule.
    if _becomes_a_rule(known, new) and known.body and not new.body and not trust.is_from_user(known):
        return False  # So would these.
    later = view.successor(known)
    successor = memories.get(view.project.id, later) if later else None
    return later is None or (successor is not None and conflicts.was_said_after(successor, new))


def _may_add_to(known: Memory, by_user: bool) -> bool:
    return by_user or not (trust.is_from_user(known) or known.reviewed_at)


def _is_private(known: Memory, new: Memory) -> bool:
    """A guess that a fact is personal does not take it back from the team."""
    return known.private or (new.private and new.origin == "typed")


def _becomes_a_rule(known: Memory, new: Memory) -> bool:
    return new.kind == "rule" and known.kind != "rule" and duplicates.is_duplicate(known, new)


def changes(project: Project, known: Memory, new: Memory, *, by_user: bool) -> dict[str, Any]:
    """The fields of `known`, once `new` has merged into it."""
    changed: dict[str, Any] = {"confirmations": confirmations(known, new, by_user=by_user)}
    if new.project and not known.project:  # Nothing else of one project may reach the others.
        return changed
    changed |= {"pinned": known.pinned or new.pinned, "private": _is_private(known, new)}
    if new.branch is None:
        changed |= {"branch": None, "commit": None}
    if _may_add_to(known, by_user):
        changed["body"] = known.body or new.body
        for name in ("tags", "commands", "errors", *(["files"] if known.project else [])):
            changed[name] = tuple(dict.fromkeys(getattr(known, name) + getattr(new, name)))[:MAX_NAMES]
    if known.project and not conflicts.was_said_after(known, new):
        changed["file_hashes"] = known.file_hashes | file_refs.hashes(project, changed.get("files", known.files))
    if _becomes_a_rule(known, new):
        changed |= {"kind": "rule", "evidence": new.evidence, "verified": new.verified, "reviewed_at": None}
        if not trust.is_from_user(known):
            changed["origin"] = new.origin
    elif new.verified and duplicates.covers(new, known):
        changed["verified"] = True
    if known.held == "not_said" and new.verified:
        changed["held"] = None
    if new.origin == "typed":
        changed |= {"origin": "typed", "imported": False, "held": None}
    return changed


def confirmations(known: Memory, new: Memory, *, by_user: bool) -> tuple[Confirmation, ...]:
    """With one for `new`, unless its session has said this before."""
    if new.session and new.session in (known.session, *(each.session for each in known.confirmations)):
        return known.confirmations
    correction = _correction(known, new) if by_user else None
    said = Confirmation(at=new.created_at, agent=new.agent, session=new.session, clone=new.clone, correction=correction)
    return (*known.confirmations, said)


def _correction(rule: Memory, new: Memory) -> Literal["missed", "ignored"] | None:
    if rule.kind != "rule" or not (new.agent and new.session) or new.created_at <= conflicts.past(rule.created_at):
        return None
    # The prompt that repeats a rule usually gets it too, a moment before or after it is logged. That is too late.
    before = new.created_at.timestamp() - 2
    items = ledger.session_items(new.agent, new.session)
    return (
        "ignored" if any(item.key == rule.id and not item.dropped and item.at < before for item in items) else "missed"
    )
