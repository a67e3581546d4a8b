"""Keeps the history up to date from the worker, so that nobody has to remember to."""

from somtum.hookspecs import Project, hookimpl


@hookimpl(trylast=True)
def somtum_work() -> None:
    from somtum.features.usage import sessions
    from somtum.sessions import counting

    counting.scan()
    sessions.keep_outlines()


@hookimpl
def somtum_work_due() -> bool:
    from somtum.store import usage

    return bool(usage.outdated(1))


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.features.usage import sessions

    sessions.erase_labels(project.id)
