"""Capture's part of `doctor`. Nothing here spends."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator

from somtum import registry
from somtum.capture import receipts
from somtum.doors import payers
from somtum.hookspecs import Project
from somtum.model import Finding
from somtum.store import capture_sessions
from somtum.store.capture_sessions import Session

_WARNING_DAYS = 7


def findings(project: Project) -> list[Finding]:
    settings = project.settings
    if not (settings.enabled and settings.extraction.enabled):
        return [Finding("ok", "extraction", "It is switched off in this project.")]
    unfinished = [session for session in capture_sessions.unfinished() if session.project == project.id]
    sessions = [*_unfinished(unfinished), *_expiring(project)]
    return [*_backends(project), *(sessions or [Finding("ok", "sessions", "None has failed, and none waits.")])]


def _backends(project: Project) -> Iterator[Finding]:
    agents = [harness.name for harness in registry.harnesses().values() if harness.installed()]
    for name in dict.fromkeys(payers.backend_for(project.settings, agent) for agent in agents or [""]):
        if name == payers.LOCAL:
            yield Finding("ok", "backend", "local uses no model, and costs nothing.")
            continue
        try:
            payers.backend(name)
            yield Finding("ok", "backend", payers.describe(name, payers.resolve(name, project.settings)[0]))
        except payers.NotNowError as error:
            problem, lead, command = str(error).rpartition(": somtum ")
            yield Finding("fault", "backend", f"{problem}:" if lead else command, f"somtum {command}" if lead else "")


def _unfinished(sessions: list[Session]) -> Iterator[Finding]:
    failed = [session for session in sessions if session.state == "failed"]
    failing = [session for session in sessions if session.state == "waiting" and session.retry_at]
    held = [session for session in sessions if session.state == "waiting" and not session.retry_at]
    if failed:
        yield Finding("fault", "sessions", f"{_count(failed)} given up on. {_why(failed)}", "somtum capture --retry")
    if failing:
        yield Finding("fault", "sessions", f"{_count(failing)} to be tried again. {_why(failing)}", "somtum capture")
    if held:
        yield Finding("advice", "sessions", f"{_count(held)} waiting. {_why(held)}", "somtum capture")


def _count(sessions: list[Session]) -> str:
    return "1 session is" if len(sessions) == 1 else f"{len(sessions):,} sessions are"


def _why(sessions: list[Session]) -> str:
    return Counter(receipts.summary(session, 0).reason for session in sessions).most_common(1)[0][0]


def _expiring(project: Project) -> Iterator[Finding]:
    untouched = [session for session in receipts.sessions(project) if session.state == "not_backfilled"]
    for harness in registry.harnesses().values():
        if harness.retention_days is None:
            continue
        limit = time.time() - max(harness.retention_days - _WARNING_DAYS, harness.retention_days / 2) * 86_400
        if count := sum(session.agent == harness.name and session.at < limit for session in untouched):
            yield Finding(
                "advice",
                "sessions",
                f"{harness.title} will soon delete {count:,} of this project's sessions that were never extracted.",
                f"somtum backfill --agent {shlex.quote(harness.name)} --all",
            )
