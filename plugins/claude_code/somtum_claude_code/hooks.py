"""Claude Code's hook payloads as events."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from somtum import Event
from somtum.kit import jsonl
from somtum.kit.fields import mapping, string, text
from somtum.kit.hooks import Common, JsonHooks, Payload
from somtum.kit.transcripts import ToolCall
from somtum_claude_code import branching, tools

_PREVIEW_CHARS = 2000
_NOT_PLAIN_OUTPUT = ("persistedOutputPath", "isImage", "interrupted", "backgroundTaskId")


class Hooks(JsonHooks):
    events = {**JsonHooks.events, "PostToolUseFailure": "failed_tool"}
    notices = ("<task-notification>", "[SYSTEM NOTIFICATION", "<cross-session-message")
    reminder_tags = ("system-reminder",)
    command_names = ("/somtum", "/somtum:somtum")  # The second is the plugin's.
    prose_marker = b'"assistant"'
    rewind_marker = branching.USER
    unused = (
        *("Stop", "StopFailure", "SubagentStop", "PostCompact", "PostToolBatch"),
        *("Notification", "PermissionRequest"),
    )

    def event(self, payload: Payload) -> Event | None:
        # Other agents run a project's Claude Code hooks too. They add the time, and have no transcript of its kind.
        if "timestamp" in payload and not self.field(payload, "transcript").endswith(
            f"{payload.get('session_id')}.jsonl"
        ):
            return None
        if os.environ.get("SOMTUM_CLAUDE_PLUGIN"):  # The Claude plugin sets it for its hook commands and its server.
            from somtum_claude_code.install import Installer

            if Installer(self.harness).installed_hooks():  # Those see the same event.
                return None
        return super().event(payload)

    def common(self, payload: Payload) -> Common:
        # `cwd` follows Bash's `cd`, and also EnterWorktree, which the variable does not.
        started_in, now_in = os.environ.get("CLAUDE_PROJECT_DIR"), self.field(payload, "directory")
        return super().common(payload) | ({"directory": started_in, "now_in": now_in} if started_in else {})

    def start(self, payload: Payload, common: Common) -> Event | None:
        if payload.get("source") == "fork" and common["transcript"]:
            from somtum_claude_code import forks

            common["fork"] = forks.parent(payload, Path(common["transcript"]))
        return super().start(payload, common)

    def rewind(self, line: bytes, earlier: Iterator[bytes]) -> Common:
        return branching.rewind(line, earlier)

    def prose(self, record: Payload) -> str:
        return text(mapping(record, "message").get("content")) if record.get("type") == "assistant" else ""

    def before_tool(self, payload: Payload, common: Common) -> Event | None:
        return super().before_tool(payload, common) if payload.get("tool_name") == "Read" else None

    def tool(self, payload: Payload) -> ToolCall:
        return tools.call(string(payload.get("tool_name")), _object(payload.get("tool_input")))

    def may_replace_read(self, payload: Payload, common: Common, call: ToolCall) -> bool:
        return True

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        response = _object(payload.get("tool_response")) if call.tool in ("Bash", "Read", "Grep") else {}
        plain = "stdout" in response and not any(map(response.get, _NOT_PLAIN_OUTPUT))
        return {"output": _received(call.tool, response), "replaceable": plain}


def _received(tool: str, response: dict[str, Any]) -> str:
    """What the model will receive."""
    if tool == "Read":
        file = _object(response.get("file"))
        lines = string(file["content"]).split("\n") if file.get("content") else []
        return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, file.get("startLine") or 1))
    if tool == "Grep":
        return string(response.get("content"))
    stdout, stderr = string(response.get("stdout")), string(response.get("stderr"))
    if response.get("persistedOutputPath"):  # Claude Code has saved this one itself, and sends only a preview.
        return stdout[:_PREVIEW_CHARS]
    return "\n".join(filter(None, (stdout.lstrip("\n").rstrip(), stderr.strip())))


def _object(value: Any) -> dict[str, Any]:
    """An `mcp_tool` hook passes an object as a string."""
    return mapping(jsonl.decode(value.encode(), jsonl.OBJECT) if isinstance(value, str) else value)
