"""Summarises the files that sessions touch, and answers a first whole read with the summary."""

import time

from somtum import Addition, Finding, PreRead, Project, SessionEnd, ToolResult, hookimpl
from somtum.store import summaries

_PAUSE = 3600
_KEPT_DAYS = 90
_WANTED_DAYS = 7


@hookimpl
def somtum_pre_read(event: PreRead, project: Project) -> list[Addition]:
    if not project.settings.file_gating.enabled:
        return []
    from somtum.features.file_gating import gate

    gate.note_reads(event, event.paths, project)
    return gate.offer(event, project)


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> None:
    """An agent may also read the file through its shell, which not every harness reports beforehand."""
    if project.settings.file_gating.enabled and event.action == "read":
        from somtum.features.file_gating import gate

        gate.note_reads(event, event.paths, project)


@hookimpl
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    if project.settings.file_gating.enabled and not event.compacting:  # Until the end, its files keep changing.
        from somtum.features.file_gating import summarise

        summarise.want(event, project)


@hookimpl(trylast=True)
def somtum_work() -> None:
    summaries.expire(time.time() - _KEPT_DAYS * 86_400, time.time() - _WANTED_DAYS * 86_400)
    if summaries.waiting():
        from somtum.features.file_gating import summarise

        summarise.work()


@hookimpl
def somtum_work_due() -> bool:
    """Whether to wake a worker just for this. A file that was tried in vain is not worth that at every session."""
    return any(each.tried_at + _PAUSE <= time.time() for each in summaries.waiting())


@hookimpl
def somtum_project_reset(project: Project) -> None:
    summaries.erase(project.id)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.features.file_gating import gate

    return gate.findings(project) if project.settings.file_gating.enabled else []
