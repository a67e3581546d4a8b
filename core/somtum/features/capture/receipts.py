"""Session status, what Somtum added and captured in one session, and the outcome of a run, as plain values."""

import time
from collections import defaultdict
from collections.abc import Container
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from somtum import projects, registry
from somtum.features.capture import reasons, schedule
from somtum.hookspecs import Project
from somtum.model import Memory, SessionEnd, SomtumError, Turn
from somtum.sessions import catalog, queue, reader, withheld
from somtum.store import calls, ledger, memories, rejections, stored_sessions
from somtum.store.stored_sessions import Session

State = Literal["captured", "too_small", "waiting", "failed", "disabled", "not_backfilled"]
_DISABLED = "It ran with SOMTUM_DISABLE."


class UnknownSessionError(SomtumError):
    pass


class Summary(Struct, frozen=True, kw_only=True):
    id: str
    agent: str
    path: str | None
    state: State
    reason: str
    """Why it is not simply captured. Empty if it is."""
    next_step: str = ""
    """A command that would get memories from it, if there is one."""
    memories: int
    at: float
    """When it was last active."""
    backend: str | None = None
    """Through whom it was last extracted."""

    @property
    def label(self) -> State:
        """The state as people are shown it: a short session that gave memories counts as captured."""
        return "captured" if self.state == "too_small" and self.memories else self.state


class Added(Struct, frozen=True, kw_only=True):
    section: str
    key: str
    """A memory's id, or whatever else names the text."""
    title: str
    dropped: bool
    """It was offered, and did not fit."""


class Occasion(Struct, frozen=True, kw_only=True):
    """A prompt, or another event, at which something was offered. The prompt's text is never kept."""

    at: float
    tokens: int
    estimated: bool
    items: list[Added]


class Rejected(Struct, frozen=True, kw_only=True):
    """A fact that was proposed and not stored. It has no text if that was forgotten, or after a purge."""

    cause: rejections.Cause
    reason: str
    title: str
    quote: str


class Receipt(Struct, frozen=True, kw_only=True):
    session: Summary
    added: list[Occasion]
    captured: list[Memory]
    confirmed: list[Memory]
    """Stored before, and said again here."""
    rejected: list[Rejected]
    calls: list[calls.Spent]
    """Somtum's own model calls for this session."""


def summary(session: Session, count: int) -> Summary:
    reason = reasons.Reason(reasons.SMALL_WITH_MEMORIES if session.state == "too_small" and count else session.reason)
    if session.state in ("waiting", "failed"):
        reason = reasons.unfinished(reason.text, projects.settings(session.project), failed=session.state == "failed")
    return Summary(
        id=session.id,
        agent=session.agent,
        path=session.path,
        state=session.state,
        reason=reason.text,
        next_step=reason.next_step,
        memories=count,
        at=session.at,
        backend=session.backend,
    )


def sessions(project: Project, starting: str = "", skip: Container[tuple[str, str]] = ()) -> list[Summary]:
    """The latest first: those that capture has read, those that hooks have seen, and those that agents still keep.

    Of the last, those whose agent and id are in `skip` are left out, which saves a look at their files.
    """
    counts, settings = memories.counts_by_session(), project.settings
    found = {
        (each.agent, each.id): summary(each, counts.get(each.id, 0)) for each in stored_sessions.listed(project.id)
    }

    def note(agent: str, id: str, path: str | None, state: State, reason: reasons.Reason) -> None:
        before = found.get((agent, id))
        found[agent, id] = Summary(
            id=id,
            agent=agent,
            path=path,
            state=state,
            reason=reason.text,
            next_step=reason.next_step,
            memories=counts.get(id, 0),
            at=catalog.modified(agent, path) or (before.at if before else 0),
            backend=before.backend if before else None,
        )

    read = set(found)
    for each in catalog.of_project(project):
        if (key := (each.agent, each.session)) not in found and key not in skip and each.session.startswith(starting):
            note(each.agent, each.session, str(each.path), "not_backfilled", reasons.unread(str(each.path), settings))
    belongs = catalog.membership(project)
    capturing = schedule.capturing(settings)
    seen: list[tuple[list[SessionEnd], State, reasons.Reason]] = [
        (queue.still_open() if capturing else [], "waiting", reasons.Reason("It has not ended.")),
        ([event for _, event in queue.queued()], "waiting", reasons.unfinished("", settings, failed=False)),
        (queue.disabled(), "disabled", reasons.Reason(_DISABLED)),
    ]
    for events, state, reason in seen:
        for event in events:
            if (state == "disabled" or (event.agent, event.session) not in read) and belongs(event.directory):
                note(event.agent, event.session, event.transcript, state, reason)
    return sorted((each for each in found.values() if each.id.startswith(starting)), key=lambda each: -each.at)


