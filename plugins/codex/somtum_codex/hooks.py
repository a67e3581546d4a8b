"""Codex's hook payloads as events."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from somtum import Event, PreRead, PromptSubmit, SessionEnd, SessionStart, SomtumError, ToolResult

OPENED_AS = "SOMTUM_CODEX_OPENED_AS"
"""The wrapper sets this to the stand-in id under which it got a session's start-up text."""

_OF_NO_USE = {"PermissionRequest", "PostCompact", "Stop", "SubagentStop", "Interrupt"}


def event(payload: Mapping[str, Any]) -> Event | None:
    name = payload.get("hook_event_name")
    if name in _OF_NO_USE:
        return None
    context, opened_as = _context(payload), os.environ.get(OPENED_AS, "")
    context["disabled"] = _disabled_in_terminal(name, context["directory"])
    match name:
        case "SessionStart":
            return SessionStart(**context, compacted=payload.get("source") == "compact", opened_as=opened_as)
        case "SubagentStart":
            return SessionStart(**context)
        case "UserPromptSubmit":
            return PromptSubmit(**context, prompt=_text(payload, "prompt"))
        case "PreToolUse":
            return _pre_read(payload, context)
        case "PostToolUse":
            return _tool_result(payload, context)
        case "SessionEnd" | "PreCompact":
            ending = SessionEnd(**context, compacting=name == "PreCompact", opened_as=opened_as)
            return None if ending.subagent else ending
    raise SomtumError("the payload names no hook event that Codex has")


def _disabled_in_terminal(name: object, directory: str) -> bool:
    """A session is marked as it starts. For the rest of it, the shared server's own variable is dropped."""
    if name != "SessionStart" and "SOMTUM_DISABLE" not in os.environ:
        return False
    from somtum_codex import daemon

    if not (server := daemon.above_us()):
        return False
    daemon.drop_stale_switch(server)
    return name in ("SessionStart", "UserPromptSubmit") and daemon.launched_disabled(directory)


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
        "directory": _text(payload, "cwd") or str(Path.cwd()),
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
    from somtum_codex import scripts, tools

    use = tools.shell_use("Bash", _command(payload), None)
    if payload.get("tool_name") != "Bash" or use.action != "read":
        return None
    replaceable = use.whole and scripts.may_deny(context["transcript"], context["call"], use.command)
    return PreRead(**_in_project(context), paths=_absolute(use.paths, context["directory"]), replaceable=replaceable)


def _tool_result(payload: Mapping[str, Any], context: dict[str, Any]) -> ToolResult | None:
    from somtum_codex import tools

    tool, command = _text(payload, "tool_name"), _command(payload)
    use = tools.shell_use(tool, command, None) if tool == "Bash" else tools.use(tool, command)
    paths = _absolute(use.paths, context["directory"])
    output = _text(payload, "tool_response")
    context = _in_project(context)
    return ToolResult(**context, tool=tool, action=use.action, command=use.command, paths=paths, output=output)


def _in_project(context: dict[str, Any]) -> dict[str, Any]:
    """A tool's `cwd` is its command's. Outside git, a subfolder would pass for a project of its own."""
    start = _start_directory(context["transcript"]) if context["transcript"] else None
    return context | {"directory": start} if start and Path(context["directory"]).is_relative_to(start) else context


@lru_cache(maxsize=64)
def _start_directory(transcript: str) -> str | None:
    from somtum_codex import rollouts

    described = rollouts.describe(Path(transcript))
    return described.directory if described else None
