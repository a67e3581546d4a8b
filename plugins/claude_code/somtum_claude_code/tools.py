"""What each of Claude Code's tools does, in Somtum's terms."""

from collections.abc import Mapping
from typing import Any

from somtum import Action
from somtum.kit.fields import string
from somtum.kit.transcripts import ToolCall

EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PLANNERS = ("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode", "ToolSearch")
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("Read", "NotebookRead"), "read"),
    **dict.fromkeys(("Grep", "Glob", "LS"), "search"),
    **dict.fromkeys(("PowerShell", "BashOutput"), "run"),
    **dict.fromkeys(EDITORS, "edit"),
    **dict.fromkeys(_PLANNERS, "plan"),
}


def call(tool: str, arguments: Mapping[str, Any]) -> ToolCall:
    action, command = _ACTIONS.get(tool, "other"), string(arguments.get("command"))
    if tool == "Bash":
        return ToolCall.shell(tool, command)
    path = arguments.get("file_path") or arguments.get("notebook_path")
    if action in ("read", "edit") and isinstance(path, str):
        partial = any(arguments.get(name) not in (None, "") for name in ("offset", "limit", "pages"))
        return ToolCall(tool, action=action, paths=(path,), whole=action == "read" and not partial)
    if tool == "Grep" and isinstance(place := arguments.get("path"), str):
        return ToolCall(tool, action=action, paths=(place,))
    return ToolCall(tool, action=action, command=command if action == "run" else "")
