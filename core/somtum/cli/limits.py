"""`limits` and `statusline`: how near the plans' limits are."""

import time

import click

from somtum.cli import options, output
from somtum.cli.usage import scan
from somtum.features.usage import statusline
from somtum.features.usage.amounts import clock, duration
from somtum.llm import limits
from somtum.sessions import counting

_NONE = (
    "No agent has reported a limit. Only plans have them, and API keys do not. "
    "Some agents tell only their status line: somtum init --statusline"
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
    return output.table(["Agent", "Window", ">Used", "Resets", "Read", "*Pace"], map(_row, windows))


def _row(window: limits.Window) -> list[str]:
    now, name = time.time(), f"{limits.length(window.window_minutes)} {window.pool}"
    age = f"{duration(now - window.as_of)} ago"
    if window.expired:
        return [window.agent, name, "unknown", "has reset", age, f"was {window.used_percent:.0f}% before"]
    resets = f"{clock(window.resets_at)} (in {duration(window.resets_at - now)})" if window.resets_at else "unknown"
    return [window.agent, name, f"{window.used_percent:.0f}%", resets, age, _pace(window)]


def _pace(window: limits.Window) -> str:
    if window.used_percent >= 100:
        return "full"
    if window.pace is None:
        return "too early to say" if window.resets_at else "unknown"
    return f"full at {clock(window.full_at)}" if window.full_at else f"{window.pace:.0%} by the reset"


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
