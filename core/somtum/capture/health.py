"""Capture's part of `doctor`. Nothing here spends."""

import shlex
import time
from collections.abc import Iterator

from somtum import registry
from somtum.capture import receipts, schedule
from somtum.doors import payers
from somtum.hookspecs import Project
from somtum.model import Finding
from somtum.settings import Settings
from somtum.store import capture_sessions

_WARNING_DAYS = 7


def findings(project: Project) -> list[Finding]:
    if not schedule.capturing(project.settings):
        return [Finding("ok", "extraction", "It is switched off in this project.")]
    sessions = [*_unfinished(project), *_expiring(project)]
    return [*_backends(project), *(sessions or [Finding("ok", "sessions", "None has failed, and none waits.")])]


def _backends(project: Project) -> Iterator[Finding]:
    agents = [harness.name for harness in registry.harnesses().values() if harness.installed()]
    for name in dict.fromkeys(payers.backend_for(project.settings, agent) for agent in agents or [""]):
        yield who_pays(name, project.settings)


def who_pays(backend: str, settings: Settings) -> Finding:
    if backend == payers.LOCAL:
        return Finding("ok", "backend", "local uses no model, and costs nothing.")
    try:
        payers.backend(backend)
        return Finding("ok", "backend", payers.describe(backend, payers.resolve(backend, settings)[0]))
    except payers.NotNowError as error:
        _, found, command = str(error).rpartition(": somtum ")
        return Finding("fault", "backend", str(error), f"somtum {command}" if found else "")


def _unfinished(project: Project) -> Iterator[Finding]:
    sessions = [session for session in capture_sessions.unfinished() if session.project == project.id]
    for each in schedule.stuck(sessions):
        fix = "somtum capture --retry" if each.trouble == "given up" else "somtum capture"
        yield Finding("advice" if each.trouble == "held" else "fault", "sessions", each.message, fix)
    if not all(session.reason for session in sessions):
        yield Finding("advice", "sessions", "Some sessions wait for the worker.", "somtum capture")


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
