"""Turning a transcript's new turns into waiting work, which outlives it. The caller holds the worker's lock."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from somtum import config, registry
from somtum.config import home
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.model import SessionEnd, Transcript, Turn
from somtum.sessions import catalog, digest, queue
from somtum.sessions.digest import Line
from somtum.store import database, stored_sessions, stored_turns
from somtum.store.stored_sessions import Session
from somtum.text.redaction import redact

_CHUNK = 500
_decode = msgspec.json.Decoder(Line).decode


def waiting(session: Session) -> Iterator[Line]:
    """A pattern that the user has added since they were stored applies to them too."""
    settings = config.load(session.project)
    for line in map(_decode, stored_turns.waiting(session)):
        yield replace(line, text=redact(line.text, settings)) if settings.privacy.redact_patterns else line


def session_ended(event: SessionEnd, project: Project) -> None:
    if event.subagent or not project.settings.extraction.enabled:
        return
    path = catalog.transcript_of(event)
    if path is None:  # Nothing was said, or the agent was told to keep no transcript.
        return
    described = registry.harness(event.agent).describe(path)
    if described and described.subagent:
        return
    bar_disabled()
    transcript = Transcript(agent=event.agent, session=event.session, path=path, directory=event.directory)
    session = replace(session_for(project, transcript), live=True, ended=not event.compacting)
    take(project, session, transcript, branch=event.branch)


def session_for(project: Project, transcript: Transcript) -> Session:
    """As it is stored, or else a new one."""
    agent, id, path = transcript.agent, transcript.session, str(transcript.path)
    new = Session(project=project.id, agent=agent, id=id, path=path, root=str(project.root))
    return replace(stored_sessions.get(project.id, agent, id) or new, path=path, root=new.root)


def take(
    project: Project, session: Session, transcript: Transcript, *, branch: str | None = None, again: bool = False
) -> Session:
    """Store the new lines in short transactions. After a kill, the next try finds those that are left."""
    stamp = _stamp(transcript.agent, transcript.path)
    for chunk in _chunks(new_lines(project, session, transcript, branch=branch, again=again)):
        with database.writing():
            session = stored_sessions.save(replace(_due(session), at=max(session.at, chunk[-1].at)))
            stored_turns.add(session, ((line.key, msgspec.json.encode(line).decode()) for line in chunk))
    if session.state == "too_small" and session.ended and stored_turns.count_waiting(session):
        session = _due(session)
    return stored_sessions.save(replace(session, stamp=stamp, at=session.at or transcript.path.stat().st_mtime))


def _due(session: Session) -> Session:
    """One that is backing off goes on doing so. One that was given up on gets another try."""
    return session if session.state == "waiting" else replace(session, state="waiting", reason="", retry_at=0, needs=0)


def new_lines(
    project: Project, session: Session, transcript: Transcript, *, branch: str | None = None, again: bool = False
) -> Iterator[Line]:
    """The digest's lines that this project has not met in any session. With `again`, all that do not wait already."""
    if not again and session.stamp == _stamp(transcript.agent, transcript.path):
        return
    found = (
        checkout.find(transcript.directory) if transcript.directory and Path(transcript.directory).is_dir() else None
    )
    root = str(found.root) if found else transcript.directory or session.root
    records = registry.harness(transcript.agent).read(transcript.path)
    skimmed: list[Line] = []
    for chunk in _chunks(digest.lines(records, project.settings, root, branch)):
        states = stored_turns.states(project.id, [line.key for line in chunk])
        barred = stored_turns.barred([line.turn for line in chunk])
        for line in {line.key: line for line in chunk if line.turn not in barred}.values():
            state = states.get(line.key)
            if state is None or (again and state != "waiting"):
                yield from skimmed
                skimmed.clear()
                yield line
            elif state == "skimmed":
                skimmed.append(line)


def bar_disabled() -> None:
    """Note the turns of disabled sessions, by hash alone, so that a fork's copy of them is not extracted either."""
    read = stored_turns.barred_files()
    agents = registry.harnesses()
    for event in queue.disabled():
        if not event.transcript or event.agent not in agents:
            continue
        if read.get(event.transcript) != (stamp := _stamp(event.agent, Path(event.transcript))):
            path = catalog.transcript_of(event)
            try:
                records = agents[event.agent].read(path) if path else ()
                keys = [digest.turn_key(turn) for turn in records if isinstance(turn, Turn)]
            except OSError as error:
                home.log_failure(f"in disabled session {event.session}", error)
            else:
                stored_turns.bar(event.transcript, stamp, keys)


def _stamp(agent: str, path: Path) -> str:
    return str([files.stamp(file) for file in (path, *registry.harness(agent).companions(path))])


def _chunks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    rest = iter(lines)
    return iter(lambda: list(islice(rest, _CHUNK)), [])
