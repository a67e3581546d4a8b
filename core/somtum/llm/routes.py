"""Decide where a session's text may go. With the backend `agent`, only where the user has agreed for its route."""

import os
import shlex
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum import config, registry
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.kit.routes import same as same
from somtum.llm import payers, session_routes
from somtum.llm.payers import Destination
from somtum.model import NotNowError, SomtumError
from somtum.settings import Allowed, Extraction, Route, Settings
from somtum.store.calls import Purpose


class Listed(Struct, frozen=True):
    id: str
    agent: str
    route: Route
    description: str
    directory: str | None
    """Where a session last ran on it."""
    backend: str | None
    """What reads its sessions. None while they wait."""


def describe(route: Route) -> str:
    if not route.provider:
        return f"{route.endpoint or 'an unknown route'} ({route.unknown})"
    place = f" at {route.endpoint}" if route.endpoint else ""
    account = {"login": ["login"], "key": [] if route.keys else ["key"], "cloud": [], "none": ["no key"]}[route.account]
    account += [f"{name} #{hashed[:4]}".removesuffix(" #") for name, hashed in route.keys.items()]
    account += [f"account #{route.credential[:4]}"] if route.credential else []
    account += [f"{name}={value}" for name, value in route.selectors.items() if value != route.endpoint]
    return f"{route.provider}{place} ({', '.join(filter(None, [*account, route.unknown])) or 'cloud account'})"


def id_of(agent: str, route: Route) -> str:
    return identity(agent, msgspec.json.encode(replace(route, options={}), order="sorted"))[:6]


def usual(settings: Settings, agent: str) -> Route | None:
    """The route that the user agreed to when they chose the backend."""
    name = payers.backend_for(settings, agent)
    try:
        return payers.route_of(name, payer) if (payer := settings.payers.get(name)) else None
    except SomtumError as error:
        raise NotNowError(str(error)) from None


def _agreed(settings: Settings, agent: str, route: Route) -> Allowed | None:
    """None for the usual backend. Raises `NotNowError` if the user has not agreed to anything for this route."""
    for allowed in settings.routes.values():
        if allowed.agent == agent and same(allowed.route, route):
            return allowed
    agreed = usual(settings, agent)
    if agreed and same(agreed, route) and not route.unknown:
        return None
    allow = f"somtum routes allow {id_of(agent, route)}"
    ran = f"{registry.harness(agent).title} ran on {describe(route)}"
    ran += f", and you agreed only to {describe(agreed)}." if agreed else ", and you have agreed to no route for it."
    if not route.unknown:
        raise NotNowError(f"{ran} To extract such sessions on their own route: {allow}")
    where, through = ("there too", payers.backend_for(settings, agent)) if agreed else ("nowhere", payers.LOCAL)
    raise NotNowError(f"{ran} To send such sessions {where}: {allow} --through {through}")


def note_if_elsewhere(settings: Settings, agent: str, session: str, transcript: Path) -> None:
    """For a session with no record. A yes for all such sessions must not cover one that shows another provider."""
    if settings.extraction.backend == payers.AGENT and not session_routes.seen(agent, session) and transcript.exists():
        agreed = usual(settings, agent) or Route()
        shown = session_routes.seen(agent, session, transcript)
        if not all(session_routes.could_be(each.route, agreed) for each in shown):
            session_routes.note_transcript(agent, session, transcript)


def chosen(settings: Settings, agent: str, held_on: list[Route]) -> tuple[str, Allowed | None]:
    """The backend for text that was on these routes, and the agreement if it is not the usual one."""
    name = payers.backend_for(settings, agent)
    if settings.extraction.backend != payers.AGENT or name == payers.LOCAL:
        return name, None
    agreed = [_agreed(settings, agent, route) for route in held_on]
    first, *rest = ((each.backend, each.payer) if each else (name, settings.payers.get(name)) for each in agreed)
    # Text that may go to two places, each for a part of it, goes to neither.
    return (first[0], agreed[0]) if all(each == first for each in rest) else (payers.LOCAL, None)


