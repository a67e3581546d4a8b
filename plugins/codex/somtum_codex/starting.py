"""Start-up context for a session whose hooks are not trusted yet, given as developer instructions."""

import tomllib
from pathlib import Path
from typing import Any

from somtum import SomtumError
from somtum_codex import configfile, places, program, wiring
from somtum_codex.arguments import Launch

_KEY = "developer_instructions"


def own_instructions(launch: Launch, directory: Path) -> str | None:
    """The user's developer instructions, which ours must follow and not replace.

    None if ours are not wanted, because a hook will give them, or if the user's cannot be known.
    """
    questions = {
        "hooks/list": {"cwds": [str(directory)]},
        "config/read": {"cwd": str(directory)},
    }
    try:
        answers = program.ask(questions)
        if _hook_will_run(launch, answers["hooks/list"]["data"][0]["hooks"]):
            return None
        return _instructions(launch, answers["config/read"])
    except SomtumError:
        return None


def _hook_will_run(launch: Launch, listed: list[dict[str, Any]]) -> bool:
    starts = [hook for hook in listed if wiring.is_our_hook(hook) and hook["eventName"] == "sessionStart"]
    return any(wiring.is_trusted(hook) for hook in starts) and not launch.options("--ignore-user-config")


def _instructions(launch: Launch, read: dict[str, Any]) -> str:
    for option in reversed(launch.options("--config")):
        key, _, value = option.value.partition("=")
        if key.strip() == _KEY:
            try:
                return str(tomllib.loads(f"value = {value}")["value"])
            except tomllib.TOMLDecodeError:
                return value.strip().strip("\"'")
    written = str(read["config"].get(_KEY) or "")
    if configfile.table(read, "origins", _KEY, "name").get("type") == "project":
        return written
    if profile := launch.value("--profile"):
        return str(configfile.load(places.home() / f"{profile}.config.toml").get(_KEY, written))
    return "" if launch.options("--ignore-user-config") else written


def with_instructions(launch: Launch, text: str) -> list[str]:
    """After the user's last -c, since Codex drops those before a subcommand if there are any after it."""
    place = max((option.end for option in launch.options("--config")), default=0)
    return [*launch.arguments[:place], "-c", f"{_KEY}={configfile.inline(text)}", *launch.arguments[place:]]
