"""What `doctor` checks in Codex."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from somtum import Finding, Setup, SomtumError
from somtum.kit import hookfile, probing
from somtum_codex import configfile, installing, places, program, wiring

_INIT = "somtum init --agent codex"
_RECORDS_NOTHING = {"hook_event_name": "Stop"}


def check(setup: Setup) -> list[Finding]:
    findings = [*_in_files(setup), *_in_codex()]
    return findings or [_finding("ok", "Its hooks are in place and trusted, and their commands run.", "")]


def _in_files(setup: Setup) -> Iterator[Finding]:
    for command in {hook["command"] for hook in installing.installed_hooks() if "command" in hook}:
        if failure := probing.failure(command, os.environ, _RECORDS_NOTHING):
            yield _finding("fault", f"Its hook command fails: {failure}", _INIT)
    server = configfile.server(places.config_file())
    if wiring.is_our_server(server):
        passed = (*wiring.SERVER_INHERITS, *server.get("env_vars", ()))
        environ = {name: value for name, value in os.environ.items() if name in passed} | server.get("env", {})
        if failure := probing.server_failure([str(server.get("command")), *server["args"]], environ):
            yield _finding("fault", f"Its MCP server fails: {failure}", _INIT)
    if installing.planned(setup) != (hookfile.load(places.hooks_file()), server):
        yield _finding("fault", "Its hooks or MCP entry do not match this Somtum and its settings.", _INIT)


def _in_codex() -> Iterator[Finding]:
    """Only Codex knows whether it will run a hook."""
    if not shutil.which("codex"):
        message = "codex is not on the PATH, so whether it trusts Somtum's hooks is not known."
        yield _finding("advice", message, "npm install -g @openai/codex")
        return
    if configfile.table(configfile.load(places.config_file()), "features").get("hooks") is False:
        yield _finding("fault", "All its hooks are switched off.", "codex features enable hooks")
        return
    try:
        listing = program.ask({"hooks/list": {"cwds": [str(Path.cwd())]}})["hooks/list"]["data"][0]
    except SomtumError as error:
        yield _finding("advice", f"Whether it trusts Somtum's hooks is not known: {error}", "codex doctor")
        return
    ours = list(filter(wiring.is_our_hook, listing["hooks"]))
    if not ours and installing.installed_hooks():
        complaints = [*listing.get("warnings", ()), *(error.get("message") for error in listing.get("errors", ()))]
        why = f": {complaints[0]}" if complaints else "."
        yield _finding("fault", f"It does not load Somtum's hooks{why}", f"Mend {places.hooks_file()}")
    if untrusted := [hook for hook in ours if not wiring.is_trusted(hook)]:
        message = f"It skips {len(untrusted)} of Somtum's {len(ours)} hooks, because you have not approved them."
        yield _finding("fault", message, installing.APPROVE)
    if off := [hook for hook in ours if not hook.get("enabled", True)]:
        message = f"{len(off)} of Somtum's {len(ours)} hooks are switched off."
        yield _finding("advice", message, "Start codex and switch them on under /hooks.")


def _finding(level: Literal["ok", "advice", "fault"], message: str, fix: str) -> Finding:
    return Finding(level, "Codex", message, fix)
