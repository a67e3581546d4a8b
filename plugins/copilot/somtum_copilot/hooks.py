"""Copilot's hook payloads as events. Text from a start hook is lost on resume, so the first prompt carries it."""

import re
from pathlib import Path
from typing import Any

from somtum import Event, Fork, Reply
from somtum.kit import jsonl
from somtum.kit.fields import mapping, string
from somtum.kit.hooks import COMPACTION_BYTES, Common, JsonHooks, Payload
from somtum.kit.transcripts import ToolCall
from somtum_copilot import tools
from somtum_copilot.harness import folder

_NOTE_BYTES = 100_000
_SESSION_ID = re.compile(r"\(([0-9a-f-]{36})\)")
_NAMED_BY = {
    "hook_event_name": "other",  # VS Code reads the same folder of hooks.
    "stopReason": "other",
    "transformedPrompt": "other",
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "other",
    "prompt": "userPromptSubmitted",
    "trigger": "preCompact",
    "agentName": "subagentStart",
    "source": "sessionStart",
    "reason": "sessionEnd",
}
"""A payload does not name its event. The first of these keys that it has does."""


class Hooks(JsonHooks):
    silent_start = True
    events = {
        "sessionStart": "start",
        "subagentStart": "subagent_start",
        "userPromptSubmitted": "prompt",
        "postToolUse": "after_tool",
        "postToolUseFailure": "failed_tool",
        "preCompact": "compacting",
        "sessionEnd": "end",
    }
    unused = ("other",)
    fields = {**JsonHooks.fields, "session": ("parentAgentId", "sessionId"), "subagent": ("agentId",)}
    reminder_tags = ("system_notification", "system_reminder")
    prose_marker = b'"assistant.message"'

    def event(self, payload: Payload) -> Event | None:
        name = next((name for key, name in _NAMED_BY.items() if key in payload), "")
        return super().event({**payload, "hook_event_name": name})

    def common(self, payload: Payload) -> Common:
        common = super().common(payload)
        transcript = str(folder() / "session-state" / Path(common["session"]).name / "events.jsonl")
        if common["subagent"] or payload["hook_event_name"] in ("sessionStart", "preCompact", "sessionEnd"):
            return common | {"transcript": transcript}
        compactions = jsonl.last_objects(transcript, b'"session.compaction_complete"', COMPACTION_BYTES)
        applied = (each for each in compactions if mapping(each, "data").get("success") and not each.get("agentId"))
        compaction = next(applied, {})
        if payload["hook_event_name"] == "userPromptSubmitted":
            common["fork"] = _fork(transcript, common["session"], jsonl.seconds(compaction.get("timestamp")))
            common["rewound"] = _rewound(transcript)
        return common | {"transcript": transcript, "compaction": string(compaction.get("id"))}

    def prompt(self, payload: Payload, common: Common) -> Event | None:
        return None if common["subagent"] else super().prompt(payload, common)

    def prose(self, record: Payload) -> str:
        return "" if record.get("agentId") else string(mapping(record, "data").get("content"))

    def tool(self, payload: Payload) -> ToolCall:
        return tools.call(string(payload.get("toolName")), payload.get("toolArgs"))

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        result = mapping(payload.get("toolResult"))
        output, failed = tools.outcome(call, string(result.get("textResultForLlm")))
        return {"output": output, "failed": failed or result.get("resultType") == "failure"}

    def reply(self, event: Event, reply: Reply) -> list[dict[str, str]]:  # type: ignore[override]
        """The user is shown only lines of progress, which come before the reply."""
        shown = [{"type": "progress", "message": line} for line in reply.notice.splitlines()]
        return [*shown, {"additionalContext": reply.context} if reply.context else {}]


def _rewound(transcript: str) -> tuple[float, float] | None:
    """A note stands in place of the events that `/rewind` has deleted."""
    if not (note := next(jsonl.last_objects(transcript, b'"infoType":"rewind"', _NOTE_BYTES), None)):
        return None
    until = jsonl.seconds(note.get("timestamp"))
    answers = jsonl.last_objects(transcript, b'"type":"assistant.message"', COMPACTION_BYTES)
    return next((at for each in answers if (at := jsonl.seconds(each.get("timestamp"))) < until), 0), until


def _fork(transcript: str, session: str, compacted_at: float) -> Fork | None:
    """A note that names both sessions follows the copied events."""
    for event in jsonl.last_objects(transcript, b'"infoType":"fork"', _NOTE_BYTES):
        named = _SESSION_ID.findall(string(mapping(event, "data").get("message")))
        if named[1:] and named[-1] == session:
            return Fork(session=named[0], since=compacted_at, until=jsonl.seconds(event.get("timestamp")))
    return None
