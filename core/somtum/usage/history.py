"""All agents' use over time. It reads only the store: `scanning.scan` brings that up to date."""

from collections import Counter, defaultdict
from pathlib import PureWindowsPath

from msgspec import Struct

from somtum import projects
from somtum.store import usage as stored
from somtum.store.usage import Grouping, Sum
from somtum.usage import totals
from somtum.usage.totals import Totals

PERIODS = ("day", "week", "month")


class Row(Totals, frozen=True, kw_only=True):
    key: str
    """A week goes by its Monday."""


class ProjectRow(Row, frozen=True, kw_only=True):
    project_id: str | None
    """None for a directory that was gone before Somtum knew it."""
    directory: str


class SessionRow(Row, frozen=True, kw_only=True):
    agent: str
    project: str
    last_at: float


class History(Struct, frozen=True):
    by: Grouping
    totals: Totals
    rows: list[Row]
    """Periods in order of time, and anything else dearest first."""


def report(by: Grouping, project: str | None = None, since: float = 0, until: float | None = None) -> History:
    sums = stored.sums((by,), project, since, until)
    if by == "session":
        rows = _session_rows(sums)
    elif by == "project":
        rows = _project_rows(sums)
    else:
        rows = [Row(key=each.key[0], **totals.fields([each])) for each in sums]
    rows.sort(key=lambda row: (0, 0, row.key) if by in PERIODS else (-row.priced_cost_usd, -row.total, row.key))
    return History(by, Totals(**totals.fields(sums)), rows)


def by_agent(period: Grouping, project: str | None, since: float) -> dict[str, list[Row]]:
    """Each agent's rows for these periods."""
    found: dict[str, list[Row]] = defaultdict(list)
    for each in stored.sums(("agent", period), project, since, None):
        found[each.key[0]].append(Row(key=each.key[1], **totals.fields([each])))
    return dict(found)


def agent_tokens(project: str | None, since: float = 0) -> int:
    """All that the agents read and wrote, cache included, in one project or in all."""
    return Totals(**totals.fields(stored.sums((), project, since, None))).total


def _name(directory: str | None) -> str:
    # A Windows path splits at either kind of slash, and a transcript may come from either system.
    return PureWindowsPath(directory).name or directory if directory else "unknown"


def _session_rows(sums: list[Sum]) -> list[Row]:
    names = {project.id: project.name for project in projects.known()}
    sessions = {session.number: session for session in stored.sessions(each.key[0] for each in sums)}
    rows: list[Row] = []
    for each in sums:
        session = sessions[each.key[0]]
        name = names.get(session.project or "") or _name(session.directory)
        rows.append(
            SessionRow(key=session.id, agent=session.agent, project=name, last_at=each.last, **totals.fields([each]))
        )
    return rows


def _project_rows(sums: list[Sum]) -> list[Row]:
    known = {project.id: (project.id, project.name, str(project.root)) for project in projects.known()}
    places = [known.get(each.key[0]) or (None, _name(each.key[0]), each.key[0]) for each in sums]
    namesakes = Counter(name for _, name, _ in places)
    return [
        ProjectRow(key=name if namesakes[name] == 1 else root, project_id=id, directory=root, **totals.fields([each]))
        for each, (id, name, root) in zip(sums, places, strict=True)
    ]
