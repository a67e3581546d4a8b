"""The overview, the list of sessions, and one session."""

import contextlib
from collections import Counter
from datetime import date, datetime, time, timedelta

from msgspec import Struct
from starlette.responses import Response

from somtum import registry
from somtum.dashboard import charts
from somtum.dashboard.request import PAGE, PageRequest
from somtum.features.capture import receipts
from somtum.features.usage import sessions as outlined
from somtum.features.usage import summary
from somtum.features.usage.summary import SessionRow
from somtum.model import SomtumError
from somtum.reports import doctor, stats
from somtum.store import usage

_PERIODS = {"7": "7 days", "30": "30 days", "90": "90 days", "all": "All time"}
_COLOURS = 5


class Listed(Struct, frozen=True):
    agent: str
    id: str
    at: float
    used: SessionRow | None
    receipt: receipts.Summary | None


def overview(request: PageRequest) -> Response:
    days = request.query.get("days", "") if request.query.get("days") in _PERIODS else "30"
    since = 0 if days == "all" else datetime.combine(date.today() - timedelta(int(days) - 1), time()).timestamp()
    timeline = summary.timeline(request.project_id, since)
    colours = {agent: n % _COLOURS for n, agent in enumerate({**registry.harnesses(), **timeline.agents})}
    findings = [finding for finding in doctor.findings(request.project, quick=True) if finding.level != "ok"]
    return request.page(
        "overview.html",
        periods=_PERIODS,
        days=days,
        timeline=timeline,
        colours=colours,
        charts=[charts.over_time(timeline, colours, cost=cost) for cost in (False, True) if timeline.agents],
        sessions=summary.report("session", request.project_id, since, limit=5).rows,
        stats=stats.report(request.project_id, since),
        findings=sorted(findings, key=lambda finding: finding.level != "fault"),
    )


def sessions(request: PageRequest) -> Response:
    # Receipts belong to a project. A session that backfill filed under this one may have run in another.
    captured = (
        {} if request.everywhere else {(each.agent, each.id): each for each in receipts.sessions(request.project)}
    )
    times = {key: each.at for key, each in captured.items()} | usage.last_active(request.project_id)
    state = request.query.get("state")
    keys = [key for key in times if not state or (key in captured and captured[key].state == state)]
    shown = sorted(keys, key=times.__getitem__, reverse=True)[request.offset : request.offset + PAGE]
    used = summary.of_sessions(id for _, id in shown)
    return request.page(
        "sessions.html",
        listed=[Listed(*key, times[key], used.get(key), captured.get(key)) for key in shown],
        more=len(keys) > request.offset + PAGE,
        states=Counter(each.state for each in captured.values()),
        state=state,
    )


def session(request: PageRequest) -> Response:
    """A session may have a receipt and no requests, or requests and no project."""
    id, report, receipt = request.query.get("id", ""), None, None
    with contextlib.suppress(SomtumError):
        found = outlined.find(id, request.query.get("agent"))
        if request.everywhere and found.project in request.projects:
            return request.go("/session", id=id, agent=found.agent, project=found.project)
        report = outlined.of_session(found)
    with contextlib.suppress(SomtumError):
        receipt = receipts.receipt(request.project, id)
    if not (report or receipt):
        raise SomtumError(f'No session is called "{id[:80]}".')
    chart = charts.context_size(report) if report and report.totals.total else None
    return request.page("session.html", id=id, report=report, receipt=receipt, chart=chart)
