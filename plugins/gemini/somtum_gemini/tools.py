"""What each of Gemini's tools does, in Somtum's terms."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from somtum import Action
from somtum.kit.fields import string
from somtum.kit.transcripts import ToolCall

SHELL = "run_shell_command"
ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("read_file", "read_many_files"), "read"),
    **dict.fromkeys(("replace", "write_file"), "edit"),
    **dict.fromkeys((SHELL, "read_background_output"), "run"),
    **dict.fromkeys(("grep_search", "search_file_content", "glob", "list_directory"), "search"),
    **dict.fromkeys(("write_todos", "update_topic", "enter_plan_mode"), "plan"),
}
_STATUS = re.compile(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)+\Z")
_FAILURE = re.compile(r"Exit Code: -?[1-9]|Signal: [^(]")


def call(tool: str, arguments: Mapping[str, Any]) -> ToolCall:
    if tool == SHELL:
        return ToolCall.shell(tool, string(arguments.get("command")))
    action = ACTIONS.get(tool, "other")
    path = string(arguments.get("file_path") or arguments.get("absolute_path")) if action in ("read", "edit") else ""
    whole = tool == "read_file" and not any(map(arguments.get, ("start_line", "end_line", "offset", "limit")))
    return ToolCall(tool, msgspec.json.encode(arguments).decode(), action, paths=(path,) if path else (), whole=whole)


def outcome(use: ToolCall, output: str) -> tuple[str, bool]:
    """The output without Gemini's wrapping, and whether a command failed. To Gemini, that is a success."""
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if use.tool != SHELL:
        return output, False
    status = _STATUS.search(output, max(len(output) - 300, 0))
    text = output[: status.start() if status else None].removeprefix("Output: ")
    return "" if text == "(empty)" else text, bool(status and _FAILURE.search(status[0]))
