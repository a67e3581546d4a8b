"""A page request: the chosen project, links, and rendering."""

from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from somtum import projects, registry
from somtum.features.usage import amounts, totals
from somtum.kit import fence
from somtum.kit.wording import plural
from somtum.llm import prices
from somtum.memory import render
from somtum.model import SomtumError
from somtum.projects import Project
from somtum.store import database

ALL = "all"
PAGE = 50


def _plain(value: object) -> object:
    return fence.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _moment(at: float | datetime) -> str:
    local = at.astimezone() if isinstance(at, datetime) else datetime.fromtimestamp(at)
    return f"{local.day} {local:%b %Y, %H:%M}" if at else "unknown"


def _agent_title(name: str) -> str:
    return harness.title if (harness := registry.harnesses().get(name)) else name


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("somtum.dashboard"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_plain,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "n": "{:,}".format,
    "short": amounts.short,
    "percent": lambda share: "–" if share is None else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}",
    "dollars": amounts.dollars,
    "cost": totals.cost_text,
    "moment": _moment,
    "age": lambda at: render.age(at.timestamp()),
    "agent": _agent_title,
    "words": lambda name: name.replace("_", " "),
}
_templates.globals |= {
    "plural": plural,
    "page_size": PAGE,
    "price_note": prices.NOTE,
    "unpriced_note": totals.unpriced_note,
}


def load_templates() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)


class PageRequest:
    """One request, with the project that it is about."""

    def __init__(self, raw: Request, form: Mapping[str, str]) -> None:
        self.query, self.form, self.path = raw.query_params, form, raw.url.path
        self.token: str = raw.app.state.token
        self.live = "x-live" in raw.headers
        """Only a part of the page is wanted."""
        started_in: Project = raw.app.state.project
        # The project that it was started in is seen from that work tree, whichever was registered last.
        self.projects = {each.id: each for each in projects.known()} | {started_in.id: started_in}
        self.everywhere = self.query.get("project") == ALL
        self.project = self.projects.get(self.query.get("project", ""), started_in)

    @property
    def chosen(self) -> str:
        return ALL if self.everywhere else self.project.id

    @property
    def project_id(self) -> str | None:
        return None if self.everywhere else self.project.id

    @property
    def offset(self) -> int:
        text = self.query.get("offset", "")
        return int(text) if text.isdecimal() and len(text) < 9 else 0

    def link(self, path: str, **query: object) -> str:
        given = {"project": self.chosen, **query, "token": self.token}
        return f"{path}?{urlencode({name: value for name, value in given.items() if value})}"

    def again(self, **changes: object) -> str:
        """This page, from its start, with some things changed."""
        return self.link(self.path, **{**self.query, "offset": None, **changes})

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        return HTMLResponse(_templates.get_template(template).render(request=self, **values), status)

    def go(self, path: str, **query: object) -> Response:
        return RedirectResponse(self.link(path, **query), 303)


def endpoint(page: Callable[[PageRequest], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Pages run one at a time on the server's own thread, as Somtum's caches expect."""

    async def answer(raw: Request) -> Response:
        form = parse_qsl((await raw.body()).decode(errors="replace"), keep_blank_values=True)
        request = PageRequest(raw, dict(form))
        try:
            return page(request)
        except SomtumError as error:
            return _problem(request, str(error), 400)
        except database.Error as error:
            return _problem(request, f"The database cannot be used: {error}. Try: somtum doctor", 503)

    return answer


async def no_such_page(raw: Request, error: Exception) -> Response:
    return _problem(PageRequest(raw, {}), "There is no such page.", 404)


def _problem(request: PageRequest, message: str, status: int) -> Response:
    return (
        Response(message, status, media_type="text/plain")
        if request.live
        else request.page("problem.html", status, message=message)
    )
