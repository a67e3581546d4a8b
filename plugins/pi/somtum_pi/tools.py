"""What each of pi's tools does, in Somtum's terms."""

from typing import Any

from msgspec.structs import replace

from somtum.kit.tools import ToolTable
from somtum.kit.transcripts import ToolCall

_TABLE = ToolTable(
    tools={"read": ("read",), "edit": ("edit", "write"), "run": ("powershell",), "search": ("grep", "find", "ls")},
    shell="bash",
    path_keys=("path",),
)


def call(tool: str, arguments: dict[str, Any]) -> ToolCall:
    use = _TABLE.call(tool, arguments)
    return replace(use, paths=tuple(path.removeprefix("@") for path in use.paths))
