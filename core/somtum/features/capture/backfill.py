"""Extracting past sessions: the plan, and carrying it out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from somtum import projects
from somtum.features.capture import batches, runner, schedule
from somtum.hookspecs import Project
from somtum.llm import budget, payers, routes, session_routes
from somtum.model import NotNowError, Transcript
from somtum.sessions import catalog, erasing, queue, turns
from somtum.sessions.digest import Line
from somtum.settings import Allowed, Route, Settings
from somtum.store import stored_sessions
from somtum.store.stored_sessions import Session

RECENT = 5
OUTPUT_TOKENS = 1000
"""About what an answer takes."""


class Planned(Struct, frozen=True, kw_only=True):
    id: str
    agent: str
    path: Path
    directory: str | None
    at: float
    """When its transcript was last written."""
    project: projects.Project | None
    backend: str | None = None
    requests: int = 0
    input_tokens: int = 0
    """All that the requests hold, prompt and schema included."""
    tokens: int = 0
    """With the answers."""
    skipped: str = ""
    """Why there is nothing to do."""
    waits: str = ""
    """Why it will not be sent: it ran on a route that the user has not allowed."""
    assumed_route: Route | None = None
    """Its own is not known. By going on, the user agrees to this one for it."""
    allowed: Allowed | None = None

    @property
    def transcript(self) -> Transcript:
        return Transcript(agent=self.agent, session=self.id, path=self.path, directory=self.directory)


def chosen(project: Project, paths: Sequence[Path], agents: Sequence[str], limit: int | None) -> list[Transcript]:
    """The latest, whether done or not, so that running it again costs nothing. The oldest comes first."""
    found = catalog.among(paths) if paths else catalog.of_project(project)
    latest = sorted((each for each in found if not agents or each.agent in agents), key=_modified, reverse=True)
    return list({each.path: each for each in latest}.values())[: limit or (None if paths else RECENT)][::-1]


def _modified(transcript: Transcript) -> float:
    return catalog.modified(transcript.agent, transcript.path)


def plan(transcripts: Iterable[Transcript], here: projects.Project | None, *, again: bool) -> list[Planned]:
    """Without `here`, each is filed under the project in which it ran. No text is stored or sent."""
    erasing.exclude_disabled()
    met: set[tuple[str, int]] = set()
    return [_planned(each, here or _own_project(each), met, again) for each in transcripts]


def _own_project(transcript: Transcript) -> projects.Project | None:
    directory = transcript.directory
    return projects.at(directory) if directory and Path(directory).is_absolute() and Path(directory).is_dir() else None


def _planned(
    transcript: Transcript, project: projects.Project | None, met: set[tuple[str, int]], again: bool
) -> Planned:
    agent, id, path, directory = transcript.agent, transcript.session, transcript.path, transcript.directory
    plan = Planned(id=id, agent=agent, path=path, directory=directory, at=_modified(transcript), project=project)
    if queue.is_disabled(transcript.agent, transcript.session):
        return replace(plan, skipped="disabled")
    if project is None:
        return replace(plan, skipped="its folder is gone; add --here")
    settings = project.settings
    if not schedule.capturing(settings):
        return replace(plan, skipped="capture is off in its project")
    session = turns.session_for(project, transcript)
    new = _unmet(turns.NewTurns(project, session, transcript.directory, again=again), project, met)
    lines: Iterator[Line] = chain(turns.waiting(session), new)
    if not (first := list(islice(lines, 1))):  # A new one is still run, to record it as read.
        return replace(plan, skipped="nothing new") if session.number else replace(plan, backend=payers.LOCAL)
    start, lines = tee(chain(first, lines))
    backend, assumed, allowed, waits = _destination(transcript, settings, first[0].at)
    if backend == payers.LOCAL or (session.taken is None and batches.too_small(start, settings)):
        return replace(plan, backend=payers.LOCAL)
    if waits:
        return replace(plan, waits=waits)
    plan = replace(plan, assumed_route=assumed, allowed=allowed)
    del start  # Or it would hold every line that the other reads.
    most = settings.extraction.max_observations_per_session
    calls = (batches.call(batch, project, backend, most) for batch in batches.batches(lines, settings, backend))
    sizes = list(map(budget.input_tokens, calls))
    tokens = sum(sizes) + OUTPUT_TOKENS * len(sizes)
    return replace(plan, backend=backend, requests=len(sizes), input_tokens=sum(sizes), tokens=tokens)


def _destination(
    transcript: Transcript, settings: Settings, since: float
) -> tuple[str, Route | None, Allowed | None, str]:
    """The backend, the route that has to be assumed, the agreement that applies, and why the session must wait."""
    agent, name = transcript.agent, payers.backend_for(settings, transcript.agent)
    if settings.extraction.backend != payers.AGENT or name == payers.LOCAL:
        return name, None, None, ""
    seen = session_routes.seen(agent, transcript.session, transcript.path)
    try:
        usual = None if any(each.source == "hook" for each in seen) else routes.usual(settings, agent)
        assumed = [session_routes.Seen(0, usual, "backfill")] if usual else []
        held_on = session_routes.in_force([*seen, *assumed], since)
        name, allowed = routes.chosen(settings, agent, held_on)
    except NotNowError as error:
        return name, None, None, str(error)
    return name, usual if usual in held_on else None, allowed, ""


def _unmet(lines: Iterable[Line], project: Project, met: set[tuple[str, int]]) -> Iterator[Line]:
    """A fork and its parent may both be in the plan."""
    for line in lines:
        if (key := (project.id, line.key)) not in met:
            met.add(key)
            yield line


def run(planned: Sequence[Planned], *, again: bool) -> Iterator[Session]:
    """Under the worker's lock: yield each session as it is done, or left to wait. Live ones that are due go first."""
    erasing.exclude_disabled()
    for each in planned:
        if each.project and not each.skipped:
            session_routes.note_transcript(each.agent, each.id, each.path)
            if each.assumed_route:
                session_routes.assume(each.agent, each.id, each.assumed_route)
            session = turns.session_for(each.project, each.transcript)
            session = runner.take(turns.NewTurns(each.project, session, each.directory, again=again))
            stored_sessions.retry_now(failed_too=True, only=session)
    yield from runner.Run().sessions()
