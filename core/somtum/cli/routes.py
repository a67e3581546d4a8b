"""`routes`."""

import click

from somtum import config
from somtum.cli import options, output
from somtum.llm import payers, routes, session_routes
from somtum.model import SomtumError
from somtum.runtime import installation
from somtum.store import database, stored_sessions


@click.group(invoke_without_command=True)
@click.pass_context
def routes_command(context: click.Context) -> None:
    """Show the providers and accounts that your sessions ran on, and choose where each one's text is sent."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@routes_command.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List each route, and the backend that reads its sessions."""
    settings = options.project().settings
    reasons = " ".join(session.reason for session in stored_sessions.unfinished())
    listed = [
        each
        for each in routes.listed(settings)
        if each.route != session_routes.NOT_RECORDED or each.id in reasons or each.id in settings.routes
    ]
    if as_json:
        output.json(listed)
    elif not listed:
        output.line("No session's route has been recorded yet.")
    else:
        rows = [(each.id, each.agent, each.backend or "waits", each.description) for each in listed]
        output.table(["route", "agent", "read by", "*ran on"], rows)
        if not all(each.backend for each in listed):
            output.line("To allow one: somtum routes allow ROUTE")


@routes_command.command("allow")
@click.argument("route")
@click.option(
    "--through",
    metavar="BACKEND",
    shell_complete=options.completing(installation.backend_names),
    help="Send its sessions to this backend instead. `local` sends nothing.",
)
@click.option("--model", metavar="NAME", help="The model to ask for.")
@click.option("--base-url", metavar="URL", help="The server, with --through openai or anthropic.")
@click.option("-y", "--yes", is_flag=True, expose_value=False, help="Accepted for scripts. It never asks.")
def allow(route: str, through: str | None, model: str | None, base_url: str | None) -> None:
    """Extract the sessions that run on ROUTE, through that same provider and account. This applies to all projects."""
    database.connect()
    settings = config.load()
    if through and through not in (names := [each for each in installation.backend_names() if each != payers.AGENT]):
        raise SomtumError(f'No backend is called "{through}". Choose from: {", ".join(names)}.')
    found = routes.find(settings, route)
    allowed = routes.proposal(found, through, model, base_url)
    routes.allow(allowed)
    stored_sessions.retry_now(failed_too=False)
    output.paragraph(f"Sessions on {found.description} now go to {allowed.backend}.")
    output.paragraph(installation.who_pays(allowed.backend, settings, allowed))
    output.line("To extract those that wait: somtum capture")


@routes_command.command("revoke")
@click.argument("route")
def revoke(route: str) -> None:
    """Undo `allow`."""
    routes.revoke(route)
    output.line(f"Route {route} is no longer allowed.")
