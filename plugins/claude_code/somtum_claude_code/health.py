"""What `doctor` checks in Claude Code."""

import os
import shutil
from collections.abc import Iterator
from typing import Literal

from somtum import Finding, Setup
from somtum.kit import hookfile, probing
from somtum_claude_code import install, places, wiring
from somtum_claude_code.hooks import NAME
from somtum_claude_code.lines import mapping

_INIT = f"somtum init --agent {NAME}"
_IGNORED_EVENT = {"hook_event_name": "Stop"}


def check(setup: Setup) -> list[Finding]:
    return list(_problems(setup)) or [_finding("ok", "Its hooks are in place, and their commands run.", "")]


def _problems(setup: Setup) -> Iterator[Finding]:
    settings, state = hookfile.load(places.settings()), hookfile.load(places.state())
    shell = shutil.which("sh") or shutil.which("bash") or "/bin/sh"
    for command in {handler["command"] for _, handler in wiring.installed_hooks() if "command" in handler}:
        if failure := probing.failure([shell, "-c", command], os.environ, _IGNORED_EVENT):
            yield _finding("fault", f"Its hook command fails: {failure}", _INIT)
    server = mapping(state.get("mcpServers")).get(wiring.SERVER)
    if server and wiring.is_our_server(server):
        command = [str(server.get("command")), *server["args"]]
        if failure := probing.server_failure(command, os.environ | mapping(server.get("env"))):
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


def _finding(level: Literal["ok", "advice", "fault"], message: str, fix: str) -> Finding:
    return Finding(level, "Claude Code", message, fix)
