"""`limits` and `statusline`: how near the plans' limits are."""

import click

from somtum.cli import options, output
from somtum.cli.usage import scan
from somtum.features.usage import limit_text, statusline
from somtum.llm import limits
from somtum.sessions import counting

_NONE = (
    "No agent has reported a limit. Only plans have them, and API keys do not. "
    "Some agents report only to their status line: somtum init --statusline"
)


@click.command()
@options.as_json
def limits_command(as_json: bool) -> None:
    """Show the plans' usage windows, as the agents last reported them. It uses no login and no network."""
    scan()
    windows = limits.windows()
    if as_json:
        return output.json(windows)
    if not windows:
        return output.paragraph(_NONE)
    headings = ["Agent", "Window", ">Used", "Resets", "Reported", "*Pace"]
    return output.table(headings, map(limit_text.described, windows))


@click.command()
@click.option("--scan", "only_scan", is_flag=True, hidden=True)
def statusline_command(only_scan: bool) -> None:
    """Print one line for an agent's status line, from its JSON on stdin.

    It shows the context's size, the session's and today's cost, the limits, and what the next prompt will cost once the
    cache expires. To set it up: somtum init --statusline
    """
    if only_scan:
        counting.scan()
    else:
        statusline.main()
