"""What each of Gemini's tools does, in Somtum's terms."""

import re

from somtum.kit.tools import ToolTable
from somtum.kit.transcripts import ToolCall

TABLE = ToolTable(
    tools={
        "read": ("read_file", "read_many_files"),
        "edit": ("replace", "write_file"),
        "run": ("read_background_output",),
        "search": ("grep_search", "search_file_content", "glob", "list_directory"),
        "plan": ("write_todos", "update_topic", "enter_plan_mode"),
    },
    shell="run_shell_command",
    folder_key="dir_path",
    path_keys=("file_path", "absolute_path"),
    range_keys=("start_line", "end_line", "offset", "limit"),
)
call = TABLE.call
_STATUS = re.compile(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)+\Z")
_FAILURE = re.compile(r"Exit Code: -?[1-9]|Signal: [^(]")


def outcome(use: ToolCall, output: str) -> tuple[str, bool]:
    """The output without Gemini's wrapping, and whether a command failed. To Gemini, that is a success."""
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if use.tool != TABLE.shell:
        return output, False
    status = _STATUS.search(output, max(len(output) - 300, 0))
    text = output[: status.start() if status else None].removeprefix("Output: ")
    return "" if text == "(empty)" else text, bool(status and _FAILURE.search(status[0]))
