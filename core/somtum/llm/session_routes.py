"""The routes on which each session ran. They are kept in a file for each session, since an end hook has no database."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from somtum import registry
from somtum.config import home
from somtum.hookspecs import Harness
from somtum.kit import files, jsonl
from somtum.model import Event, SessionStart, SomtumError
from somtum.settings import Route

NOT_RECORDED = Route(unknown="it was not recorded")
_ACTIVE_SECONDS = 600


class Seen(Struct, frozen=True, omit_defaults=True):
    """From this time on, the session was on this route."""

    at: float
    route: Route
    source: Literal["hook", "transcript", "backfill"]
    """With `backfill`, nobody knows: the user agreed to this route for it."""
    directory: str = ""
    transcript: str = ""


_SEEN = msgspec.json.Decoder(Seen)


def _file(agent: str, session: str) -> Path:
    return home.path("sessions", "routes", f"{jsonl.identity(agent)[:6]}-{jsonl.identity(session)}.jsonl")


def _read(file: Path) -> list[Seen]:
    try:
        with file.open("rb") as stream:
            return list(jsonl.records(stream, _SEEN))
    except FileNotFoundError:
        return []


def _append(agent: str, session: str, seen: Iterable[Seen]) -> None:
    if lines := b"".join(b"\n" + msgspec.json.encode(each) for each in seen):  # A torn line spoils no later one.
        home.folder("sessions", "routes")
        with _file(agent, session).open("ab") as stream:
            stream.write(lines)


def current(harness: Harness, event: Event) -> Route:
    """The route of the agent that started this process."""
    try:
        return harness.route(os.environ, event)
    except Exception as error:  # noqa: BLE001 - a plugin
        home.log_failure(f"finding the route of {harness.name}", error)
        return Route(unknown=f"{harness.title}'s settings could not be read")


def note(harness: Harness, event: Event) -> None:
    """In a hook, when a session starts or ends."""
    seen = Seen(time.time(), current(harness, event), "hook", event.directory, event.transcript or "")
    try:
        _append(event.agent, event.session, [seen])
        if isinstance(event, SessionStart) and (program := getattr(harness, "program", None)):
            _note_program(harness.name, program)
    except OSError as error:
        home.log_failure("noting a route", error)


def _note_program(agent: str, name: str) -> None:
    """A desktop app or an editor runs a copy of its own, which is on no PATH."""
    import shutil

    from somtum.kit import programs

    if not shutil.which(name) and (command := programs.started_by(name)) and Path(command[0]).stem == name:
        files.write_atomically(home.folder("programs") / agent, command[0])


def _in_transcript(agent: str, path: Path, known: list[Seen]) -> list[Seen]:
    hook = next((each.route for each in reversed(known) if each.source == "hook"), Route())
    found: list[Seen] = []
    try:
        for at, route in registry.harness(agent).recorded_routes(path, hook.selectors | hook.options):
            found += [Seen(at, route, "transcript")] if not found or found[-1].route != route else []
    except (OSError, SomtumError) as error:
        home.log_failure(f"finding a route in {path}", error)
        found.append(Seen(0, Route(unknown="its transcript or settings could not be read"), "transcript"))
    return [each for each in found if not any((each.at, each.source) == (old.at, old.source) for old in known)]


def note_transcript(agent: str, session: str, path: Path) -> None:
    """Keep what the transcript says, since waiting work outlives it."""
    _append(agent, session, _in_transcript(agent, path, _read(_file(agent, session))))


def assume(agent: str, session: str, route: Route) -> None:
    _append(agent, session, [Seen(0, route, "backfill")])


def seen(agent: str, session: str, transcript: Path | None = None) -> list[Seen]:
    known = _read(_file(agent, session))
    return known + (_in_transcript(agent, transcript, known) if transcript else [])


def could_be(recorded: Route, route: Route) -> bool:
    """A transcript names only a provider, or says only that there was a gateway."""
    return recorded.provider == route.provider if recorded.provider else bool(recorded.endpoint and route.endpoint)


def in_force(entries: list[Seen], since: float = 0) -> list[Route]:
    """The routes from this time on. A hook knows more of a route, but where the two disagree the transcript holds."""

    def routes(*sources: str) -> list[Route]:
        ordered = sorted((each for each in entries if each.source in sources), key=lambda each: each.at)
        return [each.route for each in ordered[max(sum(each.at <= since for each in ordered) - 1, 0) :]]

    hooks = routes("hook") or routes("backfill")[-1:]
    found = [
        route
        for recorded in routes("transcript")
        for route in [each for each in hooks if could_be(recorded, each)] or [recorded]
    ]
    found = [*found, *(each for each in hooks if each.unknown or not found)] or [NOT_RECORDED]
    return [route for number, route in enumerate(found) if route not in found[:number]]


def of(agent: str, session: str, transcript: Path | None = None) -> list[Route]:
    """Every route on which a session is known to have run, or else `NOT_RECORDED`. `Route.kind` says what each is.

    With `transcript`, that is read too, which is all there is for a session that no hook saw.
    """
    return in_force([each for each in seen(agent, session, transcript) if each.source != "backfill"])


def _files(agent: str) -> list[Path]:
    return list(_file(agent, "").parent.glob(f"{jsonl.identity(agent)[:6]}-*.jsonl"))


def all_of(agent: str) -> Iterator[tuple[Route, str | None]]:
    """The routes of all of an agent's sessions, each with the session's directory."""
    for entries in map(_read, _files(agent)):
        directory = next((each.directory for each in entries if each.directory), None)
        yield from ((route, directory) for route in in_force(entries))


def active(harness: Harness, root: Path) -> list[Route]:
    """For a tool call, which names no session: the routes of those that are at work in this project."""
    found: list[Route] = []
    for entries in map(_read, _files(harness.name)):
        last = next((each for each in reversed(entries) if each.transcript), None)
        if last and Path(last.directory).resolve().is_relative_to(root):
            version = harness.version(path := Path(last.transcript))
            if version and version.modified_at > time.time() - _ACTIVE_SECONDS:
                found += in_force(entries + _in_transcript(harness.name, path, entries), version.modified_at)
    # An agent may give its MCP server only a part of its environment, so a hook knows a provider's route better.
    own = current(harness, Event(agent=harness.name, session="", directory=str(root)))
    return found if any(each.provider == own.provider for each in found) else [*found, own]
