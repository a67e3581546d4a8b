"""Keep sessions' redacted turns for history, compressed and indexed. It is apart from what waits for extraction.

No lock is held while a transcript is read. A session is saved in one transaction, and only if nothing was erased since.
"""

import time
from array import array
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec
import zstandard
from msgspec import Struct
from msgspec.structs import replace

from somtum import projects, registry
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.kit import fence
from somtum.kit.jsonl import identity
from somtum.llm import session_routes
from somtum.model import Record, Transcript, Turn
from somtum.sessions import digest, queue, reader, titles
from somtum.sessions.digest import Line
from somtum.sessions.withheld import cursor_key, turn_key
from somtum.settings import Route, Settings
from somtum.store import database, history, withheld
from somtum.store.history import Session
from somtum.text.redaction import redact

_PRIVATE_ROUTES = ("gateway", "cloud", "local")
_TRIES = 3


class Todo(Struct, frozen=True, array_like=True):
    id: str
    turn: str
    """The turn that gave it its text."""
    text: str
    at: float


class Content(Struct, frozen=True):
    lines: list[Line] = []
    """With the parts of each long text joined."""
    todos: list[Todo] = []
    """Those that are open."""

    def pieces(self) -> list[Line | Todo]:
        return [*self.lines, *self.todos]

    def without(self, turns: Collection[str]) -> "Content":
        lines = [line for line in self.lines if line.turn not in turns]
        return Content(lines, [todo for todo in self.todos if todo.turn not in turns])


_decode = msgspec.msgpack.Decoder(Content).decode


def earliest(project: str) -> float:
    """Turns before this time are too old, or were erased all at once."""
    erased = [until for _, until in withheld.periods(project, "history")]
    return max([time.time() - projects.settings(project).history.max_age_days * 86_400, *erased])


def filters(settings: Settings) -> str:
    return identity(settings.privacy.redact_patterns, settings.history.max_age_days)


def session_key(agent: str, id: str) -> str:
    """Excluded like a turn's key, it stands for the whole session and all that is said in it later."""
    return identity("session", agent, id)


def is_barred(agent: str, id: str) -> bool:
    return queue.is_disabled(agent, id) or withheld.is_excluded(session_key(agent, id))


def unpacked(session: Session) -> Content:
    packed = history.part(session.number, "content")
    return _decode(zstandard.decompress(packed)) if packed else Content()


def content(session: Session) -> Content:
    """What is stored, as the settings now allow it."""
    stored, settings = unpacked(session), projects.settings(session.project)
    if session.filters != filters(settings):
        lines = [replace(line, text=redact(line.text, settings)) for line in stored.lines]
        stored = Content(lines, [replace(todo, text=redact(todo.text, settings)) for todo in stored.todos])
    return _since(stored, earliest(session.project))


def _since(whole: Content, start: float) -> Content:
    lines = [line for line in whole.lines if line.at >= start]
    return Content(lines, whole.todos if lines else [])


def session_for(project: Project, transcript: Transcript) -> Session:
    """The stored session, or else a new one."""
    agent, id, directory = transcript.agent, transcript.session, transcript.directory or str(project.root)
    root = str(found.root) if Path(directory).is_dir() and (found := checkout.find(directory)) else directory
    return history.get(agent, id) or Session(0, project.id, agent, id, str(transcript.path), directory, root)


def read(project: Project, transcript: Transcript, branch: str | None = None) -> tuple[Session, Content]:
    """A session as it stands: what is stored, and what its transcript has gained since. No text is stored."""
    agent, path = transcript.agent, transcript.path
    session = session_for(project, transcript)
    before, settings = content(session), projects.settings(session.project)
    if not (version := reader.version(agent, path) if agent in registry.harnesses() else ""):
        return _described(session, before), before
    bookmark = session.bookmark if session.filters == filters(settings) else None
    reading = reader.Reading(
        agent, path, bookmark, project=session.project, stored=lambda: (line.turn for line in before.lines)
    )
    todos = _Todos(agent, before.todos, settings)
    new = digest.joined(digest.lines(todos.watch(reading), settings, session.root, branch or session.branch))
    lines = {(line.turn, line.role): line for line in (*before.lines, *new)}
    after = _since(Content(list(lines.values()), todos.open).without(reading.dropped), earliest(session.project))
    session = replace(session, path=str(path), version=version, bookmark=reading.bookmark)
    return _described(with_routes(session, path), after), after


