"""Gemini's hook payloads as events. Text from a start hook can erase a prompt, so the first prompt carries it."""

import time
from typing import Any

from somtum import Event
from somtum.kit import jsonl
from somtum.kit.fields import blocks, mapping, string, text
from somtum.kit.hooks import COMPACTION_BYTES, Common, JsonHooks, Payload
from somtum.kit.transcripts import ToolCall
from somtum_gemini import tools
from somtum_gemini.conversation import AFTER_SUMMARY, FILES_START

_TAIL_BYTES = 200_000


class Hooks(JsonHooks):
    silent_start = True
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterTool": "after_tool",
        "PreCompress": "compacting",
        "SessionEnd": "end",
    }
    unused = ("BeforeTool", "AfterAgent", "BeforeModel", "AfterModel", "BeforeToolSelection", "Notification")
    reminder_tags = ("hook_context",)
    prose_marker = b'"type":"gemini"'

    def start(self, payload: Payload, common: Common) -> Event | None:
        """On resume it names a file that is soon deleted."""
        if payload.get("source") == "resume":
            common["transcript"] = None
        return super().start(payload, common)

    def prompt(self, payload: Payload, common: Common) -> Event | None:
        typed = self.field(payload, "prompt").partition(FILES_START)[0]
        common |= {"compaction": _compaction(common), "rewound": _rewound(common)}
        return super().prompt({"prompt": typed}, common)

    def after_tool(self, payload: Payload, common: Common) -> Event | None:
        subagent = _subagent(payload, common)
        return super().after_tool(
            payload, common | {"subagent": subagent, "compaction": "" if subagent else _compaction(common)}
        )

    def compacting(self, payload: Payload, common: Common) -> Event | None:
        """With `auto`, it fires before every request."""
        return super().compacting(payload, common) if payload.get("trigger") == "manual" else None

    def prose(self, record: Payload) -> str:
        return string(record.get("content"))

    def tool(self, payload: Payload) -> ToolCall:
        return tools.call(string(payload.get("tool_name")), mapping(payload.get("tool_input")))

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        response = mapping(payload.get("tool_response"))
        output, failed = tools.outcome(call, text(response.get("llmContent")))
        return {"output": output, "failed": failed or bool(response.get("error"))}


def _compaction(common: Common) -> str:
    found = jsonl.last_objects(
        common["transcript"] or "", f'"content":[{{"text":"{AFTER_SUMMARY}"}}]'.encode(), COMPACTION_BYTES
    )
    return next((string(record["id"]) for record in found if "id" in record), "")


def _rewound(common: Common) -> tuple[float, float] | None:
    """Since the last prompt: by `/rewind`, or by Gemini itself, which drops a prompt whose request has failed."""
    target, rewound = None, False
    for line in jsonl.last_objects(common["transcript"] or "", b"{", COMPACTION_BYTES):
        if target:
            target = None if line.get("id") == target else target
        elif "$rewindTo" in line:
            target = rewound = line["$rewindTo"]
        elif line.get("type") in ("user", "gemini"):
            return (jsonl.seconds(line.get("timestamp")), time.time()) if rewound else None
    return (0, time.time()) if rewound else None


def _subagent(payload: Payload, common: Common) -> str:
    """A subagent's hooks look like its parent's. But the parent is then waiting for it, and made no such call."""
    last = next(jsonl.last_objects(common["transcript"] or "", b'"type":"gemini"', _TAIL_BYTES), {})
    calls, this = blocks(last.get("toolCalls")), (payload.get("tool_name"), payload.get("tool_input"))
    if any((call.get("name"), call.get("args")) == this for call in calls):
        return ""
    waiting = (call for call in calls if call.get("name") == "invoke_agent" and not call.get("result"))
    return string(next(waiting, {}).get("id"))
