"""History's questions in other commands: `init` asks to turn it on, and `config` offers to erase it."""

from datetime import date

import click

from somtum import projects
from somtum.cli import options, output
from somtum.config import home
from somtum.features.history import consent, erasing
from somtum.kit.wording import plural
from somtum.sessions import queue
from somtum.store import database, history

_LISTED = 12
_TURN_ON = "To turn it on: somtum config set --global history.enabled true"
_ASKED = "history.asked"
"""A file that says that `init` has run here, also after `uninstall`."""


def ask(*, yes: bool, first: bool) -> None:
    """`yes` agrees only in a `first` init. A choice that the user has made stays."""
    first = first and not home.path(_ASKED).exists()
    (home.folder() / _ASKED).touch(0o600)
    if consent.is_decided():
        return
    output.line("History", bold=True)
    if not (first if yes else options.has_terminal()):
        output.paragraph(f"It is off, so past sessions cannot be searched. {_TURN_ON}", label="  ")
        return
    output.paragraph(
        "Somtum can keep the redacted text of your sessions on this machine, to search them and to hand work from one "
        "agent to another. Their text can then reach any of your agents in that project, and so that agent's vendor.",
        label="  ",
    )
    folders = consent.folders()
    for each in folders[:_LISTED]:
        dates = " to ".join(dict.fromkeys(str(date.fromtimestamp(at)) for at in (each.first, each.last)))
        output.line(f"    {each.root}: {plural(each.sessions, 'session')}, {dates}")
    if rest := folders[_LISTED:]:
        output.paragraph(f"and {', '.join(each.root.name for each in rest)}", label="    ")
    consent.decide(agreed := yes or click.confirm("Turn history on?", err=True))
    if agreed and folders:
        queue.wake_worker()
    started = "It is on, and indexing has begun. Try: somtum history search QUERY" if folders else "It is on."
    output.paragraph(started if agreed else f"It stays off. {_TURN_ON}", label="  ")


def changed(scope: str | None) -> None:
    """After a `history` setting has changed, in a project or globally."""
    database.connect()
    stored = [each for each in history.listed(scope) if each.length]
    off = {id for id in {each.project for each in stored} if not projects.settings(id).history.enabled}
    if stored or projects.settings(scope).history.enabled:
        queue.wake_worker()
    if not off:
        return
    count = plural(sum(each.project in off for each in stored), "session")
    if options.has_terminal() and click.confirm(f"History still holds {count}. Erase them for good?", err=True):
        erasing.forget_all(off)
        output.line(f"Erased {count} from history.")
    else:
        command = "somtum history forget --all" + ("" if scope else " --all-projects")
        output.paragraph(f"History still holds {count}, which no agent is given. To erase them: {command}")
