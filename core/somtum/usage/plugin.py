"""Keeps the history up to date from the worker, so that nobody has to remember to."""

from somtum.hookspecs import Project, hookimpl


@hookimpl(trylast=True)
def somtum_work() -> None:
    from somtum.usage import scanning, sessions

    scanning.scan()
    sessions.keep_outlines()


@hookimpl
def somtum_work_due() -> bool:
    from somtum.store import usage

    return bool(usage.outdated(1))


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.usage import sessions

    sessions.erase_labels(project.id)
