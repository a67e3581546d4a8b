"""Which sessions an agent may be given. Giving it their text sends that text along the agent's route."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from somtum import projects, registry
from somtum.hookspecs import Harness, Project
from somtum.kit import routes
from somtum.llm import session_routes
from somtum.model import Event
from somtum.sessions import archive
from somtum.settings import Route
from somtum.store.history import Session

Allowed = Callable[[Session], bool]


def may_have(asker: Event, project: Project) -> Allowed:
    """Only this project's. One that ran on a gateway, a cloud account or a local model stays on that route."""
    allowed = _in_any_project(asker)
    return lambda session: session.project == project.id and allowed(session)


def in_shell(directory: Path) -> Allowed:
    """For a command. If an agent runs it, its output goes to that agent's vendor as a tool's does."""
    checks = [_in_any_project(Event(agent=each.name, session="", directory=str(directory))) for each in shell_agents()]
    return lambda session: all(allowed(session) for allowed in checks)


def shell_agents() -> list[Harness]:
    """The agents that this process runs under. One may have started another."""
    return [each for each in registry.harnesses().values() if os.environ.get(getattr(each, "shell_variable", ""))]


def _in_any_project(asker: Event) -> Allowed:
    harness, settings_of = registry.harnesses().get(asker.agent), cache(projects.settings)
    current = cache(lambda: session_routes.current(harness, asker) if harness else None)

    def on_same_route(ran_on: Route) -> bool:
        return (route := current()) is not None and routes.same(ran_on, route)

    def allowed(session: Session) -> bool:
        settings = settings_of(session.project)
        return settings.privacy.allows(asker.agent) and (
            settings.history.across_routes or all(map(on_same_route, archive.routes(session)))
        )

    return allowed
