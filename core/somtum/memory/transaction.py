"""Save memories, and fire `somtum_memories_stored` once the transaction is over."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from somtum import projects, registry
from somtum.hookspecs import Project
from somtum.model import Memory
from somtum.store import database, memories

_changed: ContextVar[dict[str, Project] | None] = ContextVar("changed", default=None)


@contextmanager
def batch() -> Iterator[dict[str, Project]]:
    """Fire the hook once for each project that was changed inside, when the outermost batch ends."""
    if (changed := _changed.get()) is not None:
        yield changed
        return
    token = _changed.set(changed := {})
    try:
        yield changed
    finally:
        _changed.reset(token)
    for project in changed.values():
        registry.call("somtum_memories_stored", project=project)


@contextmanager
def begin() -> Iterator[None]:
    """A write transaction in which memories may be saved."""
    with batch(), database.writing():
        yield


def save(project: Project | None, changed: Iterable[Memory]) -> None:
    """Insert or replace by id. With no project, they are global ones that arrived from elsewhere."""
    if saving := list(changed):
        with batch() as affected:
            memories.save(saving)
            affected |= {each.id: each for each in ([project] if project else projects.known())}
