"""The events that `plugin.js` passes on. They name only a session, so the rest comes from the database."""

import contextlib
import time
from pathlib import Path
from typing import Any

from somtum import Event, Fork
from somtum.kit.fields import blocks, mapping, string, text
from somtum.kit.hooks import Common, JsonHooks, Payload
from somtum.kit.transcripts import ToolCall
from somtum_opencode import database, tools


class Hooks(JsonHooks):
    silent_start = True
    events = {
        **{name: name for name in ("start", "subagent_start", "prompt", "compacting", "end")},
        "before": "before_tool",
        "after": "after_tool",
    }
    fields = {
        **JsonHooks.fields,
        "event": ("hook",),
        "session": ("sessionID",),
        "directory": ("directory",),
        "tool_directory": ("directory",),
        "call": ("callID",),
    }

    def event(self, payload: Payload) -> Event | None:
        typed = [part for part in blocks(payload.get("texts")) if not (part.get("synthetic") or part.get("ignored"))]
        return None if payload.get("ping") else super().event({**payload, "prompt": text(typed)})

    def common(self, payload: Payload) -> Common:
        common = super().common(payload) | {"model": string(payload.get("model"))}
        own = root = common["session"]
        file, compaction = database.file_of(own), ""
        adds_text = payload["hook"] in ("prompt", "after")
        with contextlib.suppress(OSError):  # Memories are still worth adding. `doctor` reports the database.
            root = database.root(file, own)
            compacted_at = database.last_compaction(file, own) if adds_text else 0
            compaction = str(compacted_at or "")
            if payload["hook"] == "prompt" and len(parents := database.copied_from(file, own)) == 1:
                common["fork"] = Fork(session=parents[0][0], since=compacted_at / 1000, until=parents[0][1] / 1000)
            if payload["hook"] == "prompt" and own == root and database.session(file, own):
                common["rewound"] = (database.last_written(file, own) / 1000, time.time())  # `/undo` leaves no trace.
        common |= {"session": root, "subagent": "" if own == root else own, "transcript": str(file / root)}
        return common | {"compaction": compaction if adds_text else None}

    def prompt(self, payload: Payload, common: Common) -> Event | None:
        if common["subagent"]:  # Its parent wrote the prompt.
            return self.subagent_start(payload, common | {"compaction": None})
        return super().prompt(payload, common) if payload["prompt"] else None

    def said(self, payload: Payload, common: Common) -> str:
        with contextlib.suppress(OSError):
            return database.last_prose(Path(common["transcript"]).parent, common["subagent"] or common["session"])
        return ""

    def tool(self, payload: Payload) -> ToolCall:
        return tools.call(string(payload.get("tool")), mapping(payload.get("args")))

    def before_tool(self, payload: Payload, common: Common) -> Event | None:
        """A read that fails has no later event, which would carry the text."""
        exists = all(Path(path).is_file() for path in self.absolute(self.tool(payload).paths, payload))
        return super().before_tool(payload, common) if exists else None

    def may_replace_read(self, payload: Payload, common: Common, call: ToolCall) -> bool:
        return True

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        return {"output": string(payload.get("output")), "failed": bool(payload.get("exit"))}
