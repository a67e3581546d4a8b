"""`init` and `uninstall`: two of Claude Code's files are changed, or neither."""

import re
import shutil
import subprocess
from pathlib import Path

from somtum import Setup, SomtumError
from somtum.kit import hookfile, processes
from somtum.kit.hookfile import Json
from somtum.kit.receipt import Receipt
from somtum_claude_code import places, wiring
from somtum_claude_code.hooks import NAME
from somtum_claude_code.lines import mapping

RESIDENT_SINCE = (2, 1, 118)
"""The first version with `mcp_tool` hooks."""
_SUBAGENT_START_SINCE = (2, 0, 43)
"""Older versions ignore a settings file that names this event."""
_TABLES = {"hooks", "mcpServers", "permissions", "allow"}


def install(setup: Setup) -> list[str]:
    settings, state = planned(setup)
    changed = _save(setup, {places.state(): state, places.settings(): settings})
    if not changed:
        return []
    resident = any(handler["type"] == "mcp_tool" for _, handler in wiring.installed_hooks())
    said = [f"Changed {' and '.join(map(str, changed))}. Sessions that start from now on use Somtum."]
    if setup.resident and not wiring.is_our_server(_table(places.state(), state, "mcpServers").get(wiring.SERVER)):
        said.append(f'You have an MCP server called "{wiring.SERVER}". It was left alone, so each hook is a process.')
    elif setup.resident and not resident:
        version = ".".join(map(str, RESIDENT_SINCE))
        said.append(
            f"Each hook is a process. For quicker ones, put claude {version} or later on the PATH and repeat this."
        )
    if setup.outputs:
        said.append(f"It may read {setup.outputs} without asking.")
    return said


def uninstall(setup: Setup) -> list[str]:
    changed = _save(setup, {places.settings(): _settings(setup, {}, None), places.state(): _state(None)})
    Receipt(setup, NAME).discard()
    return [f"Removed Somtum from {' and '.join(map(str, changed))}."] if changed else []


def planned(setup: Setup) -> tuple[Json, Json]:
    """The settings and the state file, as they should be."""
    state = _state(wiring.server(setup) if setup.resident else None)
    version = _version()
    serving = wiring.is_our_server(state.get("mcpServers", {}).get(wiring.SERVER))
    resident = serving and version is not None and version >= RESIDENT_SINCE
    command = wiring.command(setup.command, wiring.variables(setup))
    hooks = wiring.hooks(command, wiring.SERVER if resident else None, outputs=setup.outputs is not None)
    if version and version < _SUBAGENT_START_SINCE:
        del hooks["SubagentStart"]
    return _settings(setup, hooks, read_rule(setup.outputs) if setup.outputs else None), state


def read_rule(folder: Path) -> str:
    """Two slashes make the path absolute, and the rest is a gitignore pattern."""
    path = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())
    return "Read(/" + re.sub(r"[\\*?\[\]]", r"\\\g<0>", path) + "/**)"


def _version() -> tuple[int, ...] | None:
    try:
        said = processes.run([shutil.which("claude") or "claude", "--version"], timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", said)
    return tuple(map(int, found.groups())) if found else None


def _settings(setup: Setup, hooks: dict[str, list[Json]], rule: str | None) -> Json:
    path = places.settings()
    settings = hookfile.load(path)
    if hooks or "hooks" in settings:
        settings["hooks"] = hookfile.with_hooks(path, settings, hooks, wiring.is_our_hook).get("hooks", {})
    permissions = _table(path, settings, "permissions")
    allowed = permissions.get("allow", [])
    if not isinstance(allowed, list):
        raise SomtumError(f'"allow" in {path} is not a list, so the file was left alone. Mend it.')
    ours = read_rule(setup.home / "outputs")
    wanted = [each for each in allowed if each != ours or each == rule] + (
        [rule] if rule and rule not in allowed else []
    )
    return settings if wanted == allowed else settings | {"permissions": permissions | {"allow": wanted}}


def _state(server: Json | None) -> Json:
    path = places.state()
    state = hookfile.load(path)
    servers = _table(path, state, "mcpServers")
    present = servers.get(wiring.SERVER)
    if present == server or (present is not None and not wiring.is_our_server(present)):
        return state
    others = {name: entry for name, entry in servers.items() if name != wiring.SERVER}
    return state | {"mcpServers": servers | {wiring.SERVER: server} if server else others}


def _table(path: Path, document: Json, key: str) -> Json:
    if isinstance(table := document.get(key, {}), dict):
        return table
    raise SomtumError(f'"{key}" in {path} is not an object, so the file was left alone. Mend it.')


def _save(setup: Setup, documents: dict[Path, Json]) -> list[Path]:
    changed = [path for path, document in documents.items() if document != hookfile.load(path)]
    receipt = Receipt(setup, NAME)
    for path in changed:
        receipt.note(path, _tables(documents[path]) - _tables(hookfile.load(path)))
        document = _pruned(documents[path], receipt.tables(path))
        if not document and receipt.made(path):
            path.unlink()
        else:
            hookfile.save(path, document)
    return changed


def _tables(document: Json) -> set[str]:
    return {*document, *mapping(document.get("permissions"))} & _TABLES


def _pruned(document: Json, created: list[str]) -> Json:
    parts = {key: _pruned(part, created) if key == "permissions" else part for key, part in document.items()}
    return {key: part for key, part in parts.items() if part or key not in created}
