"""What `doctor` checks in Claude Code."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from typing import Literal

from somtum import Finding, Setup
from somtum.kit import hookfile, processes
from somtum.kit.hookfile import Json
from somtum_claude_code import install, places, wiring
from somtum_claude_code.hooks import NAME
from somtum_claude_code.lines import mapping

_INIT = f"somtum init --agent {NAME}"
_TIMEOUT = 30
_IGNORED_EVENT = {"hook_event_name": "Stop"}
_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}},
}


def check(setup: Setup) -> list[Finding]:
    return list(_problems(setup)) or [_finding("ok", "Its hooks are in place, and their commands run.", "")]


def _problems(setup: Setup) -> Iterator[Finding]:
    settings, state = hookfile.load(places.settings()), hookfile.load(places.state())
    shell = shutil.which("sh") or shutil.which("bash") or "/bin/sh"
    for command in {handler["command"] for _, handler in wiring.installed_hooks() if "command" in handler}:
        if failure := _failure([shell, "-c", command], {}, _IGNORED_EVENT, expected=""):
            yield _finding("fault", f"Its hook command fails: {failure}", _INIT)
    server = mapping(state.get("mcpServers")).get(wiring.SERVER)
    if server and wiring.is_our_server(server):
        command = [str(server.get("command")), *server["args"]]
        if failure := _failure(command, mapping(server.get("env")), _GREETING, expected='"serverInfo"'):
            yield _finding("fault", f"Its MCP server fails: {failure}", _INIT)
    if install.planned(setup) != (settings, state):
        yield _finding("fault", "Its hooks or MCP entry do not match this Somtum and its settings.", _INIT)
    if settings.get("disableAllHooks") is True:
        yield _finding("fault", "All its hooks are switched off.", f'Remove "disableAllHooks" from {places.settings()}')
    for plugin, enabled in mapping(settings.get("enabledPlugins")).items():
        if enabled and plugin.startswith("somtum@"):
            message = "The Somtum plugin is on as well. It adds no text, but the model is offered each tool twice."
            yield _finding("advice", message, f"claude plugin disable {plugin}")
    for project, kept in mapping(state.get("projects")).items():
        if setup.resident and wiring.SERVER in (mapping(kept).get("disabledMcpServers") or ()):
            message = f"Somtum's MCP server is switched off in {project}, so the hooks that it answers fail there."
            yield _finding("advice", message, f"{_INIT} --one-shot")


def _failure(command: Sequence[str], variables: Json, message: Json, expected: str) -> str:
    """Why the command does not answer, or nothing."""
    try:
        done = processes.run(
            command, stdin=json.dumps(message) + "\n", environ={**os.environ, **variables}, timeout=_TIMEOUT
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {_TIMEOUT} s."
    except OSError as error:
        return f"{command[0]}: {error.strerror}."
    if done.returncode or expected not in done.stdout:
        return done.stderr.strip().rpartition("\n")[2] or f"it exits with {done.returncode}, and gives no answer."
    return ""


def _finding(level: Literal["ok", "advice", "fault"], message: str, fix: str) -> Finding:
    return Finding(level, "Claude Code", message, fix)
