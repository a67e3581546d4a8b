"""`somtum tokens`: where one session's tokens went."""

import math
import os
from datetime import datetime
from pathlib import Path

import click

from somtum.cli import options, output
from somtum.cli.usage import cost_notes, scan
from somtum.features.usage import sessions
from somtum.features.usage.amounts import dollars
from somtum.features.usage.analysis import Report, Step
from somtum.features.usage.totals import Totals, cost_text, cut
from somtum.kit.wording import plural
from somtum.llm.prices import undated
from somtum.model import SomtumError

_ENDS = 5
_BREAKS = 5
_CHART_COLUMNS, _CHART_ROWS = 66, 4
_BLOCKS = " ▁▂▃▄▅▆▇█"


@click.command("tokens")
@click.argument("target", metavar="[SESSION|PATH]", required=False)
@click.option("--all", "everything", is_flag=True, help="Show every step and every cache break.")
@options.as_json
def tokens_command(target: str | None, everything: bool, as_json: bool) -> None:
    """Show where one session's tokens went: by default, the latest in this project.

    A SESSION is an id or its start. A PATH is a transcript, which is read as it is, and nothing is stored.
    """
    report = _report(target)
    if as_json:
        return output.json(report)
    _heading(report)
    if report.steps or report.subagents.requests:
        _totals(report)
        _chart(report)
        _steps(report, everything)
        _biggest_turn(report)
        _notable_steps(report)
        _carrying_cost(report)
        _cache_breaks(report, everything)
    else:
        output.line("It records no request of its own. Some old agent versions logged no tokens.")
    _remarks(report)
    return cost_notes(sorted({*report.totals.unpriced_models, *report.subagents.unpriced_models}))


def _report(target: str | None) -> Report:
    if target and os.path.exists(target):  # noqa: PTH110 - Path.exists raises on a name that is too long
        try:
            return sessions.of_path(Path(target).absolute())
        except SomtumError:
            if Path(target).name != target or not Path(target).is_dir():  # A session may be named like a folder here.
                raise
    scan()
    session = sessions.find(target) if target else sessions.latest(options.project().id)
    sessions.keep_outlines([session])
    return sessions.of_session(session)


def _title(text: str) -> None:
    output.line()
    output.line(text, bold=True)


def _heading(report: Report) -> None:
    output.line(f"Session {report.session.id} ({report.session.agent})", bold=True)
    started = [f"{datetime.fromtimestamp(report.steps[0].at):%Y-%m-%d %H:%M}"] if report.steps else []
    gone = [] if report.session.path else ["transcript deleted"]
    output.line(", ".join(filter(None, [*started, report.session.directory, *gone])), dim=True)
    output.line()


def _totals(report: Report) -> None:
    def row(name: str, totals: Totals) -> list[object]:
        counts = totals.requests, totals.input, totals.output, totals.cache_read, totals.cache_write
        return [name, *counts, cost_text(totals)]

    rows = [row("Session", report.totals), *([row("Subagents", report.subagents)] if report.subagents.requests else [])]
    rows += [row("In usage", report.overall)] if report.overall.total < report.totals.total else []
    rows += [row("Total", report.overall)] if report.overall.total > report.totals.total else []
    output.table(["", ">Requests", ">Input", ">Output", ">CacheR", ">CacheW", ">Cost"], rows)
    share = f" Subagents used {report.subagent_share:.1%} of all tokens." if report.subagent_share else ""
    output.line(f"Cache hit rate: {report.totals.cache_hit_rate or 0:.1%}.{share}")


