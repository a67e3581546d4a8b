"""Capture's part of `doctor`. Nothing here spends."""

import math
import shlex
import time
from collections.abc import Iterator

from somtum import registry
from somtum.features.capture import batches, receipts, schedule
from somtum.hookspecs import Project
from somtum.llm import budget, payers, small_contexts
from somtum.model import Finding
from somtum.sessions import turns
from somtum.settings import Allowed, Settings
from somtum.store import calls, stored_sessions, usage

_WARNING_DAYS = 7
_CAPTURE = "somtum capture"


def findings(project: Project) -> list[Finding]:
    if not schedule.capturing(project.settings):
        return [Finding("ok", "extraction", "It is switched off in this project.")]
    sessions = [*_unfinished(), *_expiring(project)]
    return [*_backends(project), *(sessions or [Finding("ok", "sessions", "None has failed or is waiting.")])]


def _backends(project: Project) -> Iterator[Finding]:
    agents = [harness.name for harness in registry.harnesses().values() if harness.installed()]
    for name in dict.fromkeys(payers.backend_for(project.settings, agent) for agent in agents or [""]):
        yield who_pays(name, project.settings)


def who_pays(backend: str, settings: Settings, allowed: Allowed | None = None) -> Finding:
    if backend == payers.LOCAL:
        return Finding("ok", "backend", "local uses no model, and costs nothing.")
    try:
        to = payers.resolve(backend, settings, allowed)
    except payers.NotNowError as error:
        return Finding("fault", "backend", str(error), schedule.command_in(str(error)))
    said = payers.describe(backend, to.payer, to.model)
    if advice := payers.hidden_key(backend, to.payer):
        return Finding("advice", "backend", f"{said} Sessions wait until you run somtum capture.", advice)
    if largest := small_contexts.largest_request(to):
        fix = "Give it a larger context (in Ollama, OLLAMA_CONTEXT_LENGTH), then run somtum capture --retry."
        return Finding("advice", "backend", f"{said} It cut a prompt, so requests stay under {largest:,} tokens.", fix)
    return Finding("ok", "backend", said)


def _unfinished() -> Iterator[Finding]:
    """In all projects, since they share the worker and the budget."""
    sessions = stored_sessions.unfinished()
    for each in schedule.stuck(sessions):
        if each.trouble == "held":
            yield Finding("advice", "sessions", each.message, _release(each))
        else:
            yield Finding("fault", "sessions", each.message, _CAPTURE + " --retry" * (each.trouble == "given up"))
    if not all(session.reason for session in sessions):
        yield Finding("advice", "sessions", "Some sessions have not been read yet.", _CAPTURE)


def _release(held: schedule.Stuck) -> str:
    first = held.command
    if "budget.daily_tokens" in first:
        digests = sum(batches.size(line) for session in held.sessions for line in turns.waiting(session))
        enough = calls.spent_today() + sum(session.needs for session in held.sessions) + digests * 2 * budget.MARGIN
        first = f"somtum config set budget.daily_tokens {math.ceil(enough / 10_000) * 10_000}"
    return " && ".join(dict.fromkeys(filter(None, (first, _CAPTURE))))


def _expiring(project: Project) -> Iterator[Finding]:
    harnesses, now = registry.harnesses(), time.time()
    limits = {
        name: now - max(days - _WARNING_DAYS, days / 2) * 86_400
        for name, harness in harnesses.items()
        if (days := harness.retention_days) is not None
    }
    # A transcript is no older than its last request.
    recent = {key for key, at in usage.last_active(project.id).items() if at >= limits.get(key[0], 0)}
    untouched = [session for session in receipts.sessions(project, skip=recent) if session.state == "not_backfilled"]
    for name, limit in limits.items():
        if count := sum(session.agent == name and session.at < limit for session in untouched):
            harness = harnesses[name]
            yield Finding(
                "advice",
                "sessions",
                f"{harness.title} will soon delete {count:,} of this project's sessions that were never extracted.",
                f"somtum backfill --agent {shlex.quote(harness.name)} --all",
            )
