"""Pass an agent's event to the features, and their answers back to the agent."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from somtum import registry
from somtum.config import home
from somtum.hookspecs import Harness
from somtum.kit import off_switch
from somtum.llm import session_routes
from somtum.model import Addition, Event, PreRead, PromptSubmit, Reply, SessionEnd, SessionStart, ToolResult
from somtum.sessions import queue

LOCK_WAIT = 0.7
"""Seconds that a hook waits for the database."""

_HOOKS: dict[type[Event], str] = {
    SessionStart: "somtum_session_start",
    PromptSubmit: "somtum_prompt_submit",
    PreRead: "somtum_pre_read",
    ToolResult: "somtum_tool_result",
}


def handle(agent: str, payload: Mapping[str, Any], deadline: float) -> Mapping[str, Any] | None:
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
    if isinstance(event, SessionEnd):
        queue.enqueue(event)
        queue.wake_worker()
        return None
    queue.mark_open(event)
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
    from somtum.runtime import injection
    from somtum.sessions import withheld
    from somtum.store import database, ledger, notices

    # A large database may take longer to upgrade than a hook has. The worker then does it.
    database.connect(wait=LOCK_WAIT, before_upgrade=queue.wake_worker)
    project = projects.at(event.directory)
    ledger.rename_session(event)
    if isinstance(event, SessionStart) and event.compacted:
        ledger.end_context(event)
    if isinstance(event, SessionStart | PromptSubmit) or not project.settings.enabled:
        withheld.note_switch(project.id)
    if not project.settings.enabled:
        return Reply()
    if isinstance(event, SessionStart) and not event.subagent and _work_is_due():
        queue.wake_worker()
    answers = registry.call(_HOOKS[type(event)], event=event, project=project)
    offers = [answer for answer in answers if isinstance(answer, Addition)]
    untold = notices.take_new() if isinstance(event, PromptSubmit) else []
    reply = injection.inject(event, project, offers, harness.max_reply_bytes, deadline)
    notice = "\n".join(f"Somtum: {text}" for text in untold)
    settings = project.settings
    serves_lessons = bool(event.lesson_dirs) and settings.lessons.enabled and settings.injection.enabled
    return replace(reply, notice=notice, serves_lessons=serves_lessons)


def _work_is_due() -> bool:
    return bool(queue.queued() or queue.gone_quiet() or registry.call("somtum_work_due"))
