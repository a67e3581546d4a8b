"""What the tools do. What an agent stores is the agent's word, and what it is told is metered."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec

from somtum import projects, registry
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.kit import off_switch
from somtum.mcp import schemas
from somtum.memory import editing, linked, render, trust, validation, write
from somtum.memory.visibility import View
from somtum.model import Addition, Event, Memory, SomtumError
from somtum.projects import file_paths
from somtum.runtime import injection
from somtum.sessions import queue
from somtum.store import database

_LOCK_WAIT = 25


def call(name: str, arguments: Mapping[str, Any], caller: Event) -> str:
    """The tool's answer. Raises `SomtumError` with what the agent should be told instead."""
    if name not in schemas.TOOLS:
        raise SomtumError(f"There is no such tool. Use one of: {', '.join(schemas.TOOLS)}.")
    try:
        given = {key: value for key, value in arguments.items() if value is not None}
        request = msgspec.convert(given, schemas.TOOLS[name], strict=False)
    except msgspec.ValidationError as error:
        names = ", ".join(schemas.TOOLS[name].__struct_fields__) or "none"
        raise SomtumError(f"{error}. Fix the arguments. It takes: {names}.") from None
    database.connect(wait=_LOCK_WAIT)
    project = projects.at(caller.directory)
    if (
        off_switch.says_off(os.environ)
        or queue.is_disabled(caller.agent, caller.session)
        or not project.settings.enabled
    ):
        raise SomtumError("Somtum is switched off here. Go on without it.")
    if not isinstance(request, schemas.Stats) and not project.settings.privacy.allows(caller.agent):
        raise SomtumError("The user keeps this project's memories from this agent. Go on without them.")
    text, shown = _answer(request, project, caller)
    return injection.answer_tool(
        caller, project, text, shown, of_memories=isinstance(request, schemas.Recall | schemas.Get | schemas.History)
    )


def _answer(request: schemas.Arguments, project: Project, caller: Event) -> tuple[str, list[Addition]]:
    """The text, and what goes before it and is remembered as given."""
    view = View(project)
    match request:
        case schemas.Recall():
            from somtum.memory import searching

            results = searching.search(
                project, request.query, k=request.k, harness=registry.harnesses().get(caller.agent), agent=caller.agent
            )
            titles = [
                _given(match.memory, render.heading(match.memory, match.visibility, view), whole=False)
                for match in results.matches
            ]
            return "\n".join([*([] if titles else ["No memory matches."]), *results.notes]), titles
        case schemas.Get():
            return "", list(dict.fromkeys(_in_full(id, view, caller) for id in request.ids))
        case schemas.Remember():
            return _remember(request, project, caller, view), []
        case schemas.Update():
            memory = _agents_to_change(project, request.id, "edit")
            changes: dict[str, Any] = {"title": request.title, "body": request.body, "tags": tuple(request.tags)}
            changes["files"] = _files(project, request.files)
            changes |= {"commands": tuple(request.commands), "errors": tuple(request.errors)}
            editing.edit(project, memory.id, origin="agent", **{key: value for key, value in changes.items() if value})
            note = validation.redaction_note(project.settings, changes | {"title": request.title or memory.title})
            return f"Updated {view.short_id(memory.id)}. {note}".rstrip(), []
        case schemas.Forget():
            editing.forget(project, [memory := _agents_to_change(project, request.id, "forget")])
            return f"Forgot {view.short_id(memory.id)}.", []
        case schemas.History():
            from somtum.features.history import tool

            query, session = request.query.strip(), request.session.strip()
            text, keys = tool.answer(project, caller, query, session, request.turn, request.offset)
            return text, [Addition(section=injection.TOOL, key=key, text="") for key in keys]
        case schemas.Stats():
            from somtum.reports import stats, stats_text

            return "\n".join(stats_text.lines(stats.report(project.id, 0), "all time")), []


def _active(project: Project, id: str) -> Memory:
    memory = write.find(project, id)
    if memory.deleted_at:
        raise SomtumError(f"{id} was forgotten.")
    if memory.held:
        raise SomtumError(f"{id} waits for the user's review. Go on without it.")
    return memory


def _agents_to_change(project: Project, id: str, command: str) -> Memory:
    memory = _active(project, id)
    if trust.is_from_user(memory) or memory.project is None:
        raise SomtumError(f"Only the user may change that memory. Ask them to run: somtum {command} {id}")
    return memory


def _in_full(id: str, view: View, caller: Event) -> Addition:
    other = linked.find(view.project, id, caller.agent)
    memory, visibility = other or (own := _active(view.project, id), view.visibility(own))
    files = f" (files: {', '.join(memory.files)})" if memory.files else ""
    return _given(memory, render.note(memory, visibility, view) + files, whole=True)


def _given(memory: Memory, text: str, *, whole: bool) -> Addition:
    """A title in a list of results is no use of its memory."""
    return Addition(
        section=injection.TOOL if whole else msgspec.structs.replace(injection.TOOL, unasked=True),
        key=memory.id,
        text=text,
        whole=whole,
        revision=render.revision(memory),
        instruction=trust.is_instruction(memory),
        reason="the agent asked for it",
    )


def _files(project: Project, paths: list[str]) -> tuple[str, ...]:
    return tuple(name for path in paths if (name := file_paths.relative(path, project.root)))


def _remember(request: schemas.Remember, project: Project, caller: Event, view: View) -> str:
    statement = write.Statement(
        title=request.title,
        body=request.body,
        kind=request.kind,
        files=_files(project, request.files),
        commands=tuple(request.commands),
        errors=tuple(request.errors),
        tags=tuple(request.tags),
        origin="agent",
        by_user=False,
        agent=caller.agent,
        session=caller.session or None,
        branch=checkout.branch_at(caller.directory),
        replaces=_agents_to_change(project, request.replaces, "forget").id if request.replaces else None,
    )
    kept = write.remember(project, statement)
    if kept.outcome == "forgotten":
        return "Not stored: this was forgotten on purpose."
    answer = f"{'Remembered' if kept.outcome == 'inserted' else 'Already known'} as {view.short_id(kept.memory.id)}."
    answer = f"{answer} {validation.redaction_note(project.settings, msgspec.structs.asdict(statement))}".rstrip()
    if kept.memory.held:
        return f"{answer} It is like one that was forgotten, so it waits for the user's review."
    if request.replaces and kept.outcome == "inserted" and not kept.replaced:
        return f"{answer} {request.replaces} stays too, since it may be about something else."
    return answer
