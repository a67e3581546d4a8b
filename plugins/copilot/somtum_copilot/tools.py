"""What each of Copilot's tools does, in Somtum's terms."""

import re
from typing import Any

import msgspec

from somtum import Action
from somtum.kit import jsonl
from somtum.kit.fields import mapping, string
from somtum.kit.transcripts import ToolCall

ACTIONS: dict[str, Action] = {
    "view": "read",
    **dict.fromkeys(("create", "edit", "str_replace", "str_replace_editor", "apply_patch"), "edit"),
    **dict.fromkeys(("bash", "powershell", "read_bash", "read_powershell"), "run"),
    **dict.fromkeys(("grep", "rg", "glob"), "search"),
    **dict.fromkeys(("sql", "report_intent"), "plan"),
}
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_EXIT = re.compile(r"<[^<>\n]*with exit code (-?\d+)>\s*\Z")


def call(tool: str, given: Any) -> ToolCall:
    """Older versions pass the arguments as JSON text, and a patch is plain text."""
    arguments = mapping(jsonl.decode(given.encode(), jsonl.OBJECT) if isinstance(given, str) else given)
    command, text = string(arguments.get("command")), string(given) or msgspec.json.encode(arguments).decode()
    if tool == "bash":
        return ToolCall.shell(tool, command)
    if tool == "powershell":
        return ToolCall(tool, command, "run", command)
    if tool == "apply_patch":
        patch = "\n".join(map(string, arguments.values())) or text
        return ToolCall(tool, text, "edit", paths=tuple(map(str.strip, _PATCHED.findall(patch))))
    action = "read" if (tool, command) == ("str_replace_editor", "view") else ACTIONS.get(tool, "other")
    paths = (path,) if action in ("read", "edit") and (path := string(arguments.get("path"))) else ()
    return ToolCall(tool, text, action, paths=paths, whole=action == "read" and not arguments.get("view_range"))


def outcome(use: ToolCall, output: str) -> tuple[str, bool]:
    """The output without a command's exit code, and whether that says it failed. To Copilot, it is a success."""
    found = _EXIT.search(output, max(len(output) - 200, 0)) if use.command or use.action == "run" else None
    return (output[: found.start()], found[1] != "0") if found else (output, False)
