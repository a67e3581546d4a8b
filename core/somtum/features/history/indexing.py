"""Keep the archive up to date with the agents' transcripts and with the settings."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from somtum import projects, registry
from somtum.config import home
from somtum.features.history.plugin import SWEPT, is_on
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.model import SessionEnd, Transcript
from somtum.sessions import archive, catalog, erasing, queue
from somtum.store import database, history

MANY = 20


class Job(Struct, frozen=True):
    project: Project
    transcript: Transcript
    modified_at: float
    version: str = ""
    branch: str | None = None


def of_event(event: SessionEnd, path: str | Path) -> Transcript:
    return Transcript(agent=event.agent, session=event.session, path=Path(path), directory=event.directory)


def hooked() -> list[SessionEnd]:
    """The sessions that are open or have just ended. Their transcripts may be anywhere."""
    events = [*queue.still_open(), *(event for _, event in queue.queued())]
    return [event for event in events if event.transcript and event.agent in registry.harnesses()]


def transcripts(project: Project | None, *, only_hooked: bool = False) -> list[Job]:
    """Of one project or of all, whether history is on or not. The latest first."""
    at, events = cache(_project_at), {(event.agent, event.session): event for event in hooked()}
    listed = [] if only_hooked else catalog.of_project(project) if project else catalog.everywhere()
    found = [(project or at(each.directory), each) for each in listed if not each.subagent]
    found += [(at(event.directory), of_event(event, event.transcript or "")) for event in events.values()]
    jobs: dict[tuple[str, str], Job] = {}
    harnesses = registry.harnesses()
    for owner, each in found:
        key, version = (each.agent, each.session), harnesses[each.agent].version(each.path)
        if not owner or not version or (project and owner.id != project.id):
            continue
        if key not in jobs or version.modified_at > jobs[key].modified_at:
            branch = events[key].branch if key in events else None
            jobs[key] = Job(owner, each, version.modified_at, identity(version.tag), branch)
    return sorted(jobs.values(), key=lambda job: -job.modified_at)


def _project_at(directory: str | None) -> Project | None:
    return projects.at(directory) if directory and Path(directory).is_absolute() else None


def due(project: Project | None, *, only_hooked: bool = False) -> list[Job]:
    """The sessions that are new or have changed, the latest first. It first erases what may no longer be kept."""
    stored = tidy(project)
    known = {(each.agent, each.id): each for each in stored}
    earliest = cache(lambda id: archive.earliest(id) if is_on(projects.settings(id)) else math.inf)
    return [
        job
        for job in transcripts(project, only_hooked=only_hooked)
        if job.modified_at >= earliest(job.project.id)
        and _has_changed(job, known.get(key := (job.transcript.agent, job.transcript.session)))
        and not archive.is_barred(*key)
    ]


def _has_changed(job: Job, stored: history.Session | None) -> bool:
    return not stored or stored.version != job.version


def tidy(project: Project | None) -> list[history.Session]:
    """Erase what is too old, disabled or newly redacted, and return the sessions that are left."""
    erasing.exclude_disabled()
    earliest, filters = cache(archive.earliest), cache(lambda id: archive.filters(projects.settings(id)))
    disabled = {(event.agent, event.session) for event in queue.disabled()}
    stored, erased = history.listed(project.id if project else None), False
    for each in stored:
        if (each.agent, each.id) in disabled or 0 < each.at < earliest(each.project):
            history.delete(each.agent, each.id)
        elif each.filters != filters(each.project) or 0 < each.started_at < earliest(each.project):
            archive.rewrite(each)
        else:
            continue
        erased = True
    if erased:
        database.empty_wal()
    return history.listed(project.id if project else None) if erased else stored


def run(jobs: Iterable[Job]) -> Iterator[Job]:
    """Yield each job when it is done. One transcript that cannot be read does not stop the others."""
    for job in jobs:
        try:
            if _has_changed(job, history.get(job.transcript.agent, job.transcript.session)):  # Others index too.
                archive.store(job.project, job.transcript, job.branch)
        except database.Error:
            raise
        except Exception as error:  # noqa: BLE001 - a plugin reads it
            home.log_failure(f"indexing session {job.transcript.session}", error)
        yield job


def run_all(jobs: Sequence[Job], project: Project | None) -> Iterator[Job]:
    """As `run`. If there are many, a second process starts from the latest, and this one from the oldest."""
    if len(jobs) <= MANY or (os.cpu_count() or 1) < 2:
        yield from run(jobs)
        return
    command = [sys.executable, "-P", "-m", __package__, *([str(project.root)] if project else [])]
    null, environ = subprocess.DEVNULL, home.child_environ()
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null, env=environ) as second:
        try:
            yield from run(reversed(jobs))
        finally:
            second.kill()


def update(project: Project | None, *, seconds: float = math.inf, only_hooked: bool = False) -> int:
    """Index for about so long at most, and return how many sessions are left."""
    jobs, deadline = due(project, only_hooked=only_hooked), time.monotonic() + seconds
    for done, _ in enumerate(run(jobs), 1):
        if time.monotonic() > deadline:
            return len(jobs) - done
    return 0


def sweep() -> None:
    """The worker's share."""
    for _ in run_all(due(None), None):
        pass
    home.path(SWEPT).touch(0o600)
