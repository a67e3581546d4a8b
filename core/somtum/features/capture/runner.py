"""Queue sessions for extraction, run those that are due, and retry or hold the rest. It needs the worker's lock."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from somtum import projects, registry
from somtum.config import home
from somtum.features.capture import extraction, jobs, rewound, schedule
from somtum.hookspecs import Project
from somtum.llm import payers, routes, session_routes
from somtum.llm.budget import NotNowError
from somtum.llm.small_contexts import PromptCutError
from somtum.model import BackendError, SessionEnd, Transcript
from somtum.sessions import catalog, queue, turns
from somtum.store import database, notices, stored_sessions, stored_turns
from somtum.store.stored_sessions import Session

MAX_FAILURES = 5
_FIRST_PAUSE = 300
_OUTAGE = 2
"""After so many failures in a row, the backend is at fault, and the other sessions are spared."""


def session_ended(event: SessionEnd, project: Project) -> None:
    if event.subagent or not project.settings.extraction.enabled:
        return
    for other in _open_on_other_routes(event, project):
        _take_reported(replace(other, compacting=True), project)
    _take_reported(event, project)


def _open_on_other_routes(event: SessionEnd, project: Project) -> list[SessionEnd]:
    """This one may be a fork of such a session. Read first, the turns that they share wait for that one's route."""
    if project.settings.extraction.backend != payers.AGENT:
        return []
    own, belongs = session_routes.of(event.agent, event.session), catalog.membership(project)
    return [
        other
        for other in queue.still_open()
        if other.agent == event.agent and not queue.is_disabled(other.agent, other.session)
        if session_routes.of(other.agent, other.session) != own and belongs(other.directory)
    ]


def _take_reported(event: SessionEnd, project: Project) -> None:
    path = catalog.transcript_of(event)
    if path is None:  # Nothing was said, or the agent was told to keep no transcript.
        return
    described = registry.harness(event.agent).describe(path)
    if described and described.subagent:
        return
    session_routes.note_transcript(event.agent, event.session, path)
    transcript = Transcript(agent=event.agent, session=event.session, path=path, directory=event.directory)
    session = replace(turns.session_for(project, transcript), live=True, ended=not event.compacting)
    take(turns.NewTurns(project, session, event.directory, event.branch, unasked=True))


def take(new: turns.NewTurns) -> Session:
    """Turns that were too few to extract at a compaction become due when their session ends."""
    session = new.store()
    if new.met_a_rewind:
        rewound.forget(_project_of(session), session)
    if session.state == "too_small" and session.ended and stored_turns.count_waiting(session):
        return stored_sessions.save(session.made_due())
    return session


def work() -> None:
    """The worker's share. It leaves backfill for later as soon as another session ends."""
    queued = queue.queued()
    for session in Run().sessions():
        if not session.live and queue.queued() != queued:
            return


def _project_of(session: Session) -> Project:
    """Seen from the session's own work tree, while that exists."""
    return projects.seen_from(session.project, Path(session.root)) or projects.at(session.root)


class Run:
    def __init__(self) -> None:
        self._in_a_row: Counter[str] = Counter()
        self._last_failed: dict[str, Session] = {}

    def sessions(self) -> Iterator[Session]:
        """Extract each session that is due, and yield it as it then stands."""
        for session in schedule.due():
            yield self._extracted(session)
        _take_rules()
        _tell()

    def _extracted(self, session: Session) -> Session:
        project = _project_of(session)
        settings = project.settings
        with suppress(OSError):
            if turns.drop_withheld(session):
                rewound.forget(project, session)
        with suppress(NotNowError):
            routes.note_if_elsewhere(settings, session.agent, session.id, Path(session.path))
        backend = routes.backend_for(project, jobs.purpose(session))
        if queue.is_disabled(session.agent, session.id):  # It was resumed with SOMTUM_DISABLE while it waited.
            with database.writing():
                stored_turns.advance(session, stored_turns.count_waiting(session), stored_turns.State.EXTRACTED)
        if not stored_turns.count_waiting(session):
            return stored_sessions.save(replace(session, state="captured", reason="", taken=None))
        if not schedule.capturing(settings):
            key = "extraction.enabled" if settings.enabled else "enabled"
            return _held(session, f"Capture is off here. To go on: somtum config set {key} true")
        if self._in_a_row[backend] >= _OUTAGE:
            failed = self._last_failed[backend]
            return stored_sessions.save(replace(session, reason=failed.reason, retry_at=failed.retry_at, paused=False))
        try:
            while session.state == "waiting":
                with suppress(PromptCutError):  # The next request is smaller.
                    session = jobs.step(project, session, backend)
        except NotNowError as error:
            return _held(session, str(error), error.retry_at)
        except database.Error:
            raise
        except Exception as error:  # noqa: BLE001 - one session must not hold up the rest
            self._in_a_row[backend] += 1
            self._last_failed[backend] = _failed(session, backend, error)
            return self._last_failed[backend]
        if session.state == "captured":
            self._in_a_row[backend] = 0
        return session


def _take_rules() -> None:
    for session in stored_sessions.without_rules_taken():
        project = _project_of(session)
        if schedule.capturing(project.settings) and not queue.is_disabled(session.agent, session.id):
            try:
                jobs.take_rules(project, session)
            except database.Error:
                raise
            except Exception as error:  # noqa: BLE001 - one session must not hold up the rest
                home.log_failure(f"reading {session.agent} session={session.id}", error)


def _tell() -> None:
    """The user hears of each kind of trouble once, and again only if it has cleared in between."""
    stuck = schedule.stuck(stored_sessions.unfinished())
    said = {f"{each.trouble} {each.command}".strip(): each.message for each in stuck}
    notices.replace_all(
        "sessions ", {key: f"{text} (Nothing is lost. See: somtum doctor)" for key, text in said.items()}
    )


def _held(session: Session, reason: str, retry_at: float = 0) -> Session:
    """As it is stored now: a request that did not fit the budget has noted what it needs."""
    now = stored_sessions.get(session.project, session.agent, session.id) or session
    return stored_sessions.save(replace(now, reason=reason, retry_at=retry_at, paused=bool(retry_at)))


def _failed(session: Session, backend: str, error: Exception) -> Session:
    home.log_failure(f"extracting {session.agent} session={session.id}", error)
    reason = str(error) if isinstance(error, BackendError) else f"Unexpected {type(error).__name__}: see hook.log"
    if isinstance(error, extraction.UnreadableError):
        reason = f"{backend}: {reason}" + (f', but "{error.start}"' if error.start else "")
    failures = session.failures + 1
    return stored_sessions.save(
        replace(
            session,
            state="failed" if failures >= MAX_FAILURES else "waiting",
            reason=f"{reason.rstrip('.')}.",
            failures=failures,
            paused=False,
            retry_at=time.time() + _FIRST_PAUSE * 4 ** (min(failures, MAX_FAILURES) - 1),
        )
    )
