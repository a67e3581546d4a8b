"""All agents' use over time. It reads only the store: `counting.scan` brings that up to date."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from pathlib import PureWindowsPath
from typing import Final, Literal

from msgspec import Struct
from msgspec.structs import replace

from somtum import projects
from somtum.features.usage import totals
from somtum.features.usage.totals import Totals
from somtum.projects import names
from somtum.store import usage as stored
from somtum.store.usage import Session, Sum

Grouping = Literal["day", "week", "month", "session", "project", "model", "agent"]
PERIODS: Final = ("day", "week", "month")
_MOST_DAYS = 92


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


class Timeline(Struct, frozen=True):
    by: Grouping
    keys: list[str]
    """Every period up to today, the idle ones too."""
    agents: dict[str, dict[str, Row]]
    """Each agent's rows, by key."""
    rows: list[Row]
    models: list[Row]
    by_agent: list[Row]
    """Each agent's total, dearest first."""
    first_day: date
    last_day: date
    totals: Totals


def report(
    by: Grouping, project: str | None = None, since: float = 0, until: float | None = None, limit: int | None = None
) -> History:
    """The totals cover all rows, whatever the limit."""
    if by in PERIODS:
        sums = _in_periods(stored.sums(("day",), project, since, until), by)
    else:
        sums = stored.sums((by,), project, since, until)
    kept = sorted(sums, key=lambda each: -each.cost)[:limit] if limit else sums
    rows = _session_rows(kept) if by == "session" else _project_rows(kept) if by == "project" else _rows(kept, 0)
    return History(by, Totals(**totals.fields(sums)), _in_order(rows, by))


def timeline(project: str | None, since: float) -> Timeline:
    """By day, or by week or month where there would be too many days to chart."""
    daily = stored.sums(("day", "model", "agent"), project, since)
    today = date.today()
    used = [date.fromisoformat(each.key[0]) for each in daily]
    first, last = date.fromtimestamp(since) if since else min([today - timedelta(6), *used]), max([today, *used])
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    by: Grouping = "day" if len(days) <= _MOST_DAYS else "week" if len(days) <= 365 else "month"
    sums = _in_periods(daily, by)
    return Timeline(
        by,
        list(dict.fromkeys(_period(day, by) for day in days)),
        {
            agent: {row.key: row for row in _rows([each for each in sums if each.key[2] == agent], 0)}
            for agent in sorted({each.key[2] for each in sums})
        },
        _in_order(_rows(sums, 0), by),
        _in_order(_rows(sums, 1), "model"),
        _in_order(_rows(sums, 2), "agent"),
        first,
        last,
        Totals(**totals.fields(sums)),
    )


def sessions(
    project: str | None = None, since: float = 0, until: float | None = None, order: Literal["cost", "time"] = "cost"
) -> list[SessionRow]:
    """The dearest or the latest first, with what each used in the period."""
    rows = _session_rows(stored.sums(("session",), project, since, until))
    return sorted(rows, key=lambda row: (-row.priced_cost_usd, -row.total) if order == "cost" else (-row.last_at, 0))


def project_names(sessions: Iterable[Session]) -> dict[int, str]:
    """By the session's number."""
    keys = {each.number: each.project or each.directory or "" for each in sessions}
    places = {project.id: (project.name, str(project.root)) for project in projects.known()}
    told_apart = names.distinct({key: (_name(key), key) for key in set(keys.values())} | places)
    return {number: told_apart[key] for number, key in keys.items()}


def of_sessions(ids: Iterable[str], since: float = 0) -> dict[tuple[str, str], SessionRow]:
    """By agent and session, in whatever project."""
    sums = stored.sums(("session",), since=since, among=[session.number for session in stored.named(ids)])
    return {(row.agent, row.key): row for row in _session_rows(sums)}


def total(project: str | None, since: float = 0) -> Totals:
    """Of all agents, in one project or in all."""
    return Totals(**totals.fields(stored.sums((), project, since)))


def _period(day: date, by: Grouping) -> str:
    return str(day - timedelta(day.weekday() if by == "week" else 0))[: 7 if by == "month" else None]


def _in_periods(daily: list[Sum], by: Grouping) -> list[Sum]:
    return [replace(each, key=(_period(date.fromisoformat(each.key[0]), by), *each.key[1:])) for each in daily]


def _rows(sums: list[Sum], part: int) -> list[Row]:
    """One for each value of this part of the keys."""
    grouped: dict[str, list[Sum]] = defaultdict(list)
    for each in sums:
        grouped[each.key[part]].append(each)
    return [Row(key=key, **totals.fields(group)) for key, group in grouped.items()]


def _in_order(rows: Sequence[Row], by: Grouping) -> list[Row]:
    return sorted(
        rows, key=lambda row: (0, 0, row.key) if by in PERIODS else (-row.priced_cost_usd, -row.total, row.key)
    )


def _name(directory: str | None) -> str:
    # A Windows path splits at either kind of slash, and a transcript may come from either system.
    return PureWindowsPath(directory).name or directory if directory else "unknown"


def _session_rows(sums: list[Sum]) -> list[SessionRow]:
    sessions = {session.number: session for session in stored.sessions(each.key[0] for each in sums)}
    named = project_names(sessions.values())
    rows: list[SessionRow] = []
    for each in sums:
        session = sessions[each.key[0]]
        name = named[session.number]
        rows.append(
            SessionRow(
                key=session.id, agent=session.agent, project=name, last_at=session.last_at or 0, **totals.fields([each])
            )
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
