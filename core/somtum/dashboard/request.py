"""A page request: the chosen project, links, and rendering."""

import re
import shlex
from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, get_args
from urllib.parse import parse_qsl, urlencode

import jinja2
from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

from somtum import projects, registry
from somtum.dashboard import periods
from somtum.dashboard.background import Background, config_stamp
from somtum.features.usage import amounts, totals
from somtum.kit import fence
from somtum.kit.wording import plural
from somtum.llm import prices
from somtum.memory import render
from somtum.model import Kind, SomtumError
from somtum.projects import Project, file_paths, names
from somtum.store import database, memories

ALL = "all"
PAGE = 50
_LISTS = {
    "/": "Overview",
    "/memories": "Memories",
    "/sessions": "Sessions",
    "/review": "Review",
    "/history": "History",
    "/explain": "Recall",
}
_DETAILS = {"/memory": "/memories", "/session": "/sessions", "/history/session": "/history"}
_OF_ONE_PROJECT = ("/memories", "/review", "/explain")
_FILTERS = ("q", "kind", "view", "agent", "order", "state", "reason")
"""Those that mean the same in any project."""
_KEPT = (*_FILTERS, "project", "days", "file", "files", "offset", "id", "back")


def _plain(value: object) -> object:
    return fence.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _moment(at: float | datetime) -> str:
    local = at.astimezone() if isinstance(at, datetime) else datetime.fromtimestamp(at)
    return f"{local.day} {local:%b %Y, %H:%M}" if at else "unknown"


def _agent_title(name: str) -> str:
    return harness.title if (harness := registry.harnesses().get(name)) else name


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("somtum.dashboard"),
    extensions=["jinja2.ext.do"],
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
    "day": lambda day: f"{day.day} {day:%b %Y}",
    "age": lambda at: render.age(at.timestamp()),
    "agent": _agent_title,
    "words": lambda name: name.replace("_", " "),
}
_templates.globals |= {
    "plural": plural,
    "page_size": PAGE,
    "pages": _LISTS,
    "periods": periods.NAMES,
    "kinds": get_args(Kind),
    "price_note": prices.NOTE,
    "unpriced_note": totals.unpriced_note,
}


def load_templates() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)


def version(background: Background) -> str:
    """Changes when what the pages show is likely to have."""
    return f"{database.changes_by_others()} {memories.version()} {config_stamp()} {background.catching_up}"


