"""`history` and `handoff`."""

import difflib
import gc
import os
import sys
from datetime import UTC, datetime
from functools import cache

import click
from msgspec.structs import asdict

from somtum import registry
from somtum.cli import options, output
from somtum.features.history import handoff, indexing, lookup, plugin, sharing
from somtum.hookspecs import Harness, Project
from somtum.kit import fence, programs
from somtum.kit.wording import plural
from somtum.model import SomtumError
from somtum.store import database, history, ledger
from somtum.store.history import Session

_all_projects = click.option("--all-projects", is_flag=True, help="Not only this project.")
_agents = options.completing(registry.harnesses)


@click.group()
def history_command() -> None:
    """Search, read and erase past sessions, of every agent."""


def _update(project: Project | None) -> None:
    jobs = indexing.due(project)
    done = indexing.run_all(jobs, project)
    for _ in output.tracked(done, len(jobs), "Indexing sessions") if len(jobs) > indexing.MANY else done:
        pass


def _readable() -> sharing.Allowed:
    """Which sessions may be printed. The first that may not is mentioned on stderr."""
    allowed = sharing.in_shell(options.directory())

    @cache
    def mention() -> None:
        titles = " and ".join(each.title for each in sharing.shell_agents())
        output.progress(
            f"This command runs in {titles}, so it leaves out the sessions that privacy.agents or their route keeps "
            "from that agent. The user can read them in a terminal of their own."
        )

    def readable(session: Session) -> bool:
        if not (found := allowed(session)):
            mention()
        return found

    return readable


def _about(session: Session, at: float) -> dict[str, object]:
    from somtum.features.history import searching

    return {
        "session": session.id,
        "agent": session.agent,
        "at": datetime.fromtimestamp(at, UTC),
        "branch": session.branch,
        "title": session.title,
        "directory": session.directory,
        "resume": searching.resume_command(session, options.directory()),
    }


