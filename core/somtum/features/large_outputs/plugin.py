"""Saves a large tool result, and gives the agent an excerpt and the path."""

from collections.abc import Sequence

from somtum import Addition, Memory, Project, ToolResult, hookimpl
from somtum.config import home


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition]:
    if not project.settings.large_outputs.enabled:
        return []
    from somtum.features.large_outputs import saving

    if saving.reads_saved(event, project):  # Shortening this too would leave the agent no way to the text.
        saving.note_read(event, project)
        return []
    return saving.offer(event, project)


@hookimpl
def somtum_work() -> None:
    home.expire("outputs")


@hookimpl
def somtum_work_due() -> bool:
    return bool(home.expired("outputs"))


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.features.large_outputs import saving

    saving.erase(project)


@hookimpl
def somtum_memories_purged(project: Project, memories: Sequence[Memory]) -> None:
    from somtum.features.large_outputs import saving
    from somtum.sessions import erasing
    from somtum.store import ledger
    from somtum.text.phrases import Phrases

    for each in erasing.concerned(project, memories):
        saving.erase_holding(each, Phrases.of(memories).in_text)
        ledger.erase_labels(each.id, Phrases.of(memories, words=3).in_text)  # They are commands, cut short.
