"""One conversation: what Somtum is told of it, and what it gets back."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gptme.message import Message, is_output_json, is_output_quiet
from gptme.util import console

from . import lessons
from .program import Json, child

_OURS = "<somtum-"


class Conversation:
    def __init__(self, logdir: Path, workspace: Path) -> None:
        self._logdir = logdir
        self._workspace = workspace
        self._started = False
        self._compactions = self._compactions_logged()
        self._held: set[str] = set()
        """The texts that Somtum has in the context."""
        self._calls: list[tuple[str, Json]] = []
        """Events of the tools that have run since the last step."""
        self._previewed: tuple[Any, Json] = None, {}
        self._unsaid: list[str] = []
        self._lessons: Json = {}
        self._lessons_offered = False

    def before_turn(self, log: list[Any]) -> Iterator[Any]:
        if _nudged(log):
            return
        prompt = _latest(log, "user")
        self._catch_up(log)
        self._send(
            "UserPromptSubmit",
            prompt=prompt,
            prompt_id=uuid.uuid4().hex,
            last_assistant_message=_latest(log, "assistant"),
        )
        if "````" in prompt:
            self._send("FilesInlined", prompt=prompt, prompt_id=uuid.uuid4().hex)
        yield from self._say()

    def before_step(self, log: list[Any]) -> Iterator[Any]:
        """Text is added here, and not as each tool ends, so that it never parts a call from its result."""
        if not _nudged(log):
            self._catch_up(log)
            yield from self._say()

    def stand_in_for(self, call: Any, directory: Path) -> str:
        """Text to give the model in place of running this call, if Somtum has any."""
        self._previewed = call, _fields(call, directory)
        reply = self._send("PreToolUse", **self._previewed[1], replaceable=True)
        return str(reply.get("permissionDecisionReason", ""))

    def ran(self, call: Any, directory: Path, results: Iterable[Any]) -> None:
        previewed, fields = self._previewed
        if call is not previewed:
            fields = _fields(call, directory)
            if call.tool in ("shell", "read"):
                self._calls.append(("PreToolUse", fields))
        self._calls.append(("PostToolUse", fields | {"tool_response": "\n".join(each.content for each in results)}))

    def end(self, log: list[Any] | None = None) -> None:
        if log is not None and self._was_compacted(log):
            self._send("SessionStart", source="compact")
        self._send("SessionEnd")

    def somtum_serves_lessons(self, log: list[Any]) -> bool:
        return self._lessons.get("lesson_limit") != 0 and (self._lessons_offered or lessons.given_by_somtum(log))

    def _catch_up(self, log: list[Any]) -> None:
        self._lessons = lessons.terms(log)
        if self._was_compacted(log):
            self._send("PreCompact")
            self._send("SessionStart", source="compact")
        elif not self._started:
            # A deleted conversation's name can be used again, and what was added to that one is gone.
            self._send("SessionStart", source="resume" if _latest(log, "assistant") or _ours_in(log) else "clear")
        self._started, self._held = True, _ours_in(log)
        calls, self._calls = self._calls, []
        for event, fields in calls:
            self._send(event, **fields, last_assistant_message=_latest(log, "assistant"))

    def _was_compacted(self, log: list[Any]) -> bool:
        """`/compact` fires no hook. One that kept all of Somtum's text does not count, or that would come twice."""
        before, self._compactions = self._compactions, self._compactions_logged()
        return before != self._compactions and not (self._held and self._held <= _ours_in(log))

    def _compactions_logged(self) -> int:
        events = self._logdir / "compaction.jsonl"
        return events.stat().st_size if events.exists() else 0

    def _send(self, event: str, **fields: Any) -> Json:
        about = {
            "hook_event_name": event,
            "session_id": self._logdir.name,
            "transcript_path": self._logdir / "conversation.jsonl",
            "cwd": self._workspace,
        }
        reply = child.ask(about | self._lessons | fields)
        self._lessons_offered |= bool(reply.get("servesLessons"))
        if reply.get("systemMessage") and not (is_output_json() or is_output_quiet()):
            console.print(reply["systemMessage"], markup=False, highlight=False, style="yellow")
        output: Json = reply.get("hookSpecificOutput", {})
        self._unsaid.append(output.get("additionalContext", ""))
        return output

    def _say(self) -> Iterator[Any]:
        text, self._unsaid = "".join(self._unsaid), []
        if text:
            self._held.add(text)
            yield Message("system", text, hide=True)


def _nudged(log: list[Any]) -> bool:
    """gptme gives up after two nudges in a row, and any message between them makes it count from zero again."""
    last = next((message for message in reversed(log) if message.role != "system"), None)
    if last is None or last.role != "user":
        return False
    return bool(last.content.startswith("<system>") or "compaction_checkpoint_view" in (last.metadata or {}))


def _latest(log: list[Any], role: str) -> str:
    return next((message.content for message in reversed(log) if message.role == role), "")


def _ours_in(log: list[Any]) -> set[str]:
    return {message.content for message in log if message.role == "system" and message.content.startswith(_OURS)}


def _fields(call: Any, directory: Path) -> Json:
    return {
        "tool_name": call.tool,
        "tool_use_id": uuid.uuid4().hex,
        "tool_input": call.kwargs or {},
        "tool_args": " ".join(call.args or []),
        "tool_content": call.content or "",
        "tool_cwd": directory,
    }
