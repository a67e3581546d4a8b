"""Translate JSON hook payloads into events, and replies into hook output. The tables hold the most common shape."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from somtum.kit import backwards, jsonl
from somtum.kit.fields import string
from somtum.kit.harness import PackageHarness
from somtum.kit.transcripts import ToolCall
from somtum.model import (
    Event,
    PreRead,
    PromptSubmit,
    Reply,
    SessionEnd,
    SessionStart,
    SomtumError,
    ToolResult,
    UserCommand,
)

Payload = Mapping[str, Any]
Common = dict[str, Any]
"""The fields that every event has."""
_TAIL_BYTES = 50_000
COMPACTION_BYTES = 4_000_000
"""How far back to look for `Event.compaction`. Only the first hook after one has to find it."""


class JsonHooks:
    """Subclass it as `hooks.Hooks`. Give `tool`, change the tables, and override what else differs."""

    events: Mapping[str, str] = {
        "SessionStart": "start",
        "SubagentStart": "subagent_start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PreCompact": "compacting",
        "SessionEnd": "end",
    }
    """The method that translates each of the agent's events. Add `failed_tool` if a failure has an event of its own."""
    unused: Collection[str] = ()
    """The agent's other events. Any that is in neither table is an error."""
    fields: Mapping[str, tuple[str, ...]] = {
        "event": ("hook_event_name",),
        "session": ("session_id",),
        "directory": ("cwd",),
        "tool_directory": ("cwd",),
        "transcript": ("transcript_path",),
        "subagent": ("agent_id",),
        "call": ("tool_use_id", "prompt_id", "turn_id"),
        "source": ("source",),
        "prompt": ("prompt",),
        "output": ("tool_response",),
        "error": ("error",),
        "said": ("last_assistant_message",),
    }
    """The payload's keys for each value. The first that holds text is taken."""
    compacted_sources: Collection[str] = ("compact",)
    silent_start = False
    """The agent would lose text from a start hook. Give `Event.compaction` on prompts and tool results instead."""
    notices: tuple[str, ...] = ()
    """How the agent's own messages start, where they arrive as prompts."""
    reminder_tags: Collection[str] = ()
    """Tags in which the agent puts text of its own before a prompt, or in place of one."""
    command_names: Collection[str] = ()
    """How the user calls Somtum in a prompt, such as `/somtum`."""
    prose_marker: bytes = b""
    """If the payload lacks the agent's prose: what a transcript's line holds, if `prose` may find some in it."""
    rewind_marker: bytes = b""
    """If only the transcript shows a rewind: what a line holds, if `rewind` may find one in it."""

    def __init__(self, harness: PackageHarness) -> None:
        self.harness = harness

    def field(self, payload: Payload, name: str) -> str:
        return next(filter(None, (string(payload.get(key)) for key in self.fields[name])), "")

    def event(self, payload: Payload) -> Event | None:
        if (name := self.field(payload, "event")) in self.unused:
            return None
        if name not in self.events:
            raise SomtumError(f'unknown event "{name[:40]}"')
        common = self.common(payload)
        if not common["session"] or not common["directory"]:
            raise SomtumError(f"the payload has no {self.fields['session'][0]} or no {self.fields['directory'][0]}")
        event: Event | None = getattr(self, self.events[name])(payload, common)
        if self.rewind_marker and isinstance(event, PromptSubmit | PreRead | ToolResult) and not event.subagent:
            return self._with_rewind(event)
        return event

    def _with_rewind(self, event: Event) -> Event:
        if event.transcript and os.path.isfile(event.transcript):  # noqa: PTH113
            with contextlib.suppress(OSError), open(event.transcript, "rb", buffering=0) as file:  # noqa: PTH123
                for offset, line in backwards.new_lines(file, self.rewind_marker):
                    if found := self.rewind(line, backwards.lines(file, offset)):
                        return replace(event, **found)
        return event

    def rewind(self, line: bytes, earlier: Iterator[bytes]) -> Common:
        """`rewound` and perhaps `reworded`, if this line shows a rewind. The lines before it come last first."""
        return {}

    def common(self, payload: Payload) -> Common:
        given = {name: self.field(payload, name) for name in ("session", "directory", "subagent", "call")}
        return given | {"agent": self.harness.name, "transcript": self.field(payload, "transcript") or None}

    def start(self, payload: Payload, common: Common) -> Event | None:
        if self.silent_start:
            return None if common["subagent"] else SessionStart(**common, silent=True)
        return SessionStart(**common, compacted=self.field(payload, "source") in self.compacted_sources)

    def subagent_start(self, payload: Payload, common: Common) -> Event | None:
        return SessionStart(**common)

    def prompt(self, payload: Payload, common: Common) -> Event | None:
        text = typed = self.field(payload, "prompt")
        while (opening := re.match(r"\s*<([\w-]+)[ >]", typed)) and opening[1] in self.reminder_tags:
            typed = typed.partition(f"</{opening[1]}>")[2]
        if typed.lstrip().startswith(self.notices) or (text != typed and not typed.strip()):
            return None
        name, arguments = [*typed.split(maxsplit=1), "", ""][:2]
        if name in self.command_names:
            return UserCommand(**common, arguments=arguments)
        return PromptSubmit(**common, prompt=typed)

    def before_tool(self, payload: Payload, common: Common) -> Event | None:
        call = self.tool(payload)
        if call.action != "read" or not call.paths:
            return None
        replaceable = call.whole and self.may_replace_read(payload, common, call)
        return PreRead(
            **common, paths=self.absolute(call.paths, payload), replaceable=replaceable, said=self.said(payload, common)
        )

    def after_tool(self, payload: Payload, common: Common) -> Event | None:
        call = self.tool(payload)
        common |= self._of_call(payload, common, call)
        return ToolResult(**common | self.result(payload, call), paths=self.absolute(call.paths, payload))

    def failed_tool(self, payload: Payload, common: Common) -> Event | None:
        call = self.tool(payload)
        common |= self._of_call(payload, common, call)
        return ToolResult(**common, output=self.field(payload, "error"), failed=True)

    def _of_call(self, payload: Payload, common: Common, call: ToolCall) -> Common:
        return {"tool": call.tool, "action": call.action, "command": call.command, "said": self.said(payload, common)}

    def compacting(self, payload: Payload, common: Common) -> Event | None:
        return None if common["subagent"] else SessionEnd(**common, compacting=True)

    def end(self, payload: Payload, common: Common) -> Event | None:
        return None if common["subagent"] else SessionEnd(**common)

    def tool(self, payload: Payload) -> ToolCall:
        raise NotImplementedError

    def may_replace_read(self, payload: Payload, common: Common, call: ToolCall) -> bool:
        """Whether other text can safely stand in for this read of a whole file."""
        return False

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        """The other fields of a `ToolResult`."""
        return {"output": self.field(payload, "output")}

    def said(self, payload: Payload, common: Common) -> str:
        """The agent's latest prose. A subagent's hooks may name its parent's transcript, so that is not read."""
        if (
            (given := self.field(payload, "said"))
            or common["subagent"]
            or not (self.prose_marker and common["transcript"])
        ):
            return given
        records = jsonl.last_objects(common["transcript"], self.prose_marker, _TAIL_BYTES)
        return next(filter(None, map(self.prose, records)), "")

    def prose(self, record: Payload) -> str:
        """What the agent says in one line of its transcript."""
        return ""

    def absolute(self, paths: tuple[str, ...], payload: Payload) -> tuple[str, ...]:
        base = self.field(payload, "tool_directory") or self.common(payload)["directory"]
        return tuple(os.path.normpath(os.path.join(base, os.path.expanduser(path))) for path in paths)  # noqa: PTH111, PTH118

    def reply(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        """It holds no other key, since an agent may void a reply that has one that it does not know."""
        specific: dict[str, Any] = {"additionalContext": reply.context} if reply.context else {}
        if reply.replacement and isinstance(event, PreRead):
            # A denial leaves the file unread in the agent's eyes. Somtum never answers "allow", which skips a prompt.
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.replacement}
        elif reply.replacement:
            specific["updatedToolOutput"] = {"stdout": reply.replacement, "stderr": "", "interrupted": False}
        output: dict[str, Any] = {"systemMessage": reply.notice} if reply.notice else {}
        return output | ({"hookSpecificOutput": {"hookEventName": self._name(event), **specific}} if specific else {})

    def _name(self, event: Event) -> str:
        if isinstance(event, SessionStart):
            method = "subagent_start" if event.subagent and not event.compacted else "start"
        elif isinstance(event, ToolResult):
            method = "failed_tool" if event.failed and "failed_tool" in self.events.values() else "after_tool"
        else:
            method = "before_tool" if isinstance(event, PreRead) else "prompt"
        return next(name for name, each in self.events.items() if each == method)
