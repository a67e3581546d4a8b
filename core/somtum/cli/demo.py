"""`demo`."""

import os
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
    """Run the real pipeline on example sessions, in a throwaway home. It needs no key and no agent."""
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
        done = subprocess.run([*home.command(), *arguments], input=stdin, stdout=pipe, env=environ, cwd=staged.project)
        if done.returncode:
            raise SomtumError(f"The demo's `somtum {arguments[0]}` failed. See above.")
        return done.stdout

    output.paragraph(
        "These sessions are examples, written for this demo, and their token counts are made up. "
        "All that follows is worked out from them now, in a throwaway home."
    )
    output.line("\n1. Capture them with local rules: somtum backfill", bold=True)
    somtum("backfill", "-y")
    output.line("\n2. What was remembered: somtum list", bold=True)
    somtum("list")
    output.line("\n3. What later prompts get, through the real hook", bold=True)
    for prompt in staged.script.prompts:
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "later", "cwd": str(staged.project)}
        reply = somtum(
            "hook", staged.script.agent, stdin=msgspec.json.encode(payload | {"prompt": prompt}), shown=False
        )
        added = msgspec.json.decode(reply or b"{}").get("hookSpecificOutput", {}).get("additionalContext")
        output.line(f"\n> {prompt}", colour="cyan")
        output.paragraph(added or "(nothing is added)", label="  ")
    output.line("\n4. What that cost: somtum stats", bold=True)
    somtum("stats")


def _serve(staged: stage.Stage, *, open_browser: bool) -> None:
    from somtum import projects
    from somtum.dashboard import server
    from somtum.store import database

    os.environ.update(staged.variables)
    database.connect()
    output.line()
    server.serve(projects.at(staged.project), port=0, open_browser=open_browser)
