"""The table of commands. Each is imported only when it runs, which keeps `--help` quick."""

import os
import sys
from pkgutil import resolve_name

import click

from somtum import registry, store
from somtum.config import home
from somtum.kit import fence
from somtum.model import Command, SomtumError

GROUPS = {
    "Set up": [
        ("init", "setup", "Set up every agent on this machine."),
        ("uninstall", "setup", "Remove what init added. Your data stays."),
        ("demo", "demo", "Try Somtum on example sessions."),
        ("doctor", "setup", "Find problems, and show how to fix them."),
        ("repair", "repair", "Recover a damaged database."),
        ("config", "config", "Read and change settings."),
        ("project", "project", "List, link, join and split projects."),
        ("completion", "setup", "Print a shell completion script."),
    ],
    "Memories": [
        ("remember", "edit", "Store a memory."),
        ("search", "search", "Find memories."),
        ("list", "browse", "List memories, newest first."),
        ("show", "browse", "Show a memory, its source and its history."),
        ("edit", "edit", "Change a memory."),
        ("review", "review", "Step through new, conflicting and stale memories."),
        ("brief", "explain", "Show what a new session is given."),
        ("explain", "explain", "Show what a prompt, file or command would get, and why."),
        ("forget", "forget", "Stop using memories. This can be undone."),
        ("restore", "forget", "Bring back a forgotten or replaced memory."),
        ("purge", "forget", "Erase forgotten memories for good."),
        ("reset", "forget", "Erase this project's memories and history."),
        ("export", "import_export", "Write memories as JSON or Markdown."),
        ("import", "import_export", "Read memories from a file or another tool."),
        ("reindex", "search", "Download the embedding model and rebuild indexes."),
        ("suggest-claude-md", "promote", "Copy the most used memories to CLAUDE.md or AGENTS.md."),
        ("sync", "sync", "Share memories through git or PostgreSQL."),
    ],
    "History": [
        ("history", "history", "Search, read and erase past sessions."),
        ("handoff", "history", "Continue the latest session in another agent."),
    ],
    "Capture": [
        ("backfill", "capture", "Extract memories from past sessions."),
        ("capture", "capture", "Extract memories from waiting sessions now."),
        ("routes", "routes", "Choose which accounts may read your sessions."),
        ("sessions", "sessions", "Show each session's status."),
    ],
    "Tokens": [
        ("stats", "usage", "Show what Somtum itself cost and saved."),
        ("tokens", "tokens", "Show where one session's tokens went."),
        ("usage", "usage", "Show all agents' token use over time."),
        ("limits", "limits", "Show how much of your plans' limits is used."),
        ("lessons", "lessons", "List and test lessons (Markdown tips for agents)."),
        ("cache", "cache", "List or clear cached answers."),
        ("serve", "serve", "Open the dashboard."),
    ],
    "For agents": [
        ("mcp", "for_agents", "Run the MCP server on stdio."),
        ("statusline", "limits", "Print one line for an agent's status line."),
        ("hook", "for_agents", "Answer an agent's hook."),
    ],
    "": [("worker", "capture", ""), ("tool", "for_agents", "")],  # Somtum's own processes run these.
}


_MAY_SYNC = {"sync", "worker", "capture", "backfill", "doctor", "serve", "reset"}


def _built_in() -> dict[str, list[Command]]:
    return {
        title: [
            Command(name, summary, f"somtum.cli.{module}:{name.replace('-', '_')}_command")
            for name, module, summary in rows
        ]
        for title, rows in GROUPS.items()
    }


def _listed() -> dict[str, list[Command]]:
    groups = {title: commands for title, commands in _built_in().items() if title}
    return groups | {"From plugins": registry.commands()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [command.name for commands in _listed().values() for command in commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        built_in = {command.name: command for group in _built_in().values() for command in group}
        command = built_in.get(cmd_name) or next((each for each in registry.commands() if each.name == cmd_name), None)
        if cmd_name in built_in.keys() - _MAY_SYNC:
            store.go_without_postgres()
        return resolve_name(command.target) if command else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not self.get_command(ctx, args[0]):
            import difflib

            close = difflib.get_close_matches(args[0], self.list_commands(ctx), n=1)
            ctx.fail(f'No command is called "{args[0]}".' + (f" Did you mean {close[0]}?" if close else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _listed().items():
            if commands:
                with formatter.section(title):
                    formatter.write_dl([(command.name.ljust(17), command.summary) for command in commands])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "directory",
    type=click.Path(exists=True, file_okay=False),
    help="Act on the project in this directory.",
)
@click.version_option(package_name="somtum", message="somtum %(version)s")
@click.pass_context
def somtum(context: click.Context, directory: str | None) -> None:
    """Give your coding agents one memory, and see where their tokens go."""
    context.obj = directory


def run() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream:
            stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(somtum(prog_name="somtum", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        cause = error.format_message()
        cause += "" if cause.endswith((".", "?", "?)")) else "."
        _fail(f"{cause} Try: {error.ctx.command_path if error.ctx else 'somtum'} --help", 2)
    except click.ClickException as error:
        _fail(error.format_message())
    except click.Abort:
        click.echo("Stopped.", err=True)
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)
    except SomtumError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename or 'The system refused'}: {error.strerror or error}. Check it and try again.")
    except Exception as error:
        if os.environ.get("SOMTUM_DEBUG"):
            raise
        home.log_failure("in a command", error)
        if type(error).__module__ in ("sqlite3", "peewee"):
            _fail(f"{home.path('somtum.db')}: {error}. Try: somtum {'repair' if home.is_damage(error) else 'doctor'}")
        _fail(f"Unexpected {type(error).__name__}. Run it again with SOMTUM_DEBUG=1 to see where, and report it.")


def _fail(message: str, status: int = 1) -> None:
    click.echo(f"Error: {' '.join(fence.printable(message).split())}", err=True)
    sys.exit(status)
