"""`capture`, and the worker that hooks detach."""

import click

from somtum import home, worker


@click.command()
def worker_command() -> None:
    """Do the waiting work, unless a worker is running."""
    try:
        worker.run(wait=False)
    except Exception as error:  # noqa: BLE001
        home.log_failure("in the worker", error)


@click.command()
def capture_command() -> None:
    """Do all waiting work now, and return when it is done."""
    worker.run(wait=True)
