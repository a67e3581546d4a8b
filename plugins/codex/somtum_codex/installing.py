"""`init` and `uninstall`. Approving a hook is the user's act, so Codex's record of trust is never written."""

from pathlib import Path

from somtum import Setup, SomtumError
from somtum.kit import files, hookfile
from somtum.kit.hookfile import Json
from somtum.kit.receipt import Receipt
from somtum_codex import configfile, places, program, wiring
from somtum_codex.configfile import Table

RESIDENT_SINCE = (0, 177, 0)
"""The oldest version seen to serve a first prompt through `mcp_tool`. 0.160 fails it, and 0.140 ignores the file."""
APPROVE = 'Start codex and trust Somtum\'s hooks at "Hooks need review", or later under /hooks.'


def installed() -> bool:
    return bool(installed_hooks()) or wiring.is_our_server(configfile.server(places.config_file()))


def installed_hooks() -> list[Json]:
    return [handler for _, handler in hookfile.handlers(places.hooks_file(), wiring.is_our_hook)]


def install(setup: Setup) -> list[str]:
    hooks, server = planned(setup)
    if not (changed := _save(setup, hooks, server)):
        return []
    said = [f"Changed {' and '.join(map(str, changed))}."]
    if places.hooks_file() in changed:
        said.append(f"Codex runs no hook until you approve it. {APPROVE} Until then, use: somtum codex")
    if setup.resident and not wiring.is_our_server(server):
        said.append(f'Your own MCP server "{configfile.SERVER}" was left alone, so each hook is a process.')
    elif setup.resident and server.get("enabled", True) and all("command" in hook for hook in installed_hooks()):
        version = ".".join(map(str, RESIDENT_SINCE))
        said.append(f"Each hook is a process. For quicker ones, put codex {version} or later on the PATH and repeat.")
    return said


def uninstall(setup: Setup) -> list[str]:
    changed = _save(setup, _hooks({}), _server(None))
    Receipt(setup, "codex").discard()
    return [f"Removed Somtum from {' and '.join(map(str, changed))}."] if changed else []


def planned(setup: Setup) -> tuple[Json, Table]:
    """hooks.json and the MCP entry, as they should be."""
    server = _server(setup if setup.resident else None)
    serving = wiring.is_our_server(server) and server.get("enabled", True)
    resident = serving and program.version() >= RESIDENT_SINCE
    return _hooks(wiring.hooks(setup, resident=resident)), server


def _hooks(wanted: dict[str, list[Json]]) -> Json:
    path = places.hooks_file()
    return hookfile.with_hooks(path, hookfile.load(path), wanted, wiring.is_our_hook)


def _server(setup: Setup | None) -> Table:
    present = configfile.server(places.config_file())
    if present and not wiring.is_our_server(present):
        return present
    if not (isinstance(present.get("env", {}), dict) and isinstance(present.get("env_vars", []), list)):
        raise SomtumError(f"Somtum's env or env_vars in {places.config_file()} has an unknown shape. Mend it.")
    return wiring.server(setup, present) if setup else {}


def _save(setup: Setup, hooks: Json, server: Table) -> list[Path]:
    """Both files are read before either is written. One that Somtum created goes again once it is empty."""
    config_file, hooks_file = places.config_file(), places.hooks_file()
    config = configfile.with_server(config_file, server)
    differs = {config_file: server != configfile.server(config_file), hooks_file: hooks != hookfile.load(hooks_file)}
    changed = [path for path in differs if differs[path]]
    receipt = Receipt(setup, "codex")
    for path in changed:
        receipt.note(path)
        if not (config if path == config_file else hooks) and receipt.made(path):
            path.unlink()
        elif path == config_file:
            files.write_atomically(path, config)
        else:
            hookfile.save(path, hooks)
    return changed
