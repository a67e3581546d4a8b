"""`somtum codex …`: Codex, with start-up context, capture at its exit, and a line on what it cost."""

import contextlib
import json
import os
import subprocess
import sys
import time
import tomllib
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from somtum import SomtumError, Transcript
from somtum.kit import files, foreground, off_switch, processes, programs, tomlfile
from somtum.kit.fields import mapping
from somtum.kit.wording import plural
from somtum_codex import app_server, hooks, paths, rollouts, route
from somtum_codex.arguments import Launch
from somtum_codex.harness import Codex
from somtum_codex.install import Installer, is_trusted
from somtum_codex.lines import birth

_SOMTUM = (sys.executable, "-P", "-m", "somtum")
_PATIENCE = 30
"""Seconds to wait for a Somtum command. A capture that takes longer goes on in the background."""
_KEY = "developer_instructions"


class _AllArguments(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Even --help and -- are Codex's."""
        ctx.params["arguments"] = args
        return []


@click.command(cls=_AllArguments)
@click.pass_context
def codex_command(context: click.Context, arguments: list[str]) -> None:
    """Run Codex under Somtum."""
    codex, launch, environ = programs.find("codex", app_server.INSTALL), Launch(arguments), dict(os.environ)
    working = Path(context.find_root().obj or ".").resolve()
    directory = (working / launch.value("--cd")).resolve()
    disabled = off_switch.says_off(environ)
    if launch.is_new_session and not disabled and directory.is_dir():
        environ[hooks.OPENED_AS] = f"launch-{uuid.uuid4()}"
        arguments = _with_start_up_context(launch, directory, environ)
    if disabled and launch.may_use_daemon and "--no-daemon" in programs.says("codex", "--help"):
        arguments = ["--no-daemon", *arguments]  # So that no other session can be taken for this one.
    began = time.time_ns()
    status, written = foreground.run([codex, *arguments], working, environ)
    seen = [path for path in written if path.match("rollout-*.jsonl")]
    if launch.is_session:
        with contextlib.suppress(KeyboardInterrupt, OSError):  # The terminal may be gone.
            unseen = not seen and not (disabled and launch.is_interactive)
            sessions = _written_meanwhile(launch, directory, began) if unseen else _sessions(seen)
            _finish(sessions, environ | {route.ARGUMENTS: json.dumps(launch.arguments)}, capture=not disabled)
    foreground.exit_as(status)


def _somtum(*arguments: str, environ: Mapping[str, str], payload: object = None) -> dict[str, Any]:
    """What a command answers. Whatever goes wrong in Somtum, Codex still runs."""
    try:
        done = processes.run([*_SOMTUM, *arguments], stdin=json.dumps(payload), environ=environ, timeout=_PATIENCE)
        return dict(json.loads(done.stdout))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return {}


def _with_start_up_context(launch: Launch, directory: Path, environ: dict[str, str]) -> list[str]:
    own = own_instructions(launch, directory)
    start = {"hook_event_name": "SessionStart", "session_id": environ[hooks.OPENED_AS], "cwd": str(directory)}
    reply = {} if own is None else _somtum("hook", "codex", environ=os.environ, payload=start)
    if added := reply.get("hookSpecificOutput", {}).get("additionalContext"):
        return with_instructions(launch, f"{own}\n\n{added}" if own else added)
    del environ[hooks.OPENED_AS]
    return launch.arguments


def _sessions(paths: Iterable[Path]) -> list[Transcript]:
    """Oldest first."""
    described = map(rollouts.describe, sorted(paths, key=lambda path: path.name))
    return [each for each in described if each and not each.subagent]


def _written_meanwhile(launch: Launch, directory: Path, began: int) -> list[Transcript]:
    """The best guess at a launch that was very short, or that ran in the shared server."""
    changed = _sessions(path for path in rollouts.transcripts() if (stamp := files.stamp(path)) and stamp[0] >= began)
    earliest = began // 10**6 if launch.is_new_session else 0
    here = [each for each in changed if Path(each.directory or "").resolve() == directory]
    return [each for each in here if (birth(each.session) or earliest) >= earliest]


def _finish(sessions: list[Transcript], environ: dict[str, str], *, capture: bool) -> None:
    for session in sessions:
        end = {"session_id": session.session, "cwd": session.directory, "transcript_path": str(session.path)}
        _somtum("hook", "codex", environ=environ, payload=end | {"hook_event_name": "SessionEnd"})
        environ.pop(hooks.OPENED_AS, None)
    if not sessions:
        return
    if report := _somtum("tokens", str(sessions[-1].path), "--json", environ=environ):
        click.echo(_cost_line(report), err=True)
    if capture:
        null = subprocess.DEVNULL
        worker = subprocess.Popen(
            [*_SOMTUM, "capture", "--ended"], stdin=null, stdout=null, stderr=null, start_new_session=True
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            worker.wait(_PATIENCE)


def _cost_line(report: dict[str, Any]) -> str:
    both = report["totals"], report["subagents"]
    requests, tokens, cached = (sum(each[name] for each in both) for name in ("requests", "total", "cache_read"))
    costs = [each["cost_usd"] for each in both]
    price = "unpriced" if None in costs else f"${sum(costs):,.{2 if sum(costs) >= 0.01 else 4}f} at API prices"
    return f"somtum: {plural(requests, 'request')}, {tokens:,} tokens ({cached:,} cached), {price}"


def own_instructions(launch: Launch, directory: Path) -> str | None:
    """The user's developer instructions, which ours must follow and not replace.

    None if ours are not wanted, because a hook will give them, or if the user's cannot be known.
    """
    try:
        listing, read = app_server.ask(
            {"hooks/list": {"cwds": [str(directory)]}, "config/read": {"cwd": str(directory)}}
        )
        ours = filter(Installer(Codex()).is_our_hook, listing["data"][0]["hooks"])
        trusted = any(hook["eventName"] == "sessionStart" and is_trusted(hook) for hook in ours)
        return None if trusted and not launch.options("--ignore-user-config") else _instructions(launch, read)
    except SomtumError:
        return None


def _instructions(launch: Launch, read: dict[str, Any]) -> str:
    for option in reversed(launch.options("--config")):
        key, _, value = option.value.partition("=")
        if key.strip() == _KEY:
            try:
                return str(tomllib.loads(f"value = {value}")["value"])
            except tomllib.TOMLDecodeError:
                return value.strip().strip("\"'")
    written = str(read["config"].get(_KEY) or "")
    if mapping(read, "origins", _KEY, "name").get("type") == "project":
        return written
    if profile := launch.value("--profile"):
        return str(tomlfile.load(paths.home() / f"{profile}.config.toml").get(_KEY, written))
    return "" if launch.options("--ignore-user-config") else written


def with_instructions(launch: Launch, text: str) -> list[str]:
    """After the user's last -c, since Codex drops those before a subcommand if there are any after it."""
    place = max((option.end for option in launch.options("--config")), default=0)
    return [*launch.arguments[:place], "-c", f"{_KEY}={tomlfile.inline(text)}", *launch.arguments[place:]]