def receipt(project: Project, session_id: str) -> Receipt:
    """For the session with this id, or the only one that starts so. Raises `SomtumError`."""
    alike = sessions(project, session_id) if session_id else []
    alike = [each for each in alike if each.id == session_id][:1] or alike
    alike = alike or _without_a_folder(project, session_id) or _seen_by_hooks_alone(session_id)
    if not alike:
        raise UnknownSessionError(f'No session of this project starts with "{session_id[:40]}". Try: somtum sessions')
    if alike[1:]:
        raise SomtumError(f'Several sessions start with "{session_id}". Give more of the id.')
    session = alike[0]
    said_again = (each for each in memories.confirmed(project.id) if each.session != session.id)
    captured = [each for each in memories.from_session(session.id) if each.project in (project.id, None)]
    confirmed = [each for each in said_again if any(time.session == session.id for time in each.confirmations)]
    rejected = rejections.listed(project.id, session.agent, session.id)
    return Receipt(
        session=session if captured or confirmed else _with_no_memories(project, session, rejected),
        added=_added(project, session),
        captured=captured,
        confirmed=confirmed,
        rejected=[Rejected(reason=reasons.REJECTED[each.cause], **asdict(each)) for each in rejected],
        calls=calls.listed(project=project.id, session=session.id),
    )


def unlisted(project: Project, agent: str, id: str, path: str | None) -> Receipt:
    """For a session of which only the requests are known. `path` is None if its transcript is gone."""
    session = Summary(id=id, agent=agent, path=path, state="not_backfilled", reason="", memories=0, at=0)
    session = _explained(session, reasons.unlisted(path, project.settings))
    return Receipt(session=session, added=[], captured=[], confirmed=[], rejected=[], calls=[])


def _explained(session: Summary, reason: reasons.Reason) -> Summary:
    return replace(session, reason=reason.text, next_step=reason.next_step)


def _with_no_memories(project: Project, session: Summary, rejected: list[rejections.Rejection]) -> Summary:
    path = session.path if catalog.modified(session.agent, session.path) else None
    unread = session.state in ("not_backfilled", "too_small") and session.backend is None
    if unread and path and (reason := _withheld(project, session.agent, path)):
        return _explained(session, reason)
    if session.state not in ("captured", "too_small") or session.backend is None:
        return session
    if session.state == "too_small" and not rejected:
        return _explained(session, reasons.too_small(session.reason))
    return _explained(
        session, reasons.nothing_captured(session.agent, session.backend, path, rejected, project.settings)
    )


def _withheld(project: Project, agent: str, path: str) -> reasons.Reason | None:
    """Why a plain backfill would read none of its prompts, if that is so."""

    def has_prompt(project_id: str | None, *, before_reset: bool = False) -> bool:
        records = reader.Reading(agent, Path(path), project=project_id, before_reset=before_reset)
        return any(isinstance(each, Turn) and each.kind == "prompt" for each in records)

    rules = withheld.Filter(project.id, before_reset=False, unasked=False)
    if not rules.has_rules or has_prompt(project.id) or not has_prompt(None):
        return None
    if has_prompt(project.id, before_reset=True):
        return reasons.before_reset(path, project.settings)
    return reasons.WITHHELD


def _without_a_folder(project: Project, prefix: str) -> list[Summary]:
    """Sessions that no project lists, as those of a work tree that was removed."""
    found = []
    for each in catalog.everywhere() if prefix else ():
        if each.session.startswith(prefix) and each.directory and not Path(each.directory).is_dir():
            path, at = str(each.path), catalog.modified(each.agent, each.path)
            unread = Summary(
                id=each.session, agent=each.agent, path=path, state="not_backfilled", reason="", memories=0, at=at
            )
            if queue.is_disabled(each.agent, each.session):
                found.append(replace(unread, state="disabled", reason=_DISABLED))
            else:
                found.append(_explained(unread, reasons.folder_gone(path, each.directory, project.settings)))
    return found


def _seen_by_hooks_alone(id: str) -> list[Summary]:
    """An agent that keeps no transcript may still have been given memories."""
    reason = "It left no transcript."
    agents = [agent for agent in registry.harnesses() if ledger.session_items(agent, id)]
    return [
        Summary(id=id, agent=agent, path=None, state="too_small", reason=reason, memories=0, at=0) for agent in agents
    ]


def _added(project: Project, session: Summary) -> list[Occasion]:
    items: dict[float, list[Added]] = defaultdict(list)
    for item in ledger.session_items(session.agent, session.id):
        if item.reason == ledger.COPIED:
            continue
        memory = None if item.label else memories.get(project.id, item.key)
        title = item.label or (memory and memory.title) or "(erased)"
        items[item.at].append(Added(section=item.section, key=item.key, title=title, dropped=bool(item.dropped)))
    entries: dict[float, list[ledger.Entry]] = defaultdict(list)
    for entry in ledger.session_entries(session.agent, session.id):
        if entry.kind == "added":
            entries[entry.at].append(entry)
    return [
        Occasion(
            at=at,
            tokens=sum(entry.tokens for entry in entries[at]),
            estimated=any(entry.estimated for entry in entries[at]),
            items=items[at],
        )
        for at in sorted(items.keys() | entries.keys())
    ]


class Outcome(Struct, frozen=True, kw_only=True):
    sessions: int
    memories: int
    tokens: int
    unfinished: list[Summary]
    """Those that still wait or have failed, in all projects."""


class Tally:
    def __init__(self) -> None:
        self._start = time.time()
        self._counts = memories.counts_by_session()

    def since(self) -> Outcome:
        counts = memories.counts_by_session()
        read = {session.id for session in stored_sessions.extracted_since(self._start)}
        return Outcome(
            sessions=len(read),
            memories=sum(max(counts.get(id, 0) - self._counts.get(id, 0), 0) for id in read),
            tokens=sum(call.total for call in calls.listed(since=self._start) if call.purpose == "extraction"),
            unfinished=[summary(each, counts.get(each.id, 0)) for each in stored_sessions.unfinished()],
        )
