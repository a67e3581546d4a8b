"""Claude Code's hook payloads as events."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from somtum import Event, PreRead, PromptSubmit, SessionEnd, SessionStart, SomtumError, ToolResult
from somtum.kit import jsonl
from somtum_claude_code import tools

NAME = "claude-code"
_UNUSED = {
    *("Stop", "StopFailure", "SubagentStop", "PostCompact", "PostToolUseFailure", "PostToolBatch"),
    *("Notification", "PermissionRequest"),
}
_OBJECT = msgspec.json.Decoder(dict[str, Any])
_PREVIEW_CHARS = 2000
_NOT_PLAIN_OUTPUT = ("persistedOutputPath", "isImage", "interrupted", "backgroundTaskId")


def from_plugin() -> bool:
    """The Claude plugin sets this variable for its hook commands and its server."""
    return bool(os.environ.get("SOMTUM_CLAUDE_PLUGIN"))


def event(payload: Mapping[str, Any]) -> Event | None:
    name = _text(payload, "hook_event_name")
    if name in _UNUSED:
        return None
    common: dict[str, Any] = {
        "agent": NAME,
        "session": _text(payload, "session_id"),
        "directory": os.environ.get("CLAUDE_PROJECT_DIR") or _text(payload, "cwd"),  # `cwd` follows Bash's `cd`.
        "transcript": _text(payload, "transcript_path") or None,
        "subagent": _text(payload, "agent_id"),
        "call": _text(payload, "tool_use_id") or _text(payload, "prompt_id"),
    }
    if not common["session"] or not common["directory"]:
        raise SomtumError("the payload has no session_id or no cwd")
    match name:
        case "SessionStart" | "SubagentStart":
            return SessionStart(**common, compacted=payload.get("source") == "compact")
        case "UserPromptSubmit":
            prompt = _text(payload, "prompt")
            return None if prompt.startswith("<task-notification>") else PromptSubmit(**common, prompt=prompt)
        case "PreToolUse" | "PostToolUse":
            return _tool_event(payload, common, done=name == "PostToolUse")
        case "PreCompact" | "SessionEnd":
            return SessionEnd(**common, compacting=name == "PreCompact")
    raise SomtumError(f'unknown event "{name[:40]}"')


def _tool_event(payload: Mapping[str, Any], common: dict[str, Any], *, done: bool) -> Event | None:
    use = tools.use(_text(payload, "tool_name"), _object(payload, "tool_input"))
    paths = tuple(str(Path(_text(payload, "cwd") or common["directory"], path)) for path in use.paths)
    if not done:
        return PreRead(**common, paths=paths, replaceable=use.whole) if use.tool == "Read" and paths else None
    response = _object(payload, "tool_response") if use.tool in ("Bash", "Read", "Grep") else {}
    return ToolResult(
        **common,
        tool=use.tool,
        action=use.action,
        command=use.command,
        paths=paths,
        output=_received(use.tool, response),
        replaceable="stdout" in response and not any(response.get(name) for name in _NOT_PLAIN_OUTPUT),
    )


def _received(tool: str, response: Mapping[str, Any]) -> str:
    """What the model will receive."""
    if tool == "Read":
        file = _object(response, "file")
        lines = _text(file, "content").split("\n") if file.get("content") else []
        return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, file.get("startLine") or 1))
    if tool == "Grep":
        return _text(response, "content")
    if response.get("persistedOutputPath"):  # Claude Code has saved this one itself, and sends only a preview.
        return _text(response, "stdout")[:_PREVIEW_CHARS]
    streams = _text(response, "stdout").lstrip("\n").rstrip(), _text(response, "stderr").strip()
    return "\n".join(filter(None, streams))


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""


def _object(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    value = fields.get(name)
    if isinstance(value, str) and value.startswith("{"):  # An `mcp_tool` hook passes an object as a string.
        value = jsonl.decode(value.encode(), _OBJECT)
    return value if isinstance(value, dict) else {}
