"""What each of Copilot's tools does, in Somtum's terms."""

import re
from typing import Any

from somtum.kit import jsonl
from somtum.kit.fields import mapping
from somtum.kit.tools import ToolTable
from somtum.kit.transcripts import ToolCall

TABLE = ToolTable(
    tools={
        "read": ("view",),
        "edit": ("create", "edit", "str_replace", "str_replace_editor", "apply_patch"),
        "run": ("powershell", "read_bash", "read_powershell"),
        "search": ("grep", "rg", "glob"),
        "plan": ("sql", "report_intent"),
    },
    shell="bash",
    path_keys=("path",),
    range_keys=("view_range",),
)
_EXIT = re.compile(r"<[^<>\n]*with exit code (-?\d+)>\s*\Z")


def call(tool: str, given: Any) -> ToolCall:
    """Older versions pass the arguments as JSON text, and a patch is plain text."""
    if isinstance(given, str):
        given = jsonl.decode(given.encode(), jsonl.OBJECT) or {"input": given}
    views = (tool, mapping(given).get("command")) == ("str_replace_editor", "view")
    return TABLE.call("view" if views else tool, mapping(given))


def outcome(use: ToolCall, output: str) -> tuple[str, bool]:
    """The output without a command's exit code, and whether that says it failed. To Copilot, it is a success."""
    found = _EXIT.search(output, max(len(output) - 200, 0)) if use.command or use.action == "run" else None
    return (output[: found.start()], found[1] != "0") if found else (output, False)
