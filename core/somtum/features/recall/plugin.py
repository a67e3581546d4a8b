"""Recall's hooks. Each imports what it needs, since every hook and most commands load this module."""

from typing import TYPE_CHECKING

from somtum import registry
from somtum.hookspecs import Project, hookimpl
from somtum.model import Addition, Event, Finding, PreRead, PromptSubmit, SessionStart, ToolResult

if TYPE_CHECKING:
    from somtum.memory.visibility import View


def _view(event: Event, project: Project) -> "View":
    from somtum.memory.visibility import View

    return View(project, registry.harness(event.agent))


@hookimpl
def somtum_session_start(event: SessionStart, project: Project) -> list[Addition]:
    from somtum.features.recall import additions

    return additions.pins(_view(event, project))


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition]:
    """Offer the memories that are relevant to this prompt, and any pins that the context lacks."""
    from somtum.features.recall import additions

    view = _view(event, project)
    return (
        additions.pins(view) + additions.for_prompt(view, event.prompt.strip())
        if project.settings.injection.enabled
        else []
    )


@hookimpl
def somtum_pre_read(event: PreRead, project: Project) -> list[Addition]:
    from somtum.features.recall import additions

    return additions.for_files(_view(event, project), event.paths)


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition] | None:
    if event.action not in ("read", "edit"):
        return None
    from somtum.features.recall import additions

    return additions.for_files(_view(event, project), event.paths)


@hookimpl
def somtum_memories_stored(project: Project) -> None:
    from somtum.search import embeddings

    embeddings.fill(project)


@hookimpl
def somtum_work() -> None:
    """Make any vectors that are still lacking, such as those of projects that are older than the model."""
    from somtum import projects
    from somtum.search import embeddings

    for project in projects.known():
        embeddings.fill(project)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.features.recall import doctor

    return doctor.findings(project)
