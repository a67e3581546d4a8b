"""Recall's hooks. Every hook loads this module, so what only some events need is imported there."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

from somtum import projects
from somtum.features.recall import brief, corrections, indexing, taught, triggers
from somtum.features.recall.additions import Found, Moment
from somtum.hookspecs import Project, hookimpl
from somtum.memory import cues
from somtum.model import Addition, Event, Finding, Notice, PreRead, PromptSubmit, SessionStart, ToolResult, UserCommand
from somtum.search import passages
from somtum.store import clones, recall_index, search_index

_INDEXING_SECONDS = 0.3
_matched_prose: deque[tuple[str, str, str]] = deque(maxlen=8)


def _moment(event: Event, project: Project) -> Moment | None:
    settings = project.settings
    if not (settings.injection.enabled and settings.privacy.allows(event.agent)):
        return None
    indexing.catch_up(_INDEXING_SECONDS)
    return Moment(event, project)


@hookimpl
def somtum_session_start(event: SessionStart, project: Project) -> list[Addition | Notice]:
    if not (moment := _moment(event, project)):
        return []
    return [*corrections.due(moment), *brief.pins(moment), *brief.opening(moment), *taught.notice(moment)]


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition | Notice]:
    """The prompt's matches, and whatever the context lacks. The last session may have been captured since the start."""
    if not (moment := _moment(event, project)):
        return []
    offers: list[Addition | Notice] = [*corrections.due(moment), *brief.pins(moment)]
    if event.first:
        offers += [*brief.opening(moment), *taught.notice(moment)]
    if passages.sentences(event.prompt.strip()) and (
        not search_index.is_empty(project.id) or clones.sources(project.id)
    ):
        from somtum.features.recall import prompts  # Only now is numpy worth its import.

        offers += prompts.for_prompt(moment, event)
    return offers


@hookimpl
def somtum_pre_read(event: PreRead, project: Project) -> list[Addition]:
    if not (moment := _moment(event, project)):
        return []
    return corrections.due(moment) + moment.matches(
        chain(triggers.for_files(project, event.paths), _for_prose(moment, event.said))
    )


@hookimpl
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition]:
    if not (moment := _moment(event, project)):
        return []
    return corrections.due(moment) + moment.matches(_for_result(moment, event))


def _for_result(moment: Moment, event: ToolResult) -> Iterator[Found]:
    """A file's text is no error, so only the output of a command or of a failure is looked at."""
    has_fix = False
    for found in triggers.for_output(moment.project, event.output) if event.action == "run" or event.failed else ():
        yield found._replace(visibility=(visibility := moment.view.visibility(found.memory)))
        has_fix |= visibility.injectable
    if event.failed and not has_fix:
        yield from _by_words(moment, passages.trouble(event.output), "matches a command's error")
    if event.action in ("read", "edit"):
        yield from triggers.for_files(moment.project, event.paths)
    yield from triggers.for_command(moment.project, event.command)
    if event.action not in ("read", "edit"):
        yield from triggers.for_files(moment.project, cues.named_files(event.command, event.now_in or event.directory))
    yield from _for_prose(moment, event.said)


def _for_prose(moment: Moment, said: str) -> Iterator[Found]:
    """One remark often precedes many tool calls, and a resident engine need match it only once."""
    if said and (remark := (moment.event.session, moment.event.subagent, said)) not in _matched_prose:
        _matched_prose.append(remark)
        yield from _by_words(moment, said, "matches what the agent said")


def _by_words(moment: Moment, text: str, reason: str) -> Iterator[Found]:
    if text and passages.sentences(text) and not search_index.is_empty(moment.project.id):
        from somtum.features.recall import prompts

        yield from prompts.by_words(moment, text, reason)


@hookimpl
def somtum_user_command(event: UserCommand, project: Project) -> list[Notice]:
    from somtum.features.recall import user_command

    return [Notice(line) for line in user_command.answer(event, project)]


@hookimpl
def somtum_memories_stored(project: Project) -> None:
    from somtum.search import embeddings

    indexing.catch_up()
    embeddings.fill(project)


@hookimpl
def somtum_work_due() -> bool:
    return recall_index.is_behind()


@hookimpl
def somtum_work() -> None:
    """Index what is still lacking, such as the vectors of projects that are older than the model."""
    for project in projects.known():
        somtum_memories_stored(project)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.features.recall import doctor

    return doctor.findings(project)
