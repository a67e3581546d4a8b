"""`usage` and `stats`: the agents' token use over time, and Somtum's own."""

import csv
import io
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterable
from datetime import date

import click
from click.core import ParameterSource

from somtum.cli import options, output
from somtum.features.usage import catch_up, summary, totals
from somtum.features.usage.amounts import short
from somtum.features.usage.summary import Grouping, History, Row, SessionRow
from somtum.features.usage.totals import Totals, cut
from somtum.kit import fence
from somtum.kit.wording import plural
from somtum.llm import prices
from somtum.sessions.counting import File

_GROUPINGS = ("day", "week", "month", "session", "project", "model", "agent")
_SHOWN = 40
_MANY_FILES = 200
_NAME_CHARS = 26
_CSV = ("key", "requests", "input", "output", "cache_read", "cache_write", "total", "cost_usd", "priced_cost_usd")


@click.command("usage")
@click.option("--by", type=click.Choice(_GROUPINGS), default="day", show_default=True, help="How to group the rows.")
@click.option("--why", is_flag=True, help="Split the cost into causes, and say what to change.")
@click.option("--since", type=options.Moment(), help="From this long ago (7d) or this date.")
@click.option("--until", type=options.Moment(end=True), help="Up to this long ago, or through this date.")
@click.option("--here", is_flag=True, help="Only this project.")
@click.option("--all", "everything", is_flag=True, help=f"Show every row, and not only {_SHOWN}.")
@click.option("--csv", "as_csv", is_flag=True, help="Print only CSV.")
@options.as_json
def usage_command(
    by: Grouping,
    why: bool,
    since: float | None,
    until: float | None,
    here: bool,
    everything: bool,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Show all agents' token use over time, in all projects, subagents included."""
    if as_csv and as_json:
        raise click.UsageError("Choose either --csv or --json.")
    if since is not None and until is not None and since >= until:
        raise click.UsageError("--since must come before --until.")
    if why and (as_csv or click.get_current_context().get_parameter_source("by") != ParameterSource.DEFAULT):
        raise click.UsageError("--why has no rows, so it takes neither --by nor --csv.")
    scan()
    chosen = options.project().id if here else None, since or 0, until
    if why:
        from somtum.cli import why as causes  # The other reports need not wait for its imports.

        report: History | causes.Why = causes.report(*chosen)
    else:
        report = summary.report(by, *chosen)
    if as_json:
        output.json(report)
    elif as_csv and isinstance(report, History):
        _csv(report)
    elif report.totals.requests:
        _table(report, everything) if isinstance(report, History) else causes.show(report)
        cost_notes(report.totals.unpriced_models)
    elif since or until or here:
        output.line("No requests match. Try without --since, --until or --here.")
    else:
        output.line("No agent's transcripts were found. Work with an agent, then run this again.")


def scan() -> None:
    def progress(changed: list[File]) -> Iterable[File]:
        is_long = len(changed) > _MANY_FILES and sys.stderr.isatty()
        return output.tracked(changed, len(changed), "Counting requests") if is_long else changed

    if unread := catch_up.scan(progress):
        more = f" and {len(unread) - 1:,} more" if unread[1:] else ""
        output.progress(f"Could not read {unread[0]}{more}, so totals may be short. See hook.log.")


def cost_notes(unpriced_models: list[str]) -> None:
    output.line()
    if unpriced_models:
        output.paragraph(totals.unpriced_note(unpriced_models), colour="yellow")
    output.line(prices.NOTE, dim=True)


def _csv(report: History) -> None:
    def cell(value: object) -> object:
        text = fence.printable(value) if isinstance(value, str) else ""
        # A spreadsheet would run it as a formula.
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text or value

    columns = [*_CSV, *{"session": ("agent", "project"), "project": ("directory",)}.get(report.by, ())]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([cell(getattr(row, column)) for column in columns] for row in report.rows)
    click.echo(text.getvalue(), nl=False)


def _table(report: History, everything: bool) -> None:
    rows = (
        report.rows if everything else report.rows[-_SHOWN:] if report.by in summary.PERIODS else report.rows[:_SHOWN]
    )
    if report.by == "session":
        headings, names = ["Session", "Agent", "*Project", "Last"], _session_names(report, rows)
        columns = {"Tokens": "total"}
    else:
        headings, names = (
            ["Week of" if report.by == "week" else f"*{report.by.title()}"],
            [[cut(row.key, _NAME_CHARS) if report.by == "project" else row.key] for row in rows],
        )
        columns = {"Requests": "requests", "Input": "input", "Output": "output"}
        columns |= {"CacheR": "cache_read", "CacheW": "cache_write"}

    def figures(row: Totals) -> list[object]:
        return [*(getattr(row, name) for name in columns.values()), totals.cost_text(row)]

    body = [[*name, *figures(row)] for name, row in zip(names, rows, strict=True)]
    total = ["Total", *[""] * (len(headings) - 1), *figures(report.totals)]
    headings += [f">{heading}" for heading in (*columns, "Cost")]
    output.table(headings, _fitted(headings, [*body, total]))
    if hidden := len(report.rows) - len(rows):
        output.line(f"The total includes {plural(hidden, 'more row')}. To see them, add --all.")


def _fitted(headings: list[str], rows: list[list[object]]) -> list[list[object]]:
    """In a terminal that is too narrow for them, large numbers are rounded."""
    cells = [[heading.lstrip("*>") for heading in headings]]
    cells += [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    width = sum(max(map(len, column)) + 2 for column in zip(*cells, strict=True)) - 2
    if width <= shutil.get_terminal_size().columns or not sys.stdout.isatty():
        return rows
    return [[short(cell) if isinstance(cell, int) and cell >= 100_000 else cell for cell in row] for row in rows]


def _session_names(report: History, rows: list[Row]) -> list[list[str]]:
    # Codex's ids begin with the time, so the first eight characters often repeat.
    starts = Counter(row.key[:13] for row in report.rows)
    return [
        [
            row.key[:13] if len(row.key) > 30 and starts[row.key[:13]] == 1 else row.key,
            *(row.agent, row.project, date.fromtimestamp(row.last_at).isoformat()),
        ]
        for row in rows
        if isinstance(row, SessionRow)
    ]


@click.command()
@click.option("--since", type=options.Moment(), help="A duration such as 7d, or a date.")
@click.option("--all-projects", is_flag=True, help="Not only this project.")
@options.as_json
def stats_command(since: float | None, all_projects: bool, as_json: bool) -> None:
    """Show what Somtum itself cost and saved."""
    from somtum.reports import stats, stats_text  # `usage` and `tokens` need not wait for it.

    project = options.project()
    catch_up.scan()
    report = stats.report(None if all_projects else project.id, since or 0)
    if as_json:
        return output.json(report)
    period = f"since {time.strftime('%Y-%m-%d %H:%M', time.localtime(since))}" if since else "all time"
    return output.line("\n".join(stats_text.lines(report, period)))
