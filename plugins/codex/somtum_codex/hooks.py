"""Codex's hook payloads as events, and replies as its hook output."""

import os
from collections.abc import Mapping
from typing import Any

from somtum import Event, PreRead, PromptSubmit, Reply, SessionEnd, SessionStart, SomtumError, ToolResult

_OF_NO_USE = {"PermissionRequest", "PostCompact", "Stop", "SubagentStop", "Interrupt"}
_NAMES: dict[type[Event], str] = {
    SessionStart: "SessionStart",
    PromptSubmit: "UserPromptSubmit",
    PreRead: "PreToolUse",
    ToolResult: "PostToolUse",
}


def event(payload: Mapping[str, Any]) -> Event | None:
    name = payload.get("hook_event_name")
    if name in _OF_NO_USE:
        return None
    context = _context(payload)
    match name:
        case "SessionStart" | "SubagentStart":
            return SessionStart(**context, compacted=payload.get("source") == "compact")
        case "UserPromptSubmit":
            return PromptSubmit(**context, prompt=_text(payload, "prompt"))
        case "PreToolUse":
            return _pre_read(payload, context)
        case "PostToolUse":
            return _tool_result(payload, context)
        case "SessionEnd" | "PreCompact":
            return None if context["subagent"] else SessionEnd(**context, compacting=name == "PreCompact")
    raise SomtumError("the payload names no hook event that Codex has")


def output(event: Event, reply: Reply) -> dict[str, Any]:
    """Codex voids a reply that has an unknown key."""
    specific = {"additionalContext": reply.context} if reply.context else {}
    if reply.replacement:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.replacement}
    name = "SubagentStart" if isinstance(event, SessionStart) and _starts_subagent(event) else _NAMES[type(event)]
    answer: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {}
    return answer | ({"systemMessage": reply.notice} if reply.notice else {})


def _starts_subagent(event: SessionStart) -> bool:
    return bool(event.subagent) and not event.compacted


def _text(payload: Mapping[str, Any], field: str) -> str:
    value = payload.get(field)
    return value if isinstance(value, str) else ""


def _context(payload: Mapping[str, Any]) -> dict[str, Any]:
    if not (session := _text(payload, "session_id")):
        raise SomtumError("the payload has no session_id")
    # A template that names a missing field stops its hook, so a resident hook cannot ask for `agent_id`.
    thread = _text(payload, "agent_id") or _text(payload.get("_meta") or {}, "threadId")
    return {
        "agent": "codex",
        "session": session,
        "directory": _text(payload, "cwd") or os.getcwd(),  # noqa: PTH109
        "transcript": _text(payload, "transcript_path") or None,
        "subagent": "" if thread == session else thread,
        "call": _text(payload, "tool_use_id") or _text(payload, "turn_id"),
    }


def _command(payload: Mapping[str, Any]) -> str:
    given = payload.get("tool_input")
    return _text(given, "command") if isinstance(given, dict) else ""


def _absolute(paths: tuple[str, ...], directory: str) -> tuple[str, ...]:
    return tuple(os.path.normpath(os.path.join(directory, os.path.expanduser(path))) for path in paths)  # noqa: PTH111, PTH118


def _pre_read(payload: Mapping[str, Any], context: dict[str, Any]) -> PreRead | None:
    from somtum_codex import tools

    use = tools.shell_use("Bash", _command(payload), None)
    if payload.get("tool_name") != "Bash" or use.action != "read":
        return None
    return PreRead(**context, paths=_absolute(use.paths, context["directory"]))


def _tool_result(payload: Mapping[str, Any], context: dict[str, Any]) -> ToolResult | None:
    from somtum_codex import tools

    tool, command = _text(payload, "tool_name"), _command(payload)
    use = tools.shell_use(tool, command, None) if tool == "Bash" else tools.use(tool, command)
    paths = _absolute(use.paths, context["directory"])
    output = _text(payload, "tool_response")
    return ToolResult(**context, tool=tool, action=use.action, command=use.command, paths=paths, output=output)
