"""Store a session's new turns, redacted, so that they outlive its transcript. The caller holds the worker's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from somtum import projects, registry
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.model import Transcript
from somtum.sessions import catalog, digest, reader
from somtum.sessions.digest import Line
from somtum.store import database, stored_sessions, stored_turns
from somtum.store.stored_sessions import Session
from somtum.store.stored_turns import State
from somtum.text.redaction import redact

_CHUNK = 500
_decode = msgspec.json.Decoder(Line).decode


def session_for(project: Project, transcript: Transcript) -> Session:
    """The stored session, or else a new one."""
    agent, id, path = transcript.agent, transcript.session, str(transcript.path)
    new = Session(project=project.id, agent=agent, id=id, path=path, root=str(project.root))
    return replace(stored_sessions.get(project.id, agent, id) or new, path=path, root=new.root)


def waiting(session: Session) -> Iterator[Line]:
    """The lines that wait for extraction. A pattern that the user has added since they were stored applies too."""
    settings = projects.settings(session.project)
    for line in map(_decode, stored_turns.waiting(session)):
        yield replace(line, text=redact(line.text, settings)) if settings.privacy.redact_patterns else line


def _keys(session: Session) -> Callable[[], Iterator[str]]:
    return lambda: (line.turn for line in map(_decode, stored_turns.waiting(session)))


def drop_withheld(session: Session) -> bool:
    """A session may go on while its lines wait, and the user may take some of them back. Returns whether they did."""
    path = Path(session.path)
    if session.agent in registry.harnesses() and reader.version(session.agent, path) not in ("", session.version):
        reading = reader.Reading(session.agent, path, session.bookmark, project=session.project, stored=_keys(session))
        deque(reading, maxlen=0)
        stored_turns.drop(reading.dropped, session)
        return reading.met_a_rewind
    return False


class NewTurns:
    """The digest's lines that a project has not met in any session. With `again`, all that do not wait already,
    also from before a reset. With `unasked`, none from while extraction was off.

    Iterating stores nothing. `branch` is for turns that name none.
    """

    def __init__(
        self,
        project: Project,
        session: Session,
        directory: str | None,
        branch: str | None = None,
        again: bool = False,
        unasked: bool = False,
    ) -> None:
        self._project, self._session, self._branch, self._again = project, session, branch, again
        found = checkout.find(directory) if directory and Path(directory).is_dir() else None
        self._root = str(found.root) if found else directory or session.root
        self._version = reader.version(session.agent, Path(session.path))
        self._changed = again or self._version != session.version
        start = None if again else session.bookmark
        self._reading = reader.Reading(
            session.agent,
            Path(session.path),
            start,
            project=project.id,
            before_reset=again,
            unasked=unasked,
            stored=_keys(session),
        )

    def __iter__(self) -> Iterator[Line]:
        lines = digest.lines(self._reading if self._changed else (), self._project.settings, self._root, self._branch)
        skimmed: list[Line] = []
        for chunk in _chunks(lines):
            states = stored_turns.states(self._project.id, [line.key for line in chunk])
            for line in {line.key: line for line in chunk}.values():
                state = states.get(line.key)
                if state is None or (self._again and state != State.WAITING):
                    yield from skimmed
                    skimmed.clear()
                    yield line
                elif state == State.SKIMMED:
                    skimmed.append(line)

    @property
    def met_a_rewind(self) -> bool:
        """Known once the lines have been read."""
        return self._reading.met_a_rewind

    def store(self) -> Session:
        """In short transactions. After a kill, the next try finds the lines that are left."""
        session = self._session
        for chunk in _chunks(self):
            with database.writing():
                session = stored_sessions.save(replace(session.made_due(), at=max(session.at, chunk[-1].at)))
                stored_turns.add(session, {line.key: msgspec.json.encode(line).decode() for line in chunk})
        if self._reading.dropped:
            stored_turns.drop(self._reading.dropped, session)
        bookmark = self._reading.bookmark if self._changed else session.bookmark
        at = session.at or catalog.modified(session.agent, session.path)
        return stored_sessions.save(replace(session, version=self._version, bookmark=bookmark, at=at))


def _chunks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    rest = iter(lines)
    return iter(lambda: list(islice(rest, _CHUNK)), [])
