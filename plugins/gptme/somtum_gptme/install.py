"""Copying the plugin into gptme, taking it out again, and trying it."""

import contextlib
import json
import os
import shutil
from pathlib import Path

from somtum import Finding, Setup, SomtumError
from somtum.kit import files, programs
from somtum_gptme import config, folders, hooks

PLUGIN = "somtum_gptme"
SEARCH_PATH = "~/.config/gptme/somtum"
"""gptme puts this folder first on `sys.path`, so it holds nothing but the plugin."""
_TOOL = "somtum"
_LAUNCH = "launch.json"
_SOURCE = Path(__file__).with_name("inside")
_INIT = "somtum init --agent gptme"


def _copy() -> Path:
    return Path(SEARCH_PATH, PLUGIN).expanduser()


def _code(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}


def installed() -> bool:
    return (_copy() / _LAUNCH).exists()


def changed_files(setup: Setup) -> list[Path]:
    paths_file, paths = config.deciding("plugins", "paths")
    allowlist_file, allowlist = config.deciding("plugins", "enabled")
    launch = _copy() / _LAUNCH
    is_copied = _code(_SOURCE) == _code(_copy()) and launch.exists() and launch.read_bytes() == _launch(setup)
    changes = [(paths_file, SEARCH_PATH not in paths), (allowlist_file, allowlist and PLUGIN not in allowlist)]
    return list(dict.fromkeys(path for path, differs in [*changes, (_copy(), not is_copied)] if differs))


def _launch(setup: Setup) -> bytes:
    return json.dumps({"command": setup.command, "home": str(setup.home)}).encode()


def install(setup: Setup) -> list[str]:
    paths_file, _ = config.deciding("plugins", "paths")
    allowlist_file, allowlist = config.deciding("plugins", "enabled")
    code, present, changed = _code(_SOURCE), _code(_copy()), changed_files(setup)
    for name in present.keys() - code.keys():
        (_copy() / name).unlink()
    for name, content in code.items():
        if present.get(name) != content:
            files.write_atomically(_copy() / name, content)
    files.write_atomically(_copy() / _LAUNCH, _launch(setup))
    config.add(paths_file, "plugins", "paths", SEARCH_PATH)
    if allowlist:  # An empty one allows all, so a first entry would switch the user's other plugins off.
        config.add(allowlist_file, "plugins", "enabled", PLUGIN)
    return [f"Added the plugin to {paths_file}. It starts with the next gptme."] if changed else []


def uninstall(setup: Setup) -> list[str]:
    changed = {
        path: None
        for path in config.layers()
        for key, entry in (("paths", SEARCH_PATH), ("enabled", PLUGIN))
        if config.remove(path, "plugins", key, entry)
    }
    if _copy().exists():
        shutil.rmtree(_copy())
        with contextlib.suppress(OSError):
            _copy().parent.rmdir()
    # A conversation lists its tools, and gptme refuses to resume one whose tool is gone.
    for log in folders.transcripts():
        if _TOOL in folders.chat(log.parent).tools:
            with contextlib.suppress(SomtumError):
                config.remove(log.with_name("config.toml"), "chat", "tools", _TOOL)
    return [f"Removed the plugin from {path}." for path in changed]


def check(setup: Setup) -> list[Finding]:
    if not installed():
        return [_fault("The plugin is not installed.")]
    try:
        findings = [*_check_settings(), *_check_copy(setup)]
    except SomtumError as error:
        findings = [Finding("fault", folders.NAME, str(error), f"Fix that file, then run: {_INIT}")]
    return findings or [Finding("ok", folders.NAME, "The plugin is in place, and its command runs.")]


def _check_settings() -> list[Finding]:
    path, paths = config.deciding("plugins", "paths")
    if SEARCH_PATH not in paths:
        return [_fault(f"plugins.paths in {path} does not name the plugin.")]
    path, allowlist = config.deciding("plugins", "enabled")
    if allowlist and PLUGIN not in allowlist:
        return [_fault(f"plugins.enabled in {path} leaves the plugin out.")]
    for path in (Path.cwd() / "gptme.toml", Path.cwd() / ".github" / "gptme.toml"):
        theirs = config.entries(path, "plugins", "enabled")
        if theirs and PLUGIN not in theirs + allowlist:
            message = f"plugins.enabled in {path} switches the plugin off in this project."
            return [Finding("fault", folders.NAME, message, f'Add "{PLUGIN}" to that list.')]
    return []


def _check_copy(setup: Setup) -> list[Finding]:
    if _code(_copy()) != _code(_SOURCE):
        return [_fault(f"The plugin in {_copy()} is not this version's.")]
    try:
        launch = json.loads((_copy() / _LAUNCH).read_bytes())
        command, environ = [*launch["command"], "hook", folders.NAME, "--stream"], {"SOMTUM_HOME": launch["home"]}
    except (OSError, ValueError, KeyError, TypeError) as error:
        return [_fault(f"The plugin cannot run Somtum: {error}")]
    if why := programs.failure(command, {**environ, **os.environ}, {"hook_event_name": hooks.PING}, "{}"):
        return [_fault(f"The plugin cannot run Somtum: {why}")]
    if launch["home"] != str(setup.home):
        return [Finding("advice", folders.NAME, f"The plugin uses another home: {launch['home']}", _INIT)]
    return []


def _fault(message: str) -> Finding:
    return Finding("fault", folders.NAME, message, _INIT)
