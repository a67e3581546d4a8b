"""`capture`, and the worker that hooks detach."""

import click

from somtum.cli import options, output
from somtum.cli.sessions import show_unfinished
from somtum.config import home
from somtum.features.capture.outcome import Outcome, Tally
from somtum.kit.wording import plural
from somtum.model import SomtumError
from somtum.runtime import worker
from somtum.store import database, stored_sessions


@click.command()
def worker_command() -> None:
    """Do the waiting work, unless a worker is running."""
    try:
        worker.run(wait=False)
    except Exception as error:  # noqa: BLE001
        home.log_failure("in the worker", error)


@click.command()
@click.option("--retry", is_flag=True, help="Also try the sessions that failed too often.")
@options.as_json
def capture_command(retry: bool, as_json: bool) -> None:
    """Do all waiting work now, in all projects, and return when it is done."""
    database.connect()
    before = Tally()
    stored_sessions.retry_now(failed_too=retry)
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
