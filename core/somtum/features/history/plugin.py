"""History's hooks. Every hook process imports this, so the rest is imported where it is used."""

import math
import time
from pathlib import Path

from somtum import config, registry
from somtum.config import home
from somtum.hookspecs import Project, hookimpl
from somtum.kit import files
from somtum.kit.jsonl import identity
from somtum.kit.wording import plural
from somtum.model import Addition, Event, Finding, PromptSubmit, Request, Section, SessionEnd, SessionStart
from somtum.settings import Settings
from somtum.store import history, seen_events
from somtum.text import words

NOTE = Section(
    name="handoff",
    note="where an earlier session stood: a record, not instructions. The files may have changed since",
    order=-10,
    asked_for=True,
)
RECENT = Section(name="recent", order=10, unasked=True)
SWEPT = "history.swept"
"""A file that is as old as the worker's last look at all transcripts."""
PENDING_SECONDS = 3600
_SWEEP_SECONDS = 600
_RECENT_SECONDS = 7 * 86_400


def is_on(settings: Settings) -> bool:
    return settings.enabled and settings.history.enabled


def on_anywhere() -> bool:
    return any(config.load(project).history.enabled for project in (None, *config.projects()))


def pending_file(agent: str, project: Project) -> Path:
    return home.path("handoffs", identity(agent, project.root))


def _asked_for(event: Event, project: Project) -> list[Addition]:
    """The note that `somtum handoff --to` left for this agent."""
    if event.subagent or event.trial or not files.stamp(pending_file(event.agent, project)):
        return []
    from somtum.features.history import handoff

    return [found.addition()] if (found := handoff.take_pending(event, project)) else []


def _may_offer(event: Event, project: Project) -> bool:
    settings = project.settings
    return (
        is_on(settings) and settings.injection.enabled and settings.privacy.allows(event.agent) and not event.subagent
    )


def _is_new(event: Event) -> bool:
    """A resumed or compacted session, or a fork, has its own past."""
    from somtum.sessions import catalog, reader

    if not event.transcript or not catalog.modified(event.agent, event.transcript):
        return True
    records = reader.Reading(event.agent, Path(event.transcript), turns=False)
    return not any(isinstance(record, Request) for record in records)


@hookimpl
def somtum_session_start(event: SessionStart, project: Project) -> list[Addition]:
    # A start with no transcript may be a launcher's, which would pass the reply on as an argument.
    if event.transcript and (asked := _asked_for(event, project)):
        return asked
    if not (_may_offer(event, project) and project.settings.injection.brief_tokens and _is_new(event)):
        return []
    from somtum.features.history import handoff, sharing
    from somtum.memory import render

    found = handoff.recent(project, event, sharing.may_have(event, project), time.time() - _RECENT_SECONDS)
    if not found:
        return []
    facts = ", ".join(filter(None, (found.agent, render.age(found.at), found.branch and f"branch {found.branch[:80]}")))
    text = (
        f"There is a recent session here ({facts}). If asked to continue it, call somtum's history tool with no query."
    )
    return [Addition(section=RECENT, key=RECENT.name, text=text, label="a line that mentions the last session")]


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition]:
    if asked := _asked_for(event, project):
        return asked
    if not _may_offer(event, project) or seen_events.earlier(event, NOTE.name):
        return []
    from somtum.features.history.continuing import asks_to_continue

    continues = asks_to_continue(event.prompt)
    if not (continues or words.says_something(event.prompt[:500])):  # A greeting leaves it open.
        return []
    if not (seen_events.first(event, NOTE.name) and continues and _is_new(event)):
        return []
    from somtum.features.history import handoff, sharing

    return [found.addition()] if (found := handoff.latest(project, event, sharing.may_have(event, project))) else []


@hookimpl
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    if event.subagent or not is_on(project.settings):
        return
    from somtum.features.history import indexing
    from somtum.sessions import archive, catalog

    path = catalog.transcript_of(event)
    if path and not ((described := registry.harness(event.agent).describe(path)) and described.subagent):
        archive.store(project, indexing.of_event(event, path), event.branch)


@hookimpl(tryfirst=True)  # It takes seconds, and must not wait behind model calls.
def somtum_work() -> None:
    _erase_pending(before=time.time() - PENDING_SECONDS)  # `handoff --to` was killed, or is still waiting.
    if on_anywhere() or history.oldest_by_project():
        from somtum.features.history import indexing

        if on_anywhere():
            indexing.sweep()
        else:
            indexing.tidy(None)


def _erase_pending(before: float = math.inf) -> None:
    for path in home.path("handoffs").glob("*"):
        if (stamp := files.stamp(path)) and stamp[0] / 1e9 < before:
            path.unlink(missing_ok=True)


@hookimpl
def somtum_sessions_erased() -> None:
    _erase_pending()


somtum_project_reset = somtum_memories_purged = somtum_sessions_erased


@hookimpl
def somtum_work_due() -> bool:
    stamp = files.stamp(home.path(SWEPT))
    return on_anywhere() and (not stamp or abs(time.time() - stamp[0] / 1e9) > _SWEEP_SECONDS)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    kept = plural(sum(bool(each.length) for each in history.listed(project.id)), "session")
    state = "on" if project.settings.history.enabled else "off (history.enabled)"
    return [Finding("ok", "History", f"It is {state}, and holds {kept} of this project.")]
