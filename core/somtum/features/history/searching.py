"""Search the stored sessions."""

import shlex
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from somtum import projects, registry
from somtum.config import home
from somtum.features.history.plugin import is_on
from somtum.hookspecs import Project
from somtum.model import SomtumError
from somtum.search import sessions, snippets, strategies
from somtum.sessions import archive, catalog
from somtum.settings import Settings
from somtum.store import database, history
from somtum.store.history import Session

if TYPE_CHECKING:
    from somtum.search.encoder import Encoder

_TURNS_IN_A_SNIPPET = 10
_loading = threading.Lock()


class Found(Struct, frozen=True):
    session: Session
    turn: int
    """The number of the turn that holds the best passage, from 1."""
    offset: int
    """Where the passage starts in that turn."""
    at: float
    """When that was said."""
    snippet: snippets.Snippet

    def marked(self, mark: Callable[[str], str] = "**{}**".format) -> str:
        return "".join(mark(text) if matches else text for text, matches in self.snippet)


def require_on(project: Project) -> None:
    if not project.settings.enabled:
        raise SomtumError("Somtum is switched off in this project. To turn it on: somtum config set enabled true")
    if not project.settings.history.enabled:
        raise SomtumError(
            "History is off, so no session's text is kept. To turn it on in this project: "
            "somtum config set history.enabled true (with --global, in all)"
        )


def search(
    project: Project,
    query: str,
    *,
    k: int = 5,
    all_projects: bool = False,
    since: float = 0,
    only: Callable[[Session], bool] | None = None,
    length: int = sessions.PASSAGE,
) -> list[Found]:
    """The best first, and one for each session. Call `indexing.update` first. `length` is a snippet's."""
    scope, on = None if all_projects else project.id, cache(lambda id: is_on(projects.settings(id)))
    with database.db.atomic():  # The worker may be saving sessions meanwhile.
        stored = (each for each in history.listed(scope, since) if each.length and on(each.project))
        among = {each.number: each for each in filter(only, stored)}
        documents = [
            sessions.Document(number, terms, among[number].started_at, among[number].at)
            for number, terms in history.parts("terms", scope)
            if number in among
        ]
        lines = cache(lambda number: archive.content(among[number]).lines)
        hits = sessions.rank(
            query,
            documents,
            places=lambda number: history.part(number, "places"),
            turns=lambda number: [line.text for line in lines(number)],
            encoder=lambda: _encoder(project.settings),
            k=k,
        )
    found = []
    for number, turn, offset in hits:
        text = " … ".join(line.text for line in lines(number)[turn : turn + _TURNS_IN_A_SNIPPET])
        snippet = snippets.at(text, offset, length, query)
        found.append(Found(among[number], turn + 1, offset, lines(number)[turn].at, snippet))
    return found


def warm_up(project: Project) -> None:
    """Load the model while the words are looked up. Beside indexing, it would take too much memory."""
    threading.Thread(target=_encoder, args=(project.settings,)).start()


def _encoder(settings: Settings) -> "Encoder | None":
    if not (model := strategies.choose(settings).model):
        return None
    from somtum.search import encoder

    try:
        with _loading:
            return encoder.load(model)
    except SomtumError as error:
        home.log_failure("in history", error)
        return None


def resume_command(session: Session, here: Path | None = None) -> str | None:
    """For a shell that is in `here`. None once the agent has deleted the session."""
    harness = registry.harnesses().get(session.agent)
    if not harness or not harness.resume_arguments or not catalog.modified(session.agent, session.path):
        return None
    command = shlex.join([harness.program, *harness.resume_arguments, session.id])
    elsewhere = Path(session.directory).is_dir() and Path(session.directory).resolve() != here
    return f"cd {shlex.quote(session.directory)} && {command}" if elsewhere else command