def _for(project: Project, purpose: Purpose) -> tuple[str, Allowed | None]:
    settings, agent = project.settings, purpose.agent
    if not agent or settings.extraction.backend != payers.AGENT or agent not in registry.harnesses():
        return payers.backend_for(settings, agent), None
    if purpose.session:
        return chosen(
            settings, agent, session_routes.in_force(session_routes.seen(agent, purpose.session), purpose.since)
        )
    return chosen(settings, agent, session_routes.active(registry.harness(agent), project.root))


def backend_for(project: Project, purpose: Purpose) -> str:
    """For text that has to wait, this is the usual backend, and `destination` refuses it."""
    try:
        return _for(project, purpose)[0]
    except NotNowError:
        return payers.backend_for(project.settings, purpose.agent)


def destination(backend: str, project: Project, purpose: Purpose) -> Destination:
    """Raises `NotNowError` unless this text may go through this backend, and its payer is at hand."""
    name, allowed = _for(project, purpose) if purpose.agent else (backend, None)
    if name != backend:
        raise NotNowError(f"This text may not go through {backend}. See: somtum routes")
    return payers.resolve(backend, project.settings, allowed)


def listed(settings: Settings) -> list[Listed]:
    """Each route that an agent was seen on, or that the user has allowed."""
    found: list[Listed] = []
    for agent in registry.harnesses():
        seen = [(each.route, each.directory) for each in settings.routes.values() if each.agent == agent]
        seen += [*session_routes.all_of(agent), (session_routes.NOT_RECORDED, None)]
        for id, (route, directory) in {id_of(agent, route): (route, place) for route, place in seen}.items():
            try:
                backend: str | None = chosen(settings, agent, [route])[0]
            except NotNowError:
                backend = None
            found.append(Listed(id, agent, route, describe(route), directory, backend))
    return found


def find(settings: Settings, id: str) -> Listed:
    if found := next((each for each in listed(settings) if each.id == id), None):
        return found
    raise SomtumError(f'No route is called "{id[:40]}". See: somtum routes')


def proposal(route: Listed, through: str | None, model: str | None, base_url: str | None) -> Allowed:
    """An agreement that is not saved yet: to use the route itself, or else another backend."""
    settings, own = config.load(), registry.harness(route.agent).backend
    name, payer = through or own or payers.LOCAL, None
    options = {"--through": through, "--model": model, "--base-url": base_url}
    words = [word for option, value in options.items() if value for word in (option, value)]
    command = shlex.join(["somtum", "routes", "allow", route.id, *words])
    if name != payers.LOCAL:
        if through:
            extraction = Extraction(backend=name, base_url=base_url)
            recorded = settings.payers.get(name) if name == own and not base_url else None
            payer = recorded or payers.current(name, replace(settings, extraction=extraction))
        elif not route.route.unknown:
            payer = getattr(payers.backend(name), "payer_on", lambda *_: None)(route.route, os.environ)
        if payer is None:
            raise SomtumError(
                f"Somtum cannot make a call on {route.description}. Choose where its sessions go: "
                f"{command} --through BACKEND"
            )
        payer = replace(payer, model=model or payer.model)
    if base_url and not (payer and payer.endpoint == base_url):
        raise SomtumError("--base-url needs a backend that takes an address. Add: --through openai")
    return Allowed(route.id, route.agent, route.route, name, command, payer, route.directory)


def allow(allowed: Allowed) -> None:
    with config.editing(None) as settings:
        settings.setdefault("routes", {})[allowed.id] = msgspec.to_builtins(allowed)


def revoke(id: str) -> None:
    with config.editing(None) as settings:
        if settings.get("routes", {}).pop(id, None) is None:
            raise SomtumError(f'You have allowed no route called "{id[:40]}". See: somtum routes')
