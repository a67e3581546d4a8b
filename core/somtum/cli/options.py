"""What commands share on the way in: the project, common options, times, and asking first."""

import re
import sys
import time
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from somtum.model import Kind, SomtumError

if TYPE_CHECKING:
    from somtum.projects import Project

as_json = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
dry_run = click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")

KINDS = click.Choice(get_args(Kind), case_sensitive=False)
_SECONDS = {"s": 1, "h": 3600, "d": 86_400, "w": 604_800}  # No "m": some would mean minutes, and some months.


def completing(names: Callable[[], Iterable[str]]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Shell completion from names that are looked up only when it is asked for."""
    return lambda context, parameter, start: [name for name in names() if name.startswith(start)]


def directory() -> Path:
    """The working directory, or the one given with -C."""
    try:
        return Path(click.get_current_context().find_root().obj or ".").resolve()
    except FileNotFoundError:
        raise SomtumError("The working directory no longer exists. Change to one that does.") from None


def project() -> "Project":
    """The current project. This opens the database."""
    from somtum import projects
    from somtum.store import database

    database.connect()
    return projects.up_to_date_at(directory())


def project_files(project: "Project", paths: tuple[str, ...]) -> tuple[str, ...]:
    """Files named on the command line, as they are stored."""
    from somtum.projects import file_paths

    names = []
    for path in paths:
        base = project.root if (project.root / path).exists() and not (directory() / path).exists() else directory()
        if (name := file_paths.relative(str(base / path), project.root)) is None:
            raise SomtumError(f"{path} is not inside {project.root}. Name a file of this project.")
        names.append(name)
    return tuple(names)


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def confirm(question: str, yes: bool) -> None:
    """Return only if the user agrees."""
    if yes:
        return
    if not has_terminal():
        raise SomtumError(f"{question} There is no terminal to ask on, so nothing was done. To agree, add -y.")
    click.confirm(question, abort=True, err=True)


class Moment(click.ParamType):  # type: ignore[type-arg]
    """A duration ago or a local date, as seconds since the epoch. With `end`, a date includes its whole day."""

    name = "when"

    def __init__(self, *, end: bool = False) -> None:
        self.end = end

    def convert(self, value: str | float, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if not isinstance(value, str):
            return value
        if match := re.fullmatch(r"(\d{1,6})([shdw])", value):
            return max(time.time() - int(match[1]) * _SECONDS[match[2]], 0)
        try:
            day = date.fromisoformat(value) + timedelta(days=self.end)
            return datetime(day.year, day.month, day.day).timestamp()
        except (ValueError, OverflowError):
            self.fail(f'"{value}" is neither a duration (12h, 7d, 4w) nor a date (2027-01-31).', param, ctx)
