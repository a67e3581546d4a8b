"""Recall's hooks. Every hook loads this module, so what only the worker or `doctor` needs is imported there."""

from somtum import projects, registry
from somtum.features.recall import additions
from somtum.hookspecs import Project, hookimpl
from somtum.memory.visibility import View
from somtum.model import Addition, Event, Finding, PreRead, PromptSubmit, SessionStart, ToolResult


def _view(event: Event, project: Project) -> View:
    return View(project, registry.harness(event.agent))


@hookimpl
def somtum_session_start(event: SessionStart, project: Project) -> list[Addition]:
    return additions.pins(_view(event, project))


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition]:
    """Offer the memories that are relevant to this prompt, and any pins that the context lacks."""
    view = _view(event, project)
    return (
        additions.pins(view) + additions.for_prompt(view, event.prompt.strip())
        if project.settings.injection.enabled
        else []
    )


@hookimpl
def somtum_pre_read(event: PreRead, project: Project) -> list[Addition]:
    return additions.for_files(_view(event, project), event.paths)


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition] | None:
    if event.action not in ("read", "edit"):
        return None

    return additions.for_files(_view(event, project), event.paths)


@hookimpl
def somtum_memories_stored(project: Project) -> None:
    from somtum.search import embeddings

    embeddings.fill(project)


@hookimpl
def somtum_work() -> None:
    """Make any vectors that are still lacking, such as those of projects that are older than the model."""
    for project in projects.known():
        somtum_memories_stored(project)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.features.recall import doctor

    return doctor.findings(project)
