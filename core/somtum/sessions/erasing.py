"""Erase stored turns, and keep them from being read from their transcripts again."""

import contextlib
import time
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import msgspec

from somtum import projects, registry
from somtum.config import home
from somtum.hookspecs import Project
from somtum.kit import fence
from somtum.model import Memory, SessionEnd, Turn
from somtum.sessions import archive, catalog, digest, queue, reader, withheld
from somtum.store import database, history, stored_sessions, stored_turns
from somtum.store import withheld as stored
from somtum.text.phrases import Phrases


def exclude(turns: Collection[str]) -> None:
    """For good, in every project and every fork's copy. They are `turn_key`s, as in `Line.turn`."""
    with database.writing():
        stored.exclude(turns)
        stored_turns.drop(turns)
        archive.drop(turns)


def reset(project: Project) -> None:
    with database.writing():
        stored.reset(project.id, time.time())
        stored_turns.erase(project.id)
        history.erase(project.id)


def exclude_disabled() -> None:
    """Record the turns of disabled sessions, so that a fork's copy of them is not stored either."""
    read, agents = stored.excluded_versions(), registry.harnesses()
    for event in queue.disabled():
        if not event.transcript or event.agent not in agents:
            continue
        if read.get(event.transcript) != (version := reader.version(event.agent, Path(event.transcript))):
            try:
                exclude([withheld.turn_key(turn) for turn in reader.turns(event, None)])
                stored.mark_excluded(event.transcript, version)
            except OSError as error:
                home.log_failure(f"in disabled session {event.session}", error)


def exclude_said_while_off(project: Project) -> None:
    """In the sessions that are still open, once after each switch, since a fork of one may end first."""
    ends = [until for _, until in stored.periods(project.id, "off")]
    if not ends or stored.excluded_versions().get(project.id) == str(max(ends)):
        return
    belongs = catalog.membership(project)
    for event in queue.still_open():
        if event.agent in registry.harnesses() and belongs(event.directory):
            with contextlib.suppress(OSError):
                deque(reader.turns(event, project.id), maxlen=0)
    stored.mark_excluded(project.id, str(max(ends)))


def ended_while_off(event: SessionEnd, project: Project) -> None:
    """Reading it records what was said while off. If its times show nothing of the kind, all of it is withheld."""
    if event.agent not in registry.harnesses() or (path := catalog.transcript_of(event)) is None:
        return
    reading = reader.Reading(event.agent, path, project=project.id)
    kept = [withheld.turn_key(record) for record in reading if isinstance(record, Turn)]
    if not reading.dropped:
        stored.exclude(kept)


def concerned(project: Project, memories: Sequence[Memory]) -> list[Project]:
    """The projects that may hold the words of these memories."""
    others = projects.known() if any(memory.scope == "global" for memory in memories) else []
    return [project, *(each for each in others if each.id != project.id)]


def purge(project: Project, memories: Sequence[Memory]) -> None:
    """Each turn that holds a quote or title. Transcripts are searched now, since no text is kept to do it later."""
    phrases = Phrases.of(memories)
    sources = {memory.session for memory in memories}
    found: set[str] = set()
    for each in concerned(project, memories):
        sessions = stored_sessions.listed(each.id)
        for session in sessions:
            lines = digest.joined(msgspec.json.decode(data, type=digest.Line) for data in stored_turns.waiting(session))
            found.update(line.turn for line in lines if phrases.in_text(line.text))
        for kept in history.listed(each.id):
            found.update(piece.turn for piece in archive.unpacked(kept).pieces() if phrases.in_text(piece.text))
        transcripts = {one.path: (one.agent, one.session) for one in catalog.of_project(each)}
        transcripts |= {Path(session.path): (session.agent, session.id) for session in sessions}
        for path, (agent, id) in transcripts.items():
            try:
                found.update(_holding(phrases, agent, path, each if id in sources else None))
            except OSError as error:
                home.log_failure(f"in session {id}", error)
    exclude(found)


def _holding(phrases: Phrases, agent: str, path: Path, source_in: Project | None) -> Iterator[str]:
    if not catalog.modified(agent, path):
        return
    for turn in reader.Reading(agent, path):
        if isinstance(turn, Turn) and phrases.in_text(f"{fence.split(turn.text)[0]}\n{turn.command}"):
            yield withheld.turn_key(turn)
    if source_in:  # A quote is from the digest, which shortens its turns.
        lines = digest.lines(reader.Reading(agent, path), source_in.settings, str(source_in.root))
        yield from (line.turn for line in digest.joined(lines) if phrases.in_text(line.text))
