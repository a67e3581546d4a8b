"""`demo`."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import click
import msgspec

from somtum.cli import output
from somtum.config import home
from somtum.demo import stage
from somtum.model import SomtumError


@click.command()
@click.option("--serve", is_flag=True, help="Then show the result in the dashboard.")
@click.option("--no-open", is_flag=True, help="With --serve: only print the address.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Use this new folder, and leave it.")
def demo_command(serve: bool, no_open: bool, keep: Path | None) -> None:
    """See what Somtum does, on example sessions in a throwaway home. It needs no key and no agent."""
    if keep and keep.exists() and any(keep.iterdir()):
        raise SomtumError(f"{keep} is not empty. Name a new folder.")
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory(prefix="somtum-demo-") as name:
        folder = Path(name).resolve()
        staged = stage.build(folder)
        _play(staged, {**os.environ, **staged.variables, "HOME": str(folder), "XDG_CONFIG_HOME": str(folder)})
        if serve:
            _serve(staged, open_browser=not no_open)
    output.line("\nTo use it with your own agents: somtum init")


def _play(staged: stage.Stage, environ: dict[str, str]) -> None:
    def somtum(*arguments: str, stdin: bytes | None = None, shown: bool = True) -> bytes:
        pipe = None if shown else subprocess.PIPE
        sys.stdout.flush()
        command = [*home.command(), *arguments]
        done = subprocess.run(
            command, input=stdin, stdout=pipe, stderr=subprocess.PIPE, env=environ, cwd=staged.project
        )
        if done.returncode:
            raise SomtumError(
                f"The demo's `somtum {arguments[0]}` failed. {done.stderr.decode(errors='replace').strip()}"
            )
        return done.stdout

    output.paragraph(
        "Somtum gives your coding agents one memory, and shows where their tokens go. This demo runs it on made-up "
        "examples of sessions, in a temporary folder. It reads and changes nothing of yours."
    )
    for number, step in enumerate(staged.script.steps, 1):
        output.line(f"\n{number}. {step.heading}", bold=True)
        for command in step.commands:
            output.line(f"\n$ somtum {shlex.join(command)}", colour="cyan")
            somtum(*command)
        if step.scene:
            for line in ("", *step.scene.splitlines()):
                output.line(line, colour="cyan")
            output.line("Somtum adds this to what the agent sees:")
        for event in step.events:
            payload = event | {"session_id": f"step-{number}", "cwd": str(staged.project)}
            reply = somtum("hook", step.agent, stdin=msgspec.json.encode(payload), shown=False)
            if added := msgspec.json.decode(reply or b"{}").get("hookSpecificOutput", {}).get("additionalContext"):
                output.paragraph(added, label="  ")


def _serve(staged: stage.Stage, *, open_browser: bool) -> None:
    from somtum import projects
    from somtum.dashboard import server
    from somtum.store import database

    os.environ.update(staged.variables)
    database.connect()
    output.line()
    server.serve(projects.at(staged.project), port=0, open_browser=open_browser)
