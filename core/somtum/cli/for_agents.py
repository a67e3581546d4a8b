"""The commands that agents run: `mcp`, `hook` and `tool`."""

import gc
import sys
from importlib.metadata import version

import click

from somtum.cli import options
from somtum.kit import jsonl
from somtum.model import Event, SomtumError

_agent = click.option("--agent", default="mcp", metavar="NAME", help="The agent that is being served.")


@click.command()
@_agent
def mcp_command(agent: str) -> None:
    """Run the MCP server on stdio: recall, get, remember, update, forget, history and stats."""
    gc.disable()  # The SDK's import makes many objects and no garbage.
    from somtum.mcp import server

    gc.freeze()
    gc.enable()
    server.serve(agent, str(options.directory()), version("somtum"))


@click.command()
@click.argument("agent")
@click.option("--stream", is_flag=True, help="One payload a line and one reply a line, until stdin ends.")
def hook_command(agent: str, stream: bool) -> None:
    """Answer an agent's hook: its JSON on stdin, the reply on stdout. Always exits 0."""
    from somtum.runtime import engine

    engine.main([agent, *(["--stream"] if stream else [])])


@click.command()
@click.argument("name")
@_agent
@click.option("--session", default="")
def tool_command(name: str, agent: str, session: str) -> None:
    """Call one of the MCP server's tools, with its arguments as a JSON object on stdin."""
    from somtum.mcp import tools

    arguments = jsonl.decode(sys.stdin.buffer.read().strip() or b"{}", jsonl.OBJECT)
    if arguments is None:
        raise SomtumError("The arguments are not a JSON object. Fix them.")
    click.echo(
        tools.call(name, arguments, Event(agent=agent, session=session, directory=str(options.directory()))), nl=False
    )
