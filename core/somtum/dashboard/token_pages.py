"""The overview, the list of sessions, and one session."""

from typing import Literal

from starlette.responses import Response

from somtum import registry
from somtum.dashboard import charts
from somtum.dashboard.request import PAGE, PageRequest
from somtum.features.capture import reasons
from somtum.features.usage import limit_text, summary, why
from somtum.llm import limits
from somtum.reports import doctor, stats
from somtum.reports import sessions as report

_COLOURS = 8


def overview(request: PageRequest) -> Response:
    since = request.since("30")
    timeline = summary.timeline(request.project_id, since)
    colours = {agent: n % _COLOURS for n, agent in enumerate({**registry.harnesses(), **timeline.agents})}
    findings = [finding for finding in doctor.findings(request.project, quick=True) if finding.level != "ok"]
    return request.page(
        "overview.html",
        days=request.days("30"),
        timeline=timeline,
        colours=colours,
        charts=[charts.over_time(timeline, colours, cost=cost) for cost in (False, True) if timeline.agents],
        sessions=report.costliest(request.project_id, since, 5),
        stats=stats.report(request.project_id, since),
        why=why.report(request.project_id, since),
        limits=[(window, limit_text.described(window)) for window in limits.windows()],
        findings=sorted(findings, key=lambda finding: finding.level != "fault"),
    )


def sessions(request: PageRequest) -> Response:
    order: Literal["cost", "time"] = "cost" if request.query.get("order") == "cost" else "time"
    project = None if request.everywhere else request.project
    state, page = request.query.get("state") if project else None, slice(request.offset, request.offset + PAGE)
    return request.page(
        "sessions.html",
        listing=report.listing(project, request.since("all"), order, state, page),
        days=request.days("all"),
        order=order,
        state=state,
        backfill=reasons.backfill_all(request.project.settings),
    )


def session(request: PageRequest) -> Response:
    here = request.project if request.project.root.is_dir() else request.started_in
    agent = request.choice("agent", registry.harnesses()) or None
    detail = report.detail(here, request.query.get("id", ""), agent)
    request.project = detail.project
    steps = detail.report if detail.report and detail.report.steps else None
    drawn = [charts.context_size(steps, narrow=narrow) for narrow in (False, True)] if steps else []
    return request.page("session.html", detail=detail, report=detail.report, receipt=detail.receipt, charts=drawn)
