"""Which sessions an agent may be given. Giving it their text sends that text along the agent's route."""

from collections.abc import Callable
from functools import cache

from somtum import registry
from somtum.hookspecs import Project
from somtum.kit import routes
from somtum.llm import session_routes
from somtum.model import Event
from somtum.sessions import archive
from somtum.settings import Route
from somtum.store.history import Session


def may_have(asker: Event, project: Project) -> Callable[[Session], bool]:
    """Only this project's. One that ran on a gateway, a cloud account or a local model stays on that route."""
    settings, harness = project.settings, registry.harnesses().get(asker.agent)
    current = cache(lambda: session_routes.current(harness, asker) if harness else None)

    def on_same_route(ran_on: Route) -> bool:
        return (route := current()) is not None and routes.same(ran_on, route)

    def allowed(session: Session) -> bool:
        if session.project != project.id or not settings.privacy.allows(asker.agent):
            return False
        return settings.history.across_routes or all(map(on_same_route, archive.routes(session)))

    return allowed
