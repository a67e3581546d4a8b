"""Searching and reading past sessions."""

from starlette.responses import Response

from somtum import registry
from somtum.dashboard.request import PAGE, PageRequest
from somtum.features.history import lookup, plugin, searching

_RESULTS = 10
_TURNS = 200


def history(request: PageRequest) -> Response:
    project, query, agent = request.project, request.query.get("q", "").strip(), request.query.get("agent")
    on = plugin.on_anywhere() if request.everywhere else plugin.is_on(project.settings)
    since, end = request.since("all"), request.offset + PAGE
    stored = lookup.sessions(request.project_id) if on else []
    listed = [each for each in stored if each.at >= since and agent in (None, "", each.agent)]
    only = {each.number for each in listed}
    found = (
        searching.search(project, query, k=_RESULTS, all_projects=request.everywhere, only=lambda s: s.number in only)
        if query and listed
        else []
    )
    return request.page(
        "history.html",
        on=on,
        days=request.days("all"),
        found=found,
        most_found=_RESULTS,
        listed=[] if query else listed[request.offset : end],
        more=not query and len(listed) > end,
        count=len(stored),
        agents=list(registry.harnesses()),
    )


def transcript(request: PageRequest) -> Response:
    agent, id = request.query.get("agent"), request.query.get("id", "")
    if not plugin.on_anywhere():
        searching.require_on(request.project)
    session = lookup.by_id(id, ((each.id, each) for each in lookup.sessions(None) if agent in (None, each.agent)))
    turns, turn = lookup.turns(session), request.number("turn")
    wanted = request.offset if "offset" in request.query else turn - 1
    start = max(min(wanted, len(turns) - 1), 0) // _TURNS * _TURNS
    return request.page(
        "transcript.html",
        session=session,
        turns=turns[start : start + _TURNS],
        start=start,
        size=_TURNS,
        turn=turn,
        resume=searching.resume_command(session),
    )
