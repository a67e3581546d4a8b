"""Pass an agent's event to the features, and their answers back to the agent."""

import math
import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from somtum import registry
from somtum.config import home
from somtum.git import checkout
from somtum.hookspecs import Harness, Output, Project
from somtum.kit import fence, off_switch
from somtum.llm import session_routes
from somtum.model import (
    Addition,
    Event,
    Notice,
    PreRead,
    PromptSubmit,
    Reply,
    SessionEnd,
    SessionStart,
    ToolResult,
    UserCommand,
)
from somtum.sessions import queue

if TYPE_CHECKING:
    from somtum.runtime.injection import Block

LOCK_WAIT = 0.7
"""Seconds that a hook waits for the database."""
_FIRST_PROMPT = "first prompt"
_CONTEXT = "context"

_HOOKS: dict[type[Event], str] = {
    SessionStart: "somtum_session_start",
    PromptSubmit: "somtum_prompt_submit",
    PreRead: "somtum_pre_read",
    UserCommand: "somtum_user_command",
    ToolResult: "somtum_tool_result",
}


def handle(agent: str, payload: Mapping[str, Any], deadline: float) -> Output | None:
    """An agent's hook payload in, its hook output out."""
    harness = registry.harness(agent)
    event = harness.event(payload)
    if event is None:
        return None
    if off_switch.says_off(os.environ) or event.disabled:
        queue.mark_disabled(event)
        return None
    if queue.is_disabled(event.agent, event.session):
        return None
    if isinstance(event, SessionStart | SessionEnd) and not event.subagent:
        session_routes.note(harness, event)
    if event.now_in not in ("", event.directory) and (tree := checkout.other_tree(event.directory, event.now_in)):
        event = replace(event, directory=str(tree))
    if isinstance(event, SessionEnd):
        queue.enqueue(event)
        queue.wake_worker()
        return None
    queue.mark_open(event)
    if isinstance(event, SessionStart) and event.silent:
        return None
    try:
        reply = _reply(harness, event, deadline)
    except Exception as error:
        if not home.is_damage(error):
            raise
        home.log_failure(f"in {agent} hook", error)
        reply = Reply()
    if isinstance(event, PromptSubmit) and (damage := home.damage_notice(event.session)):
        reply = replace(reply, notice=damage)
    return harness.reply(event, reply) if reply != Reply() else None


def _reply(harness: Harness, event: Event, deadline: float) -> Reply:
    # The end hook must not pay for these imports.
    from somtum import projects
    from somtum.store import database

    # A large database may take longer to upgrade than a hook has. The worker then does it.
    database.connect(wait=LOCK_WAIT, before_upgrade=queue.wake_worker)
    project = projects.at(event.directory)
    with projects.settings_read_once():
        return _reply_in(project, harness, event, deadline)


def _reply_in(project: Project, harness: Harness, event: Event, deadline: float) -> Reply:
    from somtum.runtime import injection
    from somtum.sessions import withheld
    from somtum.store import notices, seen_events

    settings = project.settings
    _update_context(project, event)
    lost = event.rewound and _take_back(event, *event.rewound)
    if isinstance(event, SessionStart | PromptSubmit) or not settings.enabled:
        withheld.note_switch(project.id)
    start = _missed_start(event) if settings.enabled else None
    blocks, lines = respond(harness, start, project, deadline) if start else ([], [])
    if start and time.monotonic() < deadline:
        seen_events.first(event, _CONTEXT, event.compaction or "")
    again = [PromptSubmit(**_common(event), prompt=event.reworded)] if lost and event.reworded else []
    for each in (*again, event):
        more = respond(harness, each, project, deadline, taken=sum(len(block.text.encode()) for block in blocks))
        blocks, lines = blocks + more[0], lines + more[1]
    if not settings.enabled:
        return Reply()
    if (start or isinstance(event, SessionStart)) and not event.subagent and _work_is_due():
        queue.wake_worker()
    lines += [f"Somtum: {text}" for text in notices.take_new()] if isinstance(event, PromptSubmit) else []
    serves_lessons = bool(event.lesson_dirs) and settings.lessons.enabled and settings.injection.enabled
    return replace(injection.reply(blocks), notice="\n".join(lines), serves_lessons=serves_lessons)


def _update_context(project: Project, event: Event) -> None:
    """Tell the ledger what the context has gained without Somtum."""
    from somtum.store import ledger, seen_events

    ledger.rename_session(event)
    if event.fork and not event.subagent and ledger.copy_to_fork(project.id, event, event.fork):
        seen_events.first(event, _CONTEXT, event.compaction or "")
        seen_events.first(event, _FIRST_PROMPT)


def _take_back(event: Event, since: float, until: float) -> bool:
    """Tell the ledger what the context has lost in a rewind, and say whether that is news."""
    from somtum.store import ledger, seen_events

    if (lost := ledger.take_back(event, since, until)) and not ledger.in_context(event):
        seen_events.forget(event, _CONTEXT, event.compaction or "")
        seen_events.forget(event, _FIRST_PROMPT)
    return seen_events.take_back(event, _FIRST_PROMPT, since=since, until=until) or lost


def _common(event: Event) -> dict[str, Any]:
    return {name: getattr(event, name) for name in Event.__struct_fields__}


def _missed_start(event: Event) -> SessionStart | None:
    """The start of this event's context, if no hook could answer that and no event has stood in for it."""
    from somtum.store import seen_events

    if event.compaction is None or seen_events.earlier(event, _CONTEXT, event.compaction):
        return None
    return SessionStart(**_common(event), compacted=bool(event.compaction))


def respond(
    harness: Harness, event: Event, project: Project, deadline: float, *, taken: int = 0
) -> "tuple[list[Block], list[str]]":
    """Ask the features, and record what is added. Returns that, and the lines for the user. `explain` calls it too.

    `taken` is how many bytes the reply holds already.
    """
    from somtum.runtime import injection, telling
    from somtum.search import passages
    from somtum.store import ledger, seen_events

    if isinstance(event, SessionStart) and event.compacted:
        ledger.end_context(event)
        seen_events.forget(event, _FIRST_PROMPT)
    if not project.settings.enabled:
        return [], []
    event = replace(event, deadline=deadline if deadline < math.inf else None)
    if isinstance(event, PromptSubmit) and not seen_events.earlier(event, _FIRST_PROMPT):
        event = replace(event, first=bool(passages.sentences(event.prompt)))
    answers = registry.call(_HOOKS[type(event)], event=event, project=project)
    offers = [answer for answer in answers if isinstance(answer, Addition)]
    blocks = injection.add(
        event, project, offers, harness.max_reply_bytes and harness.max_reply_bytes - taken, deadline
    )
    if isinstance(event, PromptSubmit) and event.first and time.monotonic() < deadline:
        seen_events.first(event, _FIRST_PROMPT)
    lines = [answer.text for answer in answers if isinstance(answer, Notice)] + telling.lines(blocks)
    wanted = project.settings.injection.notify or isinstance(event, UserCommand)
    return blocks, list(map(fence.printable, lines)) if wanted else []


def _work_is_due() -> bool:
    return bool(queue.queued() or queue.gone_quiet() or registry.call("somtum_work_due"))