class _WithDashesInQuery(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A scrap such as `--- FAIL` or `-Werror` is a query, unless it is an option or a slip for one."""
        names = [name for parameter in self.get_params(ctx) for name in parameter.opts]

        def is_scrap(argument: str) -> bool:
            name = argument.partition("=")[0].rstrip("0123456789")
            return name.startswith("-") and name != "-" and not difflib.get_close_matches(name, names, cutoff=0.8)

        # After a space, it no longer looks like an option.
        return super().parse_args(ctx, args if "--" in args else [" " * is_scrap(each) + each for each in args])


@history_command.command("search", cls=_WithDashesInQuery)
@click.argument("query", nargs=-1, required=True)
@click.option("-k", metavar="N", type=click.IntRange(1, 1000), default=5, help="How many sessions. The default is 5.")
@_all_projects
@click.option("--agent", "agents", multiple=True, metavar="NAME", shell_complete=_agents, help="Only this agent's.")
@click.option("--since", type=options.Moment(), default=0.0, help="Only sessions active since: 7d, or 2027-01-31.")
@options.as_json
def search(
    query: tuple[str, ...], k: int, all_projects: bool, agents: tuple[str, ...], since: float, as_json: bool
) -> None:
    """Find past sessions by a question, keywords, part of an error or a path."""
    from somtum.features.history import searching

    if not (text := " ".join(query).strip()):
        raise click.UsageError("The query is empty.")
    project, names = options.project(), {registry.harness(name).name for name in agents}
    if not (all_projects and plugin.on_anywhere()):
        searching.require_on(project)
    _update(None if all_projects else project)
    searching.warm_up(project)
    readable = _readable()

    def only(session: Session) -> bool:
        return (not names or session.agent in names) and readable(session)

    results = searching.search(project, text, k=k, all_projects=all_projects, since=since, only=only)
    # Skipping Python's collection at exit saves a tenth of the time. But the database must then be closed by hand.
    gc.freeze()
    click.get_current_context().call_on_close(database.db.close)
    if as_json:
        return output.json(
            [_about(each.session, each.at) | {"turn": each.turn, "snippet": each.marked(str)} for each in results]
        )
    styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for each in results:
        session = each.session
        output.line(lookup.heading(session, each.at) + (f"  {session.root}" if all_projects else ""), bold=True)
        output.line(f"  {session.title}", dim=True)
        if styled:
            click.echo("  " + each.marked(lambda text: click.style(text, fg="yellow", bold=True)))
        else:
            output.line(f"  {each.marked()}")
        output.line(f"  read:   {lookup.command_to_read(session, each.turn)}", dim=True)
        resume = searching.resume_command(session, options.directory())
        output.line(f"  resume: {resume or 'no longer possible, since the agent has deleted it'}\n", dim=True)
    if not results:
        output.line("No session matches." + ("" if all_projects else " Try other words, or --all-projects."))
    return None


@history_command.command("show")
@click.argument("session")
@click.option("--around", metavar="N", type=click.IntRange(1, 10**9), help="Only turn N, and five on each side.")
@options.as_json
def show(session: str, around: int | None, as_json: bool) -> None:
    """Read a session's stored turns. Give its id, or the start of it."""
    project = options.project()
    _update(project)
    if not (stored := lookup.sessions(None)):
        from somtum.features.history import searching

        searching.require_on(project)
    found = lookup.by_id(session, ((each.id, each) for each in stored))
    if not _readable()(found):
        raise SomtumError("That session is withheld from this agent.")
    turns = lookup.turns(found, around)
    if as_json:
        rows = [asdict(each) | {"at": datetime.fromtimestamp(each.at, UTC)} for each in turns]
        return output.json(_about(found, found.at) | {"turns": rows})
    output.line(f"{lookup.heading(found)}  {plural(found.length, 'turn')}", bold=True)
    for each in turns:
        label = f"{each.turn:>{len(str(found.length))}} {each.role:<8}"
        output.paragraph(each.text, label=label, colour="yellow" if each.turn == around else None)
    return None


@history_command.command("forget")
@click.argument("sessions", metavar="[SESSION]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="All of this project's history so far.")
@click.option("--all-projects", is_flag=True, help="With --all: every project's.")
@options.dry_run
@options.yes
@options.as_json
def forget(
    sessions: tuple[str, ...], everything: bool, all_projects: bool, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Erase sessions from history for good. Their transcripts, and memories from them, stay."""
    from somtum.features.history import erasing

    if bool(sessions) == everything or (all_projects and not everything):
        raise click.UsageError("Give sessions, or else --all.")
    project = options.project()
    chosen = erasing.find(sessions) if sessions else []
    count = len(chosen) or sum(bool(each.length) for each in history.listed(None if all_projects else project.id))
    if chosen and not dry_run:
        options.confirm(f"Erase {plural(count, 'session')} from history for good?", yes)
        erasing.forget(chosen)
    elif not dry_run:
        where = "all projects" if all_projects else project.name
        options.confirm(f"Erase the history of {where} ({plural(count, 'session')}) for good?", yes)
        everywhere = {job.project.id for job in indexing.transcripts(None)} if all_projects else set()
        erasing.forget_all(everywhere | set(history.oldest_by_project()) if all_projects else [project.id])
    if as_json:
        return output.json({"erased": count})
    return output.line(f"{'Would erase' if dry_run else 'Erased'} {plural(count, 'session')} from history.")


class _WithAgentArguments(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """What follows -- is the agent's."""
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["arguments"] = args[split + 1 :]
        return rest


@click.command(cls=_WithAgentArguments)
@click.argument("session", required=False)
@click.option("--to", "agent", metavar="AGENT", shell_complete=_agents, help="Start this agent with the note.")
@options.as_json
def handoff_command(session: str | None, agent: str | None, as_json: bool, arguments: list[str]) -> None:
    """Summarise the latest session here, so that another agent can continue it.

    With --to, any arguments after -- are passed to that agent.
    """
    if (agent and as_json) or (arguments and not agent):
        raise click.UsageError("--to takes no --json." if agent else "What follows -- needs --to.")
    project, harness = options.project(), registry.harness(agent) if agent else None
    if not project.settings.enabled:
        raise SomtumError("Somtum is switched off in this project. To turn it on: somtum config set enabled true")
    readable = _readable()
    found = handoff.named(project, session, readable) if session else handoff.latest(project, None, readable)
    if not found:
        raise SomtumError(f"No session in {project.root} has anything to hand off. To name one: somtum handoff SESSION")
    if harness:
        _start(harness, project, found, arguments)
    elif as_json:
        output.json({"session": found.session.id, "agent": found.session.agent, "text": found.text})
    else:
        click.echo(found.text, nl=False)


def _start(harness: Harness, project: Project, found: handoff.Handoff, arguments: list[str]) -> None:
    from somtum.kit import foreground, off_switch

    title, session = harness.title, found.session
    if not project.settings.privacy.allows(harness.name):
        raise SomtumError(f"privacy.agents keeps this project's sessions from {title}. Change it, or choose another.")
    if off_switch.says_off(os.environ):
        raise SomtumError(f"With SOMTUM_DISABLE set, {title} would not get the note. Unset it.")
    program = programs.find(harness.program or harness.name, f"Install {title}, or choose another agent.")
    if not harness.installed():
        output.progress(f"Somtum is not set up in {title}, unless as a plugin. Run: somtum init --agent {harness.name}")
    output.progress(fence.printable(f"Handing {session.agent} session {session.id} to {title}: {session.title}"))
    output.progress("Tell it to continue. If its hooks are not trusted yet, approve them, or ask it to call history.")
    with handoff.pending(project, harness.name, found) as waiting:
        status = foreground.run([program, *arguments], options.directory(), os.environ)[0]
        if waiting.exists():
            output.progress(f"{title} did not get the note: none of Somtum's hooks ran in it. Try: somtum doctor")
    ledger.count_pending()  # The ledger holds the note's text until it is counted.
    database.empty_wal()
    foreground.exit_as(status)