def with_routes(session: Session, transcript: Path | None) -> Session:
    """With those that the hooks have seen since it was stored, and those that its transcript shows."""
    known = session_routes.of(session.agent, session.id, transcript)
    private = [each for each in known if each.kind in _PRIVATE_ROUTES]
    private += [each for each in routes(session) if each not in private]
    return replace(session, routes=msgspec.json.encode(private).decode())


def routes(session: Session) -> list[Route]:
    return msgspec.json.decode(session.routes, type=list[Route])


class _Todos:
    """Follows the agent's to-do list through the records, which the digest leaves out."""

    def __init__(self, agent: str, before: list[Todo], settings: Settings) -> None:
        self._harness, self.open, self._settings = registry.harness(agent), before, settings

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Turn) and record.action == "plan" and not record.subagent and not record.failed:
                self._take(record)
            yield record

    def _take(self, turn: Turn) -> None:
        known = {(todo.id, todo.text): todo for todo in self.open}
        self.open = [
            known.get((id, text)) or Todo(id, turn_key(turn), fence.defuse(redact(text, self._settings)), turn.at)
            for id, text in self._harness.todos(turn, {todo.id: todo.text for todo in self.open}).items()
        ]


def _described(session: Session, whole: Content) -> Session:
    times = [line.at for line in whole.lines] or [0]
    branch = next((line.branch for line in reversed(whole.lines) if line.branch), None)
    title, length = titles.title(whole.lines), len(whole.lines)
    return replace(session, started_at=min(times), at=max(times), branch=branch, title=title, length=length)


def store(project: Project, transcript: Transcript, branch: str | None = None) -> None:
    """Bring one session up to date. If others keep changing it meanwhile, it is left to them."""
    for _ in range(_TRIES):
        before = history.erasures(), history.get(transcript.agent, transcript.session)
        if is_barred(transcript.agent, transcript.session):
            return
        session, whole = read(project, transcript, branch)
        parts = _packed(whole)
        with database.writing():
            if before == (history.erasures(), history.get(session.agent, session.id)):
                if (settings := project.settings).enabled and settings.history.enabled:
                    history.save(replace(session, filters=filters(projects.settings(session.project))), **parts)
                return


def _packed(whole: Content) -> dict[str, bytes]:
    from somtum.search import sessions

    keys = array("Q", sorted({cursor_key(each.turn) for each in whole.pieces()}))
    packed = zstandard.compress(msgspec.msgpack.encode(whole))
    entry = sessions.entry([line.text for line in whole.lines])
    return {**entry._asdict(), "keys": keys.tobytes(), "content": packed}


def rewrite(session: Session, without: Collection[str] = ()) -> None:
    """Erase these turns from a stored session, and whatever the settings no longer allow."""
    with database.writing():
        if now := history.get(session.agent, session.id):
            whole, current = content(now).without(without), filters(projects.settings(now.project))
            now = now if now.filters == current else replace(now, filters=current, version="", bookmark=None)
            history.save(_described(now, whole), **_packed(whole))


def drop(turns: Collection[str]) -> None:
    """Erase these turns from every session that holds them."""
    if not (keys := set(map(cursor_key, turns))):
        return
    with database.writing():
        for number in [number for number, held in history.parts("keys") if not keys.isdisjoint(array("Q", held))]:
            rewrite(history.numbered(number), set(turns))
