"""What each of Claude Code's tools does, in Somtum's terms."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from somtum import Action
from somtum.kit import shell

EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PLANNERS = ("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode", "ToolSearch")
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("Read", "NotebookRead"), "read"),
    **dict.fromkeys(("Grep", "Glob", "LS"), "search"),
    **dict.fromkeys(("PowerShell", "BashOutput"), "run"),
    **dict.fromkeys(EDITORS, "edit"),
    **dict.fromkeys(_PLANNERS, "plan"),
}


class Use(Struct, frozen=True, gc=False):
    tool: str
    action: Action = "other"
    command: str = ""
    paths: tuple[str, ...] = ()
    whole: bool = False


def use(tool: str, arguments: Mapping[str, Any]) -> Use:
    command = arguments.get("command")
    command = command if isinstance(command, str) else ""
    if tool == "Bash":
        effect = shell.effect(command)
        return Use(tool, effect.action, command, effect.paths, effect.whole)
    action = _ACTIONS.get(tool, "other")
    path = arguments.get("file_path") or arguments.get("notebook_path")
    if action in ("read", "edit") and isinstance(path, str):
        partial = any(arguments.get(name) not in (None, "") for name in ("offset", "limit", "pages"))
        return Use(tool, action, paths=(path,), whole=action == "read" and not partial)
    if tool == "Grep" and isinstance(place := arguments.get("path"), str):
        return Use(tool, action, paths=(place,))
    return Use(tool, action, command if action == "run" else "")
