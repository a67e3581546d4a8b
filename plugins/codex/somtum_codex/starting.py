"""Start-up context for a session whose hooks are not trusted yet, given as developer instructions."""

import tomllib
from pathlib import Path
from typing import Any

from somtum import SomtumError
from somtum.kit import tomlfile
from somtum.kit.fields import mapping
from somtum_codex import app_server, paths
from somtum_codex.arguments import Launch
from somtum_codex.harness import Codex
from somtum_codex.install import Installer, is_trusted

_KEY = "developer_instructions"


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
