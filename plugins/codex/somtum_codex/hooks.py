"""Codex's hook payloads as events."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from somtum import Event
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, string, text
from somtum.kit.hooks import Common, JsonHooks, Payload
from somtum.kit.transcripts import ToolCall

OPENED_AS = "SOMTUM_CODEX_OPENED_AS"
"""The wrapper sets this to the stand-in id under which it got a session's start-up text."""
_RESULT_BYTES = 200_000


class Hooks(JsonHooks):
    unused = ("PermissionRequest", "PostCompact", "Stop", "SubagentStop", "Interrupt")
    prose_marker = b'"output_text"'
    rewind_marker = b'"type":"thread_rolled_back"'

    def rewind(self, line: bytes, earlier: Iterator[bytes]) -> Common:
        """Older versions stay in the same file, and note how many of the user's messages are gone."""
        note = mapping(jsonl.decode(line, jsonl.OBJECT))
        if not (left := count(mapping(note, "payload").get("num_turns"))):
            return {}
        since = 0.0
        for each in (mapping(jsonl.decode(raw, jsonl.OBJECT)) for raw in earlier if b'"event_msg"' in raw):
            event = mapping(each, "payload")
            left += count(event.get("num_turns")) - (event.get("type") == "user_message")
            if left <= 0 and event.get("type") == "task_started":
                since = jsonl.seconds(each.get("timestamp"))
                break
        return {"rewound": (since, jsonl.seconds(note.get("timestamp")))}

    def prose(self, record: Payload) -> str:
        item = mapping(record, "payload")
        return text(item.get("content")) if item.get("role") == "assistant" else ""

    def common(self, payload: Payload) -> Common:
        common, name = super().common(payload), self.field(payload, "event")
        directory = common["directory"] or str(Path.cwd())
        # A tool's `cwd` is its command's. Outside git, a subfolder would pass for a project of its own.
        start = _start_directory(common["transcript"]) if name.endswith("ToolUse") and common["transcript"] else None
        # A template that names a missing field stops its hook, so a resident hook cannot ask for `agent_id`.
        thread = common["subagent"] or string(mapping(payload, "_meta").get("threadId"))
        return common | {
            "directory": start if start and Path(directory).is_relative_to(start) else directory,
            "subagent": "" if thread == common["session"] else thread,
            "opened_as": os.environ.get(OPENED_AS, "") if name in ("SessionStart", "SessionEnd", "PreCompact") else "",
            "disabled": _disabled_in_terminal(name, directory),
        }

    def start(self, payload: Payload, common: Common) -> Event | None:
        if (source := payload.get("source")) != "compact" and common["transcript"]:
            from somtum_codex import forks

            file = Path(common["transcript"])
            common |= {"fork": forks.parent(file)} if source == "fork" else {"rewound": forks.rewound(file)}
        return super().start(payload, common)

    def tool(self, payload: Payload) -> ToolCall:
        from somtum_codex import tools

        tool, command = string(payload.get("tool_name")), string(mapping(payload, "tool_input").get("command"))
        return tools.shell_call(tool, command, None) if tool == "Bash" else tools.call(tool, command)

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        """The payload has no exit status. The rollout has it, if Codex has written that line by now."""
        transcript, id = self.field(payload, "transcript"), self.field(payload, "call")
        asked = call.action == "run" and transcript and id
        lines = jsonl.last_objects(transcript, id.encode(), _RESULT_BYTES) if asked else ()
        failed = any(mapping(mapping(line, "payload"), "item").get("exit_code") for line in lines)
        return super().result(payload, call) | {"failed": failed}

    def may_replace_read(self, payload: Payload, common: Common, call: ToolCall) -> bool:
        from somtum_codex import read_denial

        return read_denial.may_deny(common["transcript"], common["call"], call.command)


def _disabled_in_terminal(name: str, directory: str) -> bool:
    """A session is marked as it starts. For the rest of it, the shared server's own variable is dropped."""
    if name != "SessionStart" and "SOMTUM_DISABLE" not in os.environ:
        return False
    from somtum_codex import daemon

    return (
        daemon.is_our_parent() and name in ("SessionStart", "UserPromptSubmit") and daemon.launched_disabled(directory)
    )


@lru_cache(maxsize=64)
def _start_directory(path: str) -> str | None:
    from somtum_codex import rollouts

    return described.directory if (described := rollouts.describe(Path(path))) else None
