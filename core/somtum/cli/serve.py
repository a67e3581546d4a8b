"""`somtum serve`: the dashboard."""

import click

from somtum.cli import options
from somtum.dashboard import server


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65_535), default=0, metavar="PORT", help="By default, any free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
def serve_command(port: int, no_open: bool) -> None:
    """Open a local page that shows what the agents remember and where their tokens went."""
    server.serve(options.project(), port, open_browser=not no_open)
