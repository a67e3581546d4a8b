"""Recall's hooks. Each imports what it needs, since every hook and most commands load this module."""

from typing import TYPE_CHECKING

from somtum import registry
from somtum.hookspecs import Project, hookimpl
from somtum.model import Addition, Event, Finding, PreRead, PromptSubmit, SessionStart, ToolResult

if TYPE_CHECKING:
    from somtum.memory.standing import View


def _view(event: Event, project: Project) -> "View":
    from somtum.memory.standing import View

    return View(project, registry.harness(event.agent))


@hookimpl
def somtum_session_start(event: SessionStart, project: Project) -> list[Addition]:
    from somtum.recall import offers

    return offers.pins(_view(event, project))


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition]:
    """Offer the memories that bear on this prompt, and any pins that the context lacks."""
    from somtum.recall import offers

    view = _view(event, project)
    return (
        offers.pins(view) + offers.for_prompt(view, event.prompt.strip()) if project.settings.injection.enabled else []
    )


@hookimpl
def somtum_pre_read(event: PreRead, project: Project) -> list[Addition]:
    from somtum.recall import offers

    return offers.for_files(_view(event, project), event.paths)


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition] | None:
    if event.action not in ("read", "edit"):
        return None
    from somtum.recall import offers

    return offers.for_files(_view(event, project), event.paths)


@hookimpl
def somtum_memories_stored(project: Project) -> None:
    from somtum.recall import embedding

    embedding.fill(project)


@hookimpl
def somtum_work() -> None:
    """Make any vectors that are still lacking, such as those of projects that are older than the model."""
    from somtum import projects
    from somtum.recall import embedding

    for project in projects.known():
        embedding.fill(project)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.recall import health

    return health.findings(project)
