"""Keeps the history up to date from the worker, so that nobody has to remember to."""

from collections.abc import Collection, Sequence

from somtum.hookspecs import Project, hookimpl
from somtum.model import Memory


@hookimpl(specname="somtum_work", tryfirst=True)
def somtum_work_first() -> None:
    """Before any model call, which waits if the transcripts say that its plan is nearly used up."""
    from somtum.sessions import counting

    counting.scan()


@hookimpl(trylast=True)
def somtum_work() -> None:
    from somtum.features.usage import sessions, why
    from somtum.store import usage

    sessions.keep_outlines(usage.outdated())
    why.carried(None, 0)  # So that `stats` finds it worked out.


@hookimpl
def somtum_work_due() -> bool:
    from somtum.store import usage

    return bool(usage.outdated(1))


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.features.usage import sessions

    sessions.erase_labels(project.id)


@hookimpl
def somtum_sessions_erased(sessions: Collection[tuple[str, str]]) -> None:
    from somtum.features.usage.sessions import erase_labels_of

    erase_labels_of(sessions)


@hookimpl
def somtum_memories_purged(project: Project, memories: Sequence[Memory]) -> None:
    from somtum.features.usage import sessions
    from somtum.sessions import erasing
    from somtum.text.phrases import Phrases

    for each in erasing.concerned(project, memories):
        sessions.erase_labels(each.id, Phrases.of(memories, words=3))
