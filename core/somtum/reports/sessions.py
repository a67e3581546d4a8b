"""Sessions with all that is known of them: their cost, their receipt, and their title where history is on."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from somtum import projects
from somtum.features.capture import receipts
from somtum.features.history import lookup
from somtum.features.usage import sessions as outlined
from somtum.features.usage import summary
from somtum.features.usage.analysis import Report
from somtum.features.usage.summary import SessionRow
from somtum.model import SomtumError
from somtum.projects import Project
from somtum.store import stored_sessions, usage

Key = tuple[str, str]
"""An agent, and its session's id."""


class Listed(Struct, frozen=True):
    agent: str
    id: str
    title: str
    at: float
    """When it was last active."""
    used: SessionRow | None
    """In the period."""
    whole: SessionRow | None
    receipt: receipts.Summary | None


class Listing(Struct, frozen=True):
    sessions: list[Listed]
    count: int
    """On all pages."""
    states: dict[receipts.State, int]
    """How many of the period's sessions have each, whichever was asked for."""


class Detail(Struct, frozen=True):
    agent: str
    id: str
    project: Project
    title: str
    report: Report | None
    receipt: receipts.Receipt


def listing(
    project: Project | None, since: float, order: Literal["cost", "time"], state: str | None, page: slice
) -> Listing:
    """Those that were active since then. Receipts belong to a project, so a list of all projects has none."""
    every = receipts.sessions(project) if project else []
    captured = {(each.agent, each.id): each for each in every}
    # A session that backfill filed under this project may have run in another.
    times = {key: each.at for key, each in captured.items()} | usage.last_active(project.id if project else None)
    active = [key for key, at in times.items() if at >= since]
    keys = [key for key in active if not state or (key in captured and captured[key].label == state)]
    keys.sort(key=times.__getitem__, reverse=True)
    used = summary.of_sessions((id for _, id in (keys if order == "cost" else keys[page])), since)
    if order == "cost":
        keys.sort(key=lambda key: (-used[key].priced_cost_usd, -used[key].total) if key in used else (0, 0))
    states = Counter(captured[key].label for key in active if key in captured)
    return Listing(_listed({key: times[key] for key in keys[page]}, used, captured), len(keys), states)


def costliest(project: str | None, since: float, limit: int) -> list[Listed]:
    rows = summary.report("session", project, since, limit=limit).rows
    used = {(row.agent, row.key): row for row in rows if isinstance(row, SessionRow)}
    return _listed({key: row.last_at for key, row in used.items()}, used, {})


def _listed(
    times: Mapping[Key, float], used: Mapping[Key, SessionRow], captured: Mapping[Key, receipts.Summary]
) -> list[Listed]:
    whole = summary.of_sessions(id for _, id in times)
    return [
        Listed(*key, lookup.title(*key), at, used.get(key), whole.get(key), captured.get(key))
        for key, at in times.items()
    ]


def detail(project: Project, id: str, agent: str | None = None) -> Detail:
    """By its id or the start of it, in whatever project. The receipt is this project's, if it has read the session."""
    counted = bool(id) and any(agent in (None, each.agent) for each in usage.starting_with(id))
    found = outlined.find(id, agent) if counted else None
    if found and found.project not in (None, project.id) and not stored_sessions.get(project.id, found.agent, found.id):
        own = projects.by_id(found.project or "")
        # Nothing can be backfilled into a project whose folder is gone.
        if own and (own.root.is_dir() or stored_sessions.get(own.id, found.agent, found.id)):
            project = own
    report = outlined.of_session(found) if found else None
    try:
        receipt = receipts.receipt(project, found.id if found else id)
    except receipts.UnknownSessionError:
        if not report:
            raise SomtumError(f'No session is called "{id[:80]}".') from None
        receipt = receipts.unlisted(project, report.session.agent, report.session.id, report.session.path)
    named = found or receipt.session
    return Detail(named.agent, named.id, project, lookup.title(named.agent, named.id), report, receipt)
