"""What an agent would be given: the brief, and what a prompt, a file or a command adds to it."""

from starlette.responses import Response

from somtum import registry
from somtum.dashboard.request import PageRequest
from somtum.reports import explain as report


def explain(request: PageRequest) -> Response:
    """The prompt is posted, so that the browser's history does not keep it."""
    project, form = request.project, request.form
    agent, file = form.get("agent") or request.query.get("agent"), form.get("file", "").strip()
    explanation = report.explain(
        project,
        form.get("prompt", "").replace("\r\n", "\n"),
        registry.harness(agent) if agent else None,
        files=[request.file(file)] if file else [],
        command=form.get("command", "").strip(),
        error=form.get("error", "").strip(),
    )
    return request.page("explain.html", explanation=explanation, agents=list(registry.harnesses()))