class PageRequest:
    """One request, with the project that it is about."""

    def __init__(self, raw: Request, form: list[tuple[str, str]]) -> None:
        self.query, self.form, self.path = raw.query_params, ImmutableMultiDict(form), raw.url.path
        self.token: str = raw.app.state.token
        self.started_in: Project = raw.app.state.project
        self.project = self.started_in
        self.projects = {self.project.id: self.project}
        self._background: Background = raw.app.state.background
        self.version, self.catching_up = "", False
        of_detail = (owner for path, owner in _DETAILS.items() if f"{self.path}/".startswith(f"{path}/"))
        self.section = self.path if self.path in _LISTS else next(of_detail, "/")
        """The list that this page belongs to."""
        self.may_show_all = self.section not in _OF_ONE_PROJECT
        self.everywhere = self.may_show_all and self.query.get("project") == ALL

    def load(self) -> None:
        """The project that it was started in is seen from that work tree, whichever was registered last."""
        self.version, self.catching_up = version(self._background), self._background.catching_up
        self.projects = {each.id: each for each in projects.known()} | self.projects
        self.project = self.projects.get(self.query.get("project", ""), self.project)
        projects.settings(self.project.id)  # A mistake in them is then named on every page.

    @cached_property
    def names(self) -> dict[str, str]:
        return names.of([*self.projects.values(), self.project])

    @property
    def chosen(self) -> str:
        return ALL if self.everywhere else self.project.id

    @property
    def project_id(self) -> str | None:
        return None if self.everywhere else self.project.id

    @property
    def offset(self) -> int:
        return self.number("offset")

    def number(self, name: str) -> int:
        text = self.query.get(name, "")
        return int(text) if text.isdecimal() and len(text) < 9 else 0

    def choice(self, name: str, among: Collection[str], default: str = "") -> str:
        return self.query[name] if self.query.get(name) in among else default

    def days(self, default: str) -> str:
        return self.choice("days", periods.NAMES, default)

    def since(self, default: str) -> float:
        return periods.start(self.days(default))

    def file(self, path: str) -> str:
        """A path from a form, as it is stored."""
        if name := file_paths.relative(path, self.project.root):
            return name
        raise SomtumError(f"{path} is not inside this project. Name one of its files.")

    def command(self, advised: str) -> str:
        """Commands are pasted where the dashboard was started, so those for another project name its folder."""
        if self.project.id == self.started_in.id or not self.project.root.is_dir():
            return advised
        there = shlex.join(["somtum", "-C", str(self.project.root)])
        return re.sub(r"(?:^|(?<= && ))somtum(?= )", lambda _: there, advised)

    def link(self, path: str, /, **query: object) -> str:
        """It keeps the project and the period. A page about one thing also gets the way back to its list."""
        given = {"project": self.chosen, "days": self.days(""), "back": None if path in _LISTS else self._way_back}
        return _address(path, given | query | {"token": self.token})

    def again(self, **changes: object) -> str:
        """This page, from its start, with some things changed."""
        return self.link(self.path, **{**self._kept, "offset": None, **changes})

    def in_project(self, id: str) -> str:
        filters = {name: self.query.get(name) for name in _FILTERS if self.path == self.section}
        return self.link(self.section, **filters, project=id)

    @property
    def back(self) -> tuple[str, str]:
        """The name and the address of the list that led here, as it was left."""
        path, _, query = self._way_back.partition("?")
        kept = {name: value for name, value in parse_qsl(query) if name in _KEPT}
        return (
            (_LISTS[path], self.link(path, **kept))
            if path in _LISTS
            else (_LISTS[self.section], self.link(self.section))
        )

    @cached_property
    def _kept(self) -> dict[str, str]:
        return {name: value for name, value in self.query.items() if name in _KEPT}

    @cached_property
    def _way_back(self) -> str:
        here = {**self._kept, "project": self.chosen, "back": None}
        return _address(self.path, here) if self.path in _LISTS else self.query.get("back", "")

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        return HTMLResponse(_templates.get_template(template).render(request=self, **values), status)

    def go(self, path: str, /, **query: object) -> Response:
        return RedirectResponse(self.link(path, **query), 303)


def _address(path: str, query: Mapping[str, object]) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}"


def endpoint(page: Callable[[PageRequest], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Pages run one at a time on the server's own thread, as Somtum's caches expect."""

    async def answer(raw: Request) -> Response:
        request = PageRequest(raw, parse_qsl((await raw.body()).decode(errors="replace"), keep_blank_values=True))
        try:
            with raw.app.state.background.paused():
                request.load()
                return page(request)
        except SomtumError as error:
            message, status = str(error), 404 if page is _no_such_page else 400
        except database.Error as error:
            message, status = f"The database cannot be used: {error}. Try: somtum doctor", 503
        except OSError as error:
            message, status = f"{error}. Try: somtum doctor", 503
        if "x-live" in raw.headers:  # A script asked, and shows it in the page that is open.
            return PlainTextResponse(message, status)
        return request.page("problem.html", status, message=message)

    return answer


def _no_such_page(request: PageRequest) -> Response:
    raise SomtumError("There is no such page.")


async def no_such_page(raw: Request, error: Exception) -> Response:
    return await endpoint(_no_such_page)(raw)


async def changes(raw: Request) -> Response:
    """An open page asks every few seconds, and is fetched again if the answer is new."""
    raw.app.state.background.wake()
    try:
        return PlainTextResponse(version(raw.app.state.background))
    except database.Error:
        return PlainTextResponse("")
