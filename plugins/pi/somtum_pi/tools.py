"""What each of pi's tools does, in Somtum's terms."""

from collections.abc import Mapping
from typing import Any

import msgspec

from somtum import Action
from somtum.kit.fields import string
from somtum.kit.transcripts import ToolCall

_ACTIONS: dict[str, Action] = {
    "read": "read",
    **dict.fromkeys(("edit", "write"), "edit"),
    **dict.fromkeys(("grep", "find", "ls"), "search"),
}


def call(tool: str, arguments: Mapping[str, Any]) -> ToolCall:
    if tool in ("bash", "powershell"):
        return ToolCall.shell(tool, string(arguments.get("command")))
    action = _ACTIONS.get(tool, "other")
    path = string(arguments.get("path")).removeprefix("@") if action in ("read", "edit") else ""
    whole = tool == "read" and not (arguments.get("offset") or arguments.get("limit"))
    return ToolCall(tool, msgspec.json.encode(arguments).decode(), action, paths=(path,) if path else (), whole=whole)
