"""Find one stored session, read its turns, and find the turn that a memory came from."""

import shlex
from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from somtum import projects
from somtum.features.history.plugin import is_on
from somtum.model import Memory, SomtumError
from somtum.sessions import archive
from somtum.sessions.digest import Role
from somtum.store import history
from somtum.store.history import Session
from somtum.text.phrases import Phrases

T = TypeVar("T")


class Shown(Struct, frozen=True):
    turn: int
    """From 1."""
    at: float
    role: Role
    text: str


def by_id(start: str, candidates: Iterable[tuple[str, T]]) -> T:
    """The one whose id is this, or else starts with it."""
    found = {id: each for id, each in candidates if start and id.startswith(start)}
    if start in found or len(found) == 1:
        return found[min(found, key=len)]
    if found:
        raise SomtumError(f'{len(found):,} sessions start with "{start[:60]}". Give more of the id.')
    raise SomtumError(f'No session starts with "{start[:60]}". To find one: somtum history search QUERY')


def sessions(project: str | None) -> list[Session]:
    """Those that can be read, the latest first. None stands for all projects."""
    stored = [each for each in history.listed(project) if each.length]
    on = {id for id in {each.project for each in stored} if is_on(projects.settings(id))}
    return [each for each in stored if each.project in on]


def turns(session: Session, around: int | None = None, reach: int = 5) -> list[Shown]:
    """All, or those within `reach` of a turn."""
    shown = [Shown(n, line.at, line.role, line.text) for n, line in enumerate(archive.content(session).lines, 1)]
    if around is None:
        return shown
    if not 1 <= around <= len(shown):
        raise SomtumError(f"That session has turns 1 to {len(shown):,}. Choose one of those.")
    return shown[max(around - 1 - reach, 0) : around + reach]


def title(agent: str, id: str) -> str:
    """Empty unless history holds the session."""
    session = history.get(agent, id)
    return session.title if session and is_on(projects.settings(session.project)) else ""


def heading(session: Session, at: float | None = None) -> str:
    when = f"{datetime.fromtimestamp(at or session.at):%Y-%m-%d %H:%M}"
    return "  ".join(filter(None, (when, session.agent, session.branch, session.id)))


def command_to_read(session: Session, turn: int) -> str:
    return f"somtum history show {shlex.quote(session.id)} --around {turn}"


def source_of(memory: Memory) -> tuple[Session, int] | None:
    """The stored session and the turn that holds the memory's quote, or else the turn nearest in time."""
    session = history.get(memory.agent or "", memory.session or "")
    if not session or not is_on(projects.settings(session.project)) or not (shown := turns(session)):
        return None
    quote = Phrases([memory.evidence.quote] if memory.evidence else [])
    holding = [each for each in shown if quote.in_text(each.text)]
    return session, min(holding or shown, key=lambda each: abs(each.at - memory.created_at.timestamp())).turn
