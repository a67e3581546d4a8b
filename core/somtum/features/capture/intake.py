"""Queue a session's new turns for extraction. The caller holds the worker's lock."""

from msgspec.structs import replace

from somtum import registry
from somtum.hookspecs import Project
from somtum.model import SessionEnd, Transcript
from somtum.sessions import catalog, turns
from somtum.store import stored_sessions, stored_turns
from somtum.store.stored_sessions import Session


def session_ended(event: SessionEnd, project: Project) -> None:
    if event.subagent or not project.settings.extraction.enabled:
        return
    path = catalog.transcript_of(event)
    if path is None:  # Nothing was said, or the agent was told to keep no transcript.
        return
    described = registry.harness(event.agent).describe(path)
    if described and described.subagent:
        return
    turns.exclude_disabled()
    transcript = Transcript(agent=event.agent, session=event.session, path=path, directory=event.directory)
    session = replace(turns.session_for(project, transcript), live=True, ended=not event.compacting)
    take(turns.NewTurns(project, session, event.directory, event.branch))


def take(new: turns.NewTurns) -> Session:
    """Turns that were too few to extract at a compaction become due when their session ends."""
    session = new.store()
    if session.state == "too_small" and session.ended and stored_turns.count_waiting(session):
        return stored_sessions.save(session.made_due())
    return session
