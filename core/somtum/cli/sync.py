"""`sync`."""

import time

import click
import msgspec

from somtum.cli import options, output
from somtum.features.sync import exchange, links, remote, status
from somtum.features.sync.exchange import Outcome
from somtum.features.sync.links import Link
from somtum.kit.wording import plural
from somtum.memory import transaction
from somtum.model import SomtumError
from somtum.store import memories

TIME_LIMIT = 600
_PREVIEWED = 20
_NEXT = {
    "not_agreed": " Run: somtum sync",
    "declined": " To send it after all: somtum sync -y",
    "nameless": " Name it on each: somtum config set sync.name NAME",
}


@click.command()
@click.argument("action", type=click.Choice(["push", "pull", "status"]), required=False)
@click.option("--global", "only_global", is_flag=True, help="Only the global memories, and not this project.")
@options.dry_run
@options.yes
@options.as_json
def sync_command(action: str | None, only_global: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Share memories through git or PostgreSQL: both ways, unless you say push or pull.

    \b
    With a team, for this project:  somtum config set sync.remote URL
    Between your own machines:      somtum config set --global sync.remote URL
    """
    project = options.project()
    found = links.of() if only_global else links.of(project)
    if action == "status" and (found or as_json):
        return _show_status(found, as_json)
    if not found:
        advice = f"No remote is set. Run: somtum config set{' --global' * only_global} sync.remote URL"
        if action == "status":
            return output.line(advice)
        raise SomtumError(advice)
    if dry_run:
        return _show_plan([] if action == "pull" else found, as_json)
    return _run(found, action, yes, as_json)


def _heading(link: Link) -> str:
    whose = "your own" if link.personal else "the project's"
    return f"{link.subject}, with {whose} remote {link.address}"


def _standing(each: status.Status) -> str:
    return each.summary + _NEXT.get(each.state, "")


def _show_status(found: list[Link], as_json: bool) -> None:
    statuses = [status.of(link) for link in found]
    if as_json:
        return output.json(statuses)
    for link, each in zip(found, statuses, strict=True):
        output.line(_heading(link), bold=True)
        colour = "red" if each.failure else None
        output.paragraph(_standing(each), label="  ", colour=colour)
    return None


def _leaving(link: Link) -> list[dict[str, str]]:
    text = exchange.validator(link).without_paths
    return [{"id": each.id, "title": text(each.title), "body": text(each.body)} for each in exchange.leaving(link)]


def _preview(link: Link, limit: int | None) -> list[str]:
    leaving, author = _leaving(link), "" if link.personal else exchange.author(link)
    lines = [
        _heading(link),
        f"  {plural(len(leaving), 'memory', 'memories')} to send{author and ' as '}{author}",
    ]
    for each in leaving[:limit]:
        body = [f"{'':<12}{line}" for line in each["body"].splitlines()] if limit is None else []
        lines += [f"  {each['id'][: memories.SHORT_ID]:<8}  {each['title']}", *body]
    return lines + (["  To see them all in full: somtum sync --dry-run"] if limit and leaving else [])


def _show_plan(found: list[Link], as_json: bool) -> None:
    found = [link for link in found if not links.is_nameless(link)]
    if as_json:
        return output.json([msgspec.structs.asdict(status.of(link)) | {"memories": _leaving(link)} for link in found])
    return output.line("\n".join(line for link in found for line in _preview(link, None)) or "Nothing would be sent.")


def _ask(link: Link, yes: bool) -> None:
    """Show what the first push would send, and note the user's agreement."""
    output.progress("\n".join(_preview(link, _PREVIEWED)))
    if link.personal and not link.project:
        output.progress("  Agents will trust all memories on that remote as your own, so do not share it.")
    options.confirm("Sync now, and from now on in the background?", yes)
    link.agree()


def _sync(link: Link, action: str | None, yes: bool) -> Outcome:
    if links.is_nameless(link) or (link.state.declined and not yes):
        return Outcome()
    try:
        if action != "pull" and not (link.state.agreed or link.address.problem):
            _ask(link, yes)
    except click.Abort as declined:
        if isinstance(declined.__context__, KeyboardInterrupt):
            raise
        link.note(declined=link.personal and link.project is not None)
        return Outcome()
    except SomtumError as error:
        return Outcome(failure=str(error))
    with transaction.batch(), remote.alone(wait=True):
        return exchange.sync(link, time.monotonic() + TIME_LIMIT, pull=action != "push", push=action != "pull")


def _run(found: list[Link], action: str | None, yes: bool, as_json: bool) -> None:
    """One link that fails or is declined does not hold up the others."""
    outcomes = [(link, _sync(link, action, yes)) for link in found]
    if as_json:
        asdict = msgspec.structs.asdict
        output.json([asdict(status.of(link)) | asdict(outcome) for link, outcome in outcomes])
    for link, outcome in () if as_json else outcomes:
        if not outcome.failure:
            output.line(_heading(link), bold=True)
            output.paragraph(_said(link, outcome, action), label="  ")
    failures = [f"{link.address}: {outcome.failure}" for link, outcome in outcomes if outcome.failure]
    if failures:
        *others, last = dict.fromkeys(failures)
        for failure in others:
            output.progress(f"Error: {failure}")
        raise SomtumError(last)


def _said(link: Link, outcome: Outcome, action: str | None) -> str:
    if links.is_nameless(link) or link.state.declined or not (action == "pull" or link.state.agreed):
        return _standing(status.of(link))
    refused = f" Skipped {outcome.refused:,} as invalid or too large: see hook.log." if outcome.refused else ""
    return f"Sent {outcome.sent:,}, received {outcome.received:,}.{refused}"
