"""Capture's hooks. Every hook process imports this, so the rest is imported where it is used."""

from collections.abc import Sequence

from somtum import projects
from somtum.hookspecs import Project, hookimpl
from somtum.model import Finding, Memory, SessionEnd


@hookimpl
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    from somtum.features.capture import runner

    runner.session_ended(event, project)


@hookimpl(tryfirst=True)  # Sessions have the first claim on the day's budget.
def somtum_work() -> None:
    from somtum.features.capture import runner

    runner.work()


@hookimpl
def somtum_work_due() -> bool:
    from somtum.features.capture import schedule

    return any(schedule.capturing(projects.settings(session.project)) for session in schedule.due())


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.sessions import erasing
    from somtum.store import rejections

    erasing.reset(project)
    rejections.erase(project.id)


@hookimpl
def somtum_memories_purged(project: Project, memories: Sequence[Memory]) -> None:
    from somtum.sessions import erasing
    from somtum.store import rejections

    erasing.purge(project, memories)
    rejections.erase_text()


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.features.capture import doctor

    return doctor.findings(project)
