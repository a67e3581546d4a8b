"""Summarises the files that sessions touch, and answers a first whole read with the summary."""

from somtum import Addition, Finding, PreRead, Project, SessionEnd, ToolResult, hookimpl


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
    from somtum.features.file_gating import schedule
    from somtum.store import summaries

    schedule.expire()
    if summaries.waiting():
        from somtum.features.file_gating import summarise

        summarise.work()


@hookimpl
def somtum_work_due() -> bool:
    from somtum.features.file_gating import schedule

    return schedule.is_due()


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.store import summaries

    summaries.erase(project.id)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.features.file_gating import doctor

    return doctor.findings(project) if project.settings.file_gating.enabled else []
