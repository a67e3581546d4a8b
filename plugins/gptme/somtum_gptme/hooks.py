"""Payloads from the plugin inside gptme in, its replies out. Both have Claude Code's shape where that fits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from somtum import Event, PreRead, PromptSubmit, Reply, SessionEnd, SessionStart, SomtumError, ToolResult
from somtum.kit import replies
from somtum_gptme import history, prompts

PING = "Ping"


class _Payload(Struct, frozen=True):
    hook_event_name: str
    session_id: str = ""
    cwd: str = ""
    transcript_path: str | None = None
    source: str = ""
    prompt: str = ""
    prompt_id: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    tool_use_id: str = ""
    tool_args: str = ""
    tool_content: str = ""
    """A Markdown or XML call has these two in place of `tool_input`."""
    tool_cwd: str = ""
    """Where the shell is, after any `cd`."""
    replaceable: bool = False
    """The call is about to run unasked, and other text can stand in for its result."""
    last_assistant_message: str = ""
    lesson_dirs: tuple[str, ...] = ()
    lesson_limit: int | None = None


def event(fields: Mapping[str, Any]) -> Event | None:
    try:
        payload = msgspec.convert(fields, _Payload)
    except msgspec.ValidationError as error:
        raise SomtumError(f"the payload is not gptme's: {error}") from None
    name = payload.hook_event_name
    if name == PING:
        return None
    if not payload.session_id or not payload.cwd:
        raise SomtumError("the payload has no session_id or no cwd")
    parent = history.parent_of(Path(payload.transcript_path).parent) if payload.transcript_path else None
    common: dict[str, Any] = {
        "agent": history.NAME,
        "session": parent or payload.session_id,
        "subagent": payload.session_id if parent else "",
        "directory": payload.cwd,
        "transcript": payload.transcript_path,
        "call": payload.tool_use_id or payload.prompt_id,
        "lesson_dirs": payload.lesson_dirs,
        "lesson_limit": payload.lesson_limit,
    }
    match name:
        case "SessionStart":
            return SessionStart(**common, compacted=payload.source in ("compact", "clear"))
        case "UserPromptSubmit":
            return _prompt(payload, common)
        case "FilesInlined":
            paths = _absolute(prompts.split(payload.prompt).names, payload)
            return PreRead(**common, paths=paths) if paths else None
        case "PreToolUse" | "PostToolUse":
            return _tool_event(payload, common)
        case "PreCompact" | "SessionEnd":
            return None if parent else SessionEnd(**common, compacting=name == "PreCompact")
    raise SomtumError(f'unknown event "{name[:40]}"')


def _prompt(payload: _Payload, common: dict[str, Any]) -> Event | None:
    if prompts.is_gptmes_own(payload.prompt):
        return None
    # Piped input is part of the question. A named file is not, though gptme matches lessons against it.
    prompt = prompts.split(payload.prompt)
    if prompt.inlined.startswith("````stdin\n"):
        return PromptSubmit(**common, prompt=payload.prompt, said=payload.last_assistant_message)
    said = f"{payload.last_assistant_message}\n{prompt.inlined}".strip()
    return PromptSubmit(**common, prompt=prompt.typed, said=said)


def _tool_event(payload: _Payload, common: dict[str, Any]) -> Event | None:
    from somtum_gptme import tools

    use = tools.use(payload.tool_name, args=payload.tool_args, content=payload.tool_content, named=payload.tool_input)
    paths = _absolute(use.paths, payload)
    if payload.hook_event_name == "PreToolUse":
        replaceable = payload.replaceable and use.whole
        return PreRead(**common, paths=paths, replaceable=replaceable) if use.action == "read" and paths else None
    said = payload.last_assistant_message
    return ToolResult(**common, tool=use.tool, action=use.action, command=use.command, paths=paths, said=said)


def _absolute(paths: tuple[str, ...], payload: _Payload) -> tuple[str, ...]:
    base = Path(payload.tool_cwd or payload.cwd)
    return tuple(str(Path.home() / path[2:] if path.startswith("~/") else base / path) for path in paths)


def output(event: Event, reply: Reply) -> Mapping[str, Any]:
    return replies.output(event, reply) | ({"servesLessons": True} if reply.serves_lessons else {})