def _chart(report: Report) -> None:
    steps = [step for step in report.steps if not (step.subagent or step.aside)]
    peak = max((step.context for step in steps), default=0)
    if len(steps) < 2 or not peak:
        return
    each, wide = math.ceil(len(steps) / _CHART_COLUMNS), min(max(_CHART_COLUMNS // len(steps), 1), 4)
    columns = [steps[start : start + each] for start in range(0, len(steps), each)]
    heights = [math.ceil(max(step.context for step in column) / peak * _CHART_ROWS * 8) for column in columns]
    _title("Context size by step" + (" (^ marks a compaction)" if report.compactions else ""))
    for row in reversed(range(_CHART_ROWS)):
        bars = "".join(_BLOCKS[min(max(height - row * 8, 0), 8)] * wide for height in heights)
        output.line(f"{f'{peak:,}' if row == _CHART_ROWS - 1 else '':>9} │{bars}".rstrip())
    marks = ("^" if any(step.step in report.compactions for step in column) else "─" for column in columns)
    output.line(f"{0:>9} └{''.join(mark.ljust(wide, '─') for mark in marks)}")
    output.line(f"{'':11}{steps[0].step} {steps[-1].step:>{max(len(columns) * wide - 2, 1)}}")


def _steps(report: Report, everything: bool) -> None:
    steps, turn = report.steps, report.biggest_turn
    notable = {turn.step, turn.cause_step} if turn else set()
    notable |= {each.step for each in (report.largest_jump, report.costliest_step) if each}
    folded = not everything and len(steps) > 4 * _ENDS
    shown = [
        step for step in steps if not folded or step.step in notable or not _ENDS < step.step <= len(steps) - _ENDS
    ]
    rows: list[list[object]] = []
    for before, step in zip([None, *shown], shown, strict=False):
        if before and step.step > before.step + 1:
            rows.append(["…", *[""] * 7])
        counts = step.input, step.output, step.cache_read, step.cache_write, step.total
        rows.append([step.step, *counts, dollars(step.cost_usd, precise=True), _model(step)])
    output.line()
    output.table([">Step", ">Input", ">Output", ">CacheR", ">CacheW", ">Total", ">Cost", "*Model"], rows)
    if folded:
        output.line(f"{len(steps) - len(shown):,} steps are folded. To see them, add --all.", dim=True)


def _model(step: Step) -> str:
    role = " (compaction)" if step.compaction else " (subagent)" if step.subagent else " (aside)" * step.aside
    return undated(step.model.rpartition("/")[2]) + role


def _biggest_turn(report: Report) -> None:
    if turn := report.biggest_turn:
        _title(f"Biggest Turn: request #{turn.step} — {turn.input:,} in ({turn.ratio:.1f}x avg)")
        if turn.cause:
            jump = (
                "Cause" if turn.cause_step == turn.step else f"Largest jump on the way, at request #{turn.cause_step}"
            )
            output.paragraph(f"{jump} (+{turn.cause_tokens:,}): {turn.cause}", label="  ")
        if turn.cause_doubt:
            output.paragraph(turn.cause_doubt, label="  ")


def _notable_steps(report: Report) -> None:
    jump, costliest, turn = report.largest_jump, report.costliest_step, report.biggest_turn
    if jump:
        _title(f"Largest jump: request #{jump.step} — +{jump.tokens:,}")
        is_explained = turn and turn.cause_step == jump.step
        for text in ["Its cause is under Biggest Turn."] if is_explained else filter(None, (jump.cause, jump.doubt)):
            output.paragraph(text, label="  ")
    if costliest:
        _title(f"Costliest step: request #{costliest.step} — {dollars(costliest.cost_usd, precise=True)}")
        output.paragraph(f"Mostly for {costliest.reason}", label="  ")


def _carrying_cost(report: Report) -> None:
    if not report.carrying_cost:
        return
    _title("Carrying cost (estimate): size times the later requests that read it again")
    output.table(
        [">#", ">Step", ">Size", ">Read again", ">Cost", "*What"],
        [
            [
                *(item.rank, item.step, item.tokens, item.carried_tokens, dollars(item.cost_usd)),
                cut(item.label, 34) + f" ×{item.count}" if item.count > 1 else cut(item.label, 39),
            ]
            for item in report.carrying_cost
        ],
    )


def _cache_breaks(report: Report, everything: bool) -> None:
    if not (breaks := report.cache_breaks):
        return
    _title(f"Cache breaks: {len(breaks):,}, extra cost {dollars(report.cache_breaks_cost_usd)}")
    largest = breaks if everything else sorted(breaks, key=lambda each: -each.tokens)[:_BREAKS]
    output.table(
        [">Step", ">Sent again", ">Extra", "*Likely reason"],
        [[each.step, each.tokens, dollars(each.cost_usd), each.reason] for each in breaks if each in largest],
    )
    if len(largest) < len(breaks):
        output.line(f"These are the {_BREAKS} largest. To see the rest, add --all.", dim=True)


def _remarks(report: Report) -> None:
    if (saved := report.context_savings).count:
        _title(f"Context savings: {saved.tokens:,} tokens, from {plural(saved.count, 'output')} kept out")
    if gap := report.unlogged:
        output.line()
        output.paragraph(
            f"The agent's own running total shows {gap.total:,} more tokens ({gap.output:,} of them output), "
            "from requests that the transcript lacks. They are not counted above."
        )
