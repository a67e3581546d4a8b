"""`stats`."""

import time

import click

from somtum.cli import options, output
from somtum.reports import stats, stats_text
from somtum.sessions import counting


@click.command()
@click.option("--since", type=options.Moment(), help="A duration such as 7d, or a date.")
@click.option("--all-projects", is_flag=True, help="Not only this project.")
@options.as_json
def stats_command(since: float | None, all_projects: bool, as_json: bool) -> None:
    """Show what Somtum itself cost and saved."""
    project = options.project()
    counting.scan()
    report = stats.report(None if all_projects else project.id, since or 0)
    if as_json:
        return output.json(report)
    period = f"since {time.strftime('%Y-%m-%d %H:%M', time.localtime(since))}" if since else "all time"
    return output.line("\n".join(stats_text.lines(report, period)))
