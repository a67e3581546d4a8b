"""Offers the lessons that match a prompt, or a tool that was just used."""

import os

from somtum import Addition, Finding, Project, PromptSubmit, SessionStart, ToolResult, hookimpl, registry
from somtum.config import home
from somtum.features.lessons import library, selection


@hookimpl
def somtum_session_start(event: SessionStart, project: Project) -> None:
    """Parse new lessons now, while nobody is waiting for an answer."""
    if project.settings.lessons.enabled:
        library.load(project, event.lesson_dirs, library.HOOK_SECONDS)


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition]:
    if not project.settings.lessons.enabled:
        return []

    return selection.for_event(event, project, f"{event.said}\n{event.prompt}".strip())


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition]:
    """Match what the agent said and did. A tool's output is anyone's text, and calls up nothing."""
    if not project.settings.lessons.enabled:
        return []

    names = (path.removeprefix(f"{project.root}{os.sep}") for path in event.paths)
    text = "\n".join((event.said, event.command, *names)).strip()
    return selection.for_event(event, project, text, registry.harness(event.agent).lesson_tools(event))


@hookimpl
def somtum_work() -> None:
    """An index for other folders or settings would otherwise keep its lessons' text. One in use is made again."""
    home.expire("lesson-index")


@hookimpl
def somtum_project_reset(project: Project) -> None:
    library.erase(project)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    if not project.settings.lessons.enabled:
        return []
    from somtum.features.lessons import reports

    if problems := reports.problems(project):
        more = f" There are {len(problems) - 1:,} more." if problems[1:] else ""
        message = f"{problems[0].path}: {problems[0].problem}{more}"
        return [Finding("advice", "lessons", message, "Fix or remove each file named by: somtum lessons check")]
    active = sum(entry.lesson.active for entry in library.load(project).entries)
    return [Finding("ok", "lessons", f"{active:,} active, none broken.")] if active else []
