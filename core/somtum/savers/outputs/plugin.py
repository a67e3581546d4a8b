"""Saves a large tool result, and gives the agent an excerpt and the path."""

from somtum import Addition, Project, ToolResult, hookimpl


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition]:
    if not project.settings.large_outputs.enabled:
        return []
    from somtum.savers.outputs import saving

    if saving.reads_saved(event, project):  # Shortening this too would leave the agent no way to the text.
        saving.note_read(event, project)
        return []
    return saving.offer(event, project)


@hookimpl
def somtum_work() -> None:
    from somtum.savers.outputs import saving

    saving.expire()


@hookimpl
def somtum_work_due() -> bool:
    from somtum.savers.outputs import saving

    return bool(saving.expired())


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.savers.outputs import saving

    saving.erase(project)
