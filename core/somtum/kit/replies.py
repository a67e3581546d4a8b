"""A hook's output in Claude Code's shape, which other agents have taken over."""

from typing import Any

from somtum.model import Event, PreRead, PromptSubmit, Reply, SessionStart, ToolResult

_NAMES = {PromptSubmit: "UserPromptSubmit", PreRead: "PreToolUse", ToolResult: "PostToolUse"}


def output(event: Event, reply: Reply) -> dict[str, Any]:
    """It holds no other key, since Codex voids a reply that has one that it does not know."""
    specific: dict[str, Any] = {"additionalContext": reply.context} if reply.context else {}
    if reply.replacement and isinstance(event, PreRead):
        # A denial leaves the file unread in the agent's eyes. Somtum never answers "allow", which skips a prompt.
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.replacement}
    elif reply.replacement:
        specific["updatedToolOutput"] = {"stdout": reply.replacement, "stderr": "", "interrupted": False}
    result: dict[str, Any] = {"systemMessage": reply.notice} if reply.notice else {}
    if specific:
        result["hookSpecificOutput"] = {"hookEventName": _name(event), **specific}
    return result


def _name(event: Event) -> str:
    if isinstance(event, SessionStart):
        return "SubagentStart" if event.subagent and not event.compacted else "SessionStart"
    return _NAMES[type(event)]
