"""The events that `extension.js` passes on. A start cannot add text, so the first prompt of each context carries it."""

from pathlib import Path
from typing import Any

from somtum import Event, Fork, UserCommand
from somtum.kit import jsonl
from somtum.kit.fields import mapping, string, text
from somtum.kit.hooks import Common, JsonHooks, Payload
from somtum.kit.transcripts import ToolCall
from somtum_pi import tools

FROM_EXTENSION = "extension:"
"""Before a model whose address an extension has set."""


class Hooks(JsonHooks):
    silent_start = True
    events = {
        "session_start": "start",
        "model_select": "start",
        "before_agent_start": "prompt",
        "command": "command",
        "tool_call": "before_tool",
        "tool_result": "after_tool",
        "session_before_compact": "compacting",
        "session_shutdown": "end",
    }
    unused = ("input", "agent_settled", "session_compact")
    fields = {
        **JsonHooks.fields,
        "event": ("type",),
        "session": ("sessionId",),
        "transcript": ("sessionFile",),
        "call": ("toolCallId",),
    }
    prose_marker = b'"role":"assistant"'

    def event(self, payload: Payload) -> Event | None:
        event = mapping(payload.get("event"))
        if payload.get("ping") or event.get("parentToolCallId"):  # That result goes to a script, not to the model.
            return None
        return super().event(event | mapping(payload.get("ctx")))

    def common(self, payload: Payload) -> Common:
        model = FROM_EXTENSION * bool(payload.get("providerFromExtension")) + string(payload.get("model"))
        adds_text = payload["type"] in ("before_agent_start", "tool_result")
        compaction = string(payload.get("compaction")) if adds_text else None
        return super().common(payload) | {"model": model, "compaction": compaction}

    def prompt(self, payload: Payload, common: Common) -> Event | None:
        """A run that another extension starts has no prompt."""
        common |= {"fork": _fork(payload), "rewound": tuple(map(jsonl.seconds, payload.get("rewound") or ())) or None}
        return super().prompt(payload, common) if payload.get("prompt") else None

    def command(self, payload: Payload, common: Common) -> Event | None:
        return UserCommand(**common, arguments=self.field(payload, "prompt"))

    def prose(self, record: Payload) -> str:
        message = mapping(record, "message")
        return text(message.get("content")) if message.get("role") == "assistant" else ""

    def tool(self, payload: Payload) -> ToolCall:
        return tools.call(string(payload.get("toolName")), mapping(payload.get("input")))

    def may_replace_read(self, payload: Payload, common: Common, call: ToolCall) -> bool:
        return True

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        failed = payload.get("isError") is True
        replaceable = bool(call.command) and not failed and not payload.get("saved")  # pi saves the largest itself.
        return {"output": text(payload.get("content")), "failed": failed, "replaceable": replaceable}


def _fork(payload: Payload) -> Fork | None:
    if not (until := jsonl.seconds(payload.get("copiedUntil"))):
        return None
    from somtum_pi import transcript

    parent = transcript.describe(Path(string(payload.get("parentFile"))))
    return (
        Fork(session=parent.session, since=jsonl.seconds(payload.get("compactedAt")), until=until) if parent else None
    )
