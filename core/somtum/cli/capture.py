"""`capture`, `backfill`, and the worker that hooks detach."""

import sys
from collections import Counter
from pathlib import Path

import click
from msgspec.structs import replace

from somtum import registry
from somtum.cli import options, output
from somtum.cli.sessions import short_ids, show_unfinished, when
from somtum.config import home
from somtum.features.capture import backfill, doctor
from somtum.features.capture.backfill import Planned
from somtum.features.capture.receipts import Outcome, Tally
from somtum.kit.wording import plural
from somtum.llm import routes
from somtum.model import SomtumError
from somtum.runtime import worker
from somtum.sessions import counting, queue
from somtum.store import calls, database, pauses, stored_sessions


@click.command()
def worker_command() -> None:
    """Do the waiting work, unless a worker is running."""
    try:
        worker.run(wait=False)
    except Exception as error:  # noqa: BLE001
        home.log_failure("in the worker", error)


@click.command()
@click.option("--retry", is_flag=True, help="Also try the sessions that failed too often, or that are paused.")
@click.option("--ended", is_flag=True, help="Leave out the sessions that are still open.")
@options.as_json
def capture_command(retry: bool, ended: bool, as_json: bool) -> None:
    """Extract memories from waiting sessions now, in all projects and open sessions too. Returns when it is done."""
    database.connect()
    before = Tally()
    stored_sessions.retry_now(failed_too=retry)
    pauses.lift(everything=retry)
    for event in () if ended else queue.still_open():
        queue.enqueue(replace(event, compacting=True))  # It goes on.
    failures = worker.run(wait=True)
    outcome = before.since()
    if as_json:
        output.json(outcome)
    else:
        show_outcome(outcome)
    if failures:
        raise SomtumError(f"{', '.join(failures)} failed. See why in {home.path('hook.log')}, then run this again.")


def show_outcome(outcome: Outcome) -> None:
    if outcome.sessions:
        done = f"Read {plural(outcome.sessions, 'session')}"
        output.line(f"{done}: {plural(outcome.memories, 'new memory', 'new memories')}, {outcome.tokens:,} tokens.")
    elif outcome.tokens:
        output.line(f"No session was finished, and {outcome.tokens:,} tokens were charged.")
    elif not outcome.unfinished:
        output.line("No session was waiting.")
    show_unfinished(outcome.unfinished)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--agent", "agents", multiple=True, metavar="NAME", help="Only this agent's sessions.")
@click.option("-n", "limit", type=click.IntRange(min=1), metavar="N", help="The latest N. Without PATHS, 5 by default.")
@click.option("--all", "everything", is_flag=True, help="All of this project's sessions.")
@click.option("--here", is_flag=True, help="Assign PATHS to this project, wherever they ran.")
@click.option("--again", is_flag=True, help="Redo those already extracted, with the current backend.")
@options.dry_run
@options.yes
@options.as_json
def backfill_command(
    paths: tuple[Path, ...],
    agents: tuple[str, ...],
    limit: int | None,
    everything: bool,
    here: bool,
    again: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Extract memories from this project's recent sessions, or from the transcripts in PATHS.

    It shows what each would cost, and asks first. What was extracted once is not paid for again.
    """
    project = options.project()
    names = [registry.harness(agent).name for agent in agents]
    transcripts = backfill.chosen(project, paths, names, sys.maxsize if everything else limit)
    planned = backfill.plan(transcripts, project if here or not paths else None, again=again)
    to_do, tokens = [each for each in planned if not each.skipped], sum(each.tokens for each in planned)
    if not as_json:
        _show_plan(planned, project.settings.budget.daily_tokens)
    outcome = None
    if to_do and not dry_run:
        cost = f"for about {tokens:,} tokens" if tokens else "at no cost"
        options.confirm(f"Extract {plural(len(to_do), 'session')}, {cost}?", yes)
        counting.scan()  # It finds out whether a plan is nearly used up.
        tally, left = Tally(), {each.id for each in to_do}
        with worker.holding_lock():
            for session in backfill.run(to_do, again=again):
                left.discard(session.id)
                state = "read without a model (it is short)" if session.state == "too_small" else session.state
                output.progress(f"[{len(to_do) - len(left)}/{len(to_do)}] {session.id} {state}")
        outcome = tally.since()
    if as_json:
        output.json({"sessions": planned, "tokens": tokens, "outcome": outcome})
    elif outcome:
        show_outcome(outcome)


def _show_plan(planned: list[Planned], budget: int) -> None:
    if not planned:
        output.line("No sessions were found.")
        return
    ids = short_ids([each.id for each in planned])
    rows = [
        (ids[each.id], each.agent, when(each.at), f"{each.tokens:,} tok", each.skipped or each.backend or "waits")
        for each in planned
    ]
    output.table(["session", "agent", "last active", ">will cost", "*through"], rows)
    tokens, left = sum(each.tokens for each in planned), max(budget - calls.spent_today(), 0)
    if all(each.skipped for each in planned):
        output.line("Nothing to do.")
    elif tokens:
        rest = " The rest will wait for later days." if tokens > left else ""
        output.paragraph(f"About {tokens:,} tokens in all. Today's budget has {left:,} left.{rest}")
        paid = {
            doctor.who_pays(each.backend, each.project.settings, each.allowed).message
            for each in planned
            if each.tokens and each.backend and each.project
        }
        for message in sorted(paid):
            output.paragraph(message)
    for route, count in Counter(routes.describe(each.assumed_route) for each in planned if each.assumed_route).items():
        output.paragraph(f"The account that ran {plural(count, 'session')} is not known. They will go to {route}.")
    for reason, count in Counter(each.waits for each in planned if each.waits).items():
        output.paragraph(f"{plural(count, 'session')} will not be sent. {reason}")
