"""What each of OpenCode's tools does, in Somtum's terms."""

import os
import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from somtum import Action
from somtum.kit.fields import string
from somtum.kit.transcripts import ToolCall

_ACTIONS: dict[str, Action] = {
    "read": "read",
    **dict.fromkeys(("edit", "multiedit", "write", "patch", "apply_patch"), "edit"),
    **dict.fromkeys(("grep", "glob", "list", "lsp"), "search"),
    **dict.fromkeys(("todowrite", "todoread", "question"), "plan"),
}
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)


def call(tool: str, arguments: Mapping[str, Any]) -> ToolCall:
    if tool == "bash":
        shell, folder = ToolCall.shell(tool, string(arguments.get("command"))), string(arguments.get("workdir"))
        return replace(shell, paths=tuple(os.path.join(folder, path) for path in shell.paths))  # noqa: PTH118
    action = _ACTIONS.get(tool, "other")
    paths = [string(arguments.get("filePath")), *_PATCHED.findall(string(arguments.get("patchText")))]
    whole = tool == "read" and not (arguments.get("offset") or arguments.get("limit"))
    named = tuple(filter(None, paths)) if action in ("read", "edit") else ()
    return ToolCall(tool, msgspec.json.encode(arguments).decode(), action, paths=named, whole=whole)
