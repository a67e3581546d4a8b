"""Find Copilot's sessions, and stream one's events as requests and turns."""

import re
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from somtum import Bookmark, Compaction, Record, Request, Transcript, Turn, TurnKind, Undone
from somtum.kit import fence, jsonl
from somtum.kit.fields import count, mapping, string
from somtum.kit.transcripts import NO_TOOL, Tail, ToolCall, lines
from somtum_copilot import tools
from somtum_copilot.harness import Copilot, folder

_FLUSH_SECONDS = 10
_HEADLESS = "running in non-interactive mode"
_FROM_HOOKS = re.compile(r'\n\n(?:Tool "[^"\n]*" \w+\. )?Additional guidance from postToolUse\w* hooks:\n')
_ANSWER = re.compile(r"User (?:responded|selected): ")
_State = tuple[float, bool, str | None]


class Line(Struct, rename="camel", gc=False):
    type: Any = None
    id: Any = None
    timestamp: Any = None
    agent_id: Any = None
    data: Raw = Raw(b"{}")

    @property
    def at(self) -> float:
        return jsonl.seconds(string(self.timestamp))

    @property
    def fields(self) -> dict[str, Any]:
        return jsonl.decode(bytes(self.data), jsonl.OBJECT) or {}


DECODER = msgspec.json.Decoder(Line)


def transcripts() -> Iterator[Path]:
    yield from folder().glob("session-state/*/events.jsonl")


def _start(path: Path) -> dict[str, Any]:
    first = jsonl.decode(next(islice(lines(path), 1), b""), DECODER)
    return first.fields if first and first.type == "session.start" else {}


def describe(path: Path) -> Transcript | None:
    try:
        start = _start(path)
    except OSError:
        return None
    session, directory = string(start.get("sessionId")), string(mapping(start, "context").get("cwd")) or None
    return Transcript(agent=Copilot.name, session=session, path=path, directory=directory) if session else None


def wait_for_transcript(path: Path) -> None:
    """Copilot writes a session's last events after its end hook has returned."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while path.parent.is_dir() and time.monotonic() < deadline:
        if next(jsonl.last_objects(str(path), b'"type"', 2**18), {}).get("type") == "session.shutdown":
            return
        if time.time() - (path if path.exists() else path.parent).stat().st_mtime > 10 * _FLUSH_SECONDS:
            return
        time.sleep(0.1)


def read_from(path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record | Bookmark]:
    with Tail[_State](path, bookmark, _State) as tail:
        started_at, headless, branch = tail.state or (jsonl.seconds(string(_start(path).get("startTime"))), False, None)
        conversation = _Conversation(headless, branch)
        for raw in tail:
            if not (turns or b'"inputTokens"' in raw) or not (line := jsonl.decode(raw, DECODER)):
                continue
            request = _request(line, started_at)
            if turns:
                yield from conversation.prompts(line)
            yield from [request] if request else []
            if turns:
                yield from conversation.records(line)
            if turns and line.type == "session.info" and line.fields.get("infoType") == "rewind":
                yield Undone((), before_bookmark=bool(tail.state), removed=not tail.state)
        idle = conversation.idle
        yield from conversation.waiting
        yield from tail.bookmarks((started_at, conversation.headless, conversation.branch) if idle else None)


def usage(reported: dict[str, Any]) -> dict[str, int]:
    """The fields of a `Usage`. Copilot's input holds what was cached, and its output the reasoning."""
    read, written = count(reported.get("cacheReadTokens")), count(reported.get("cacheWriteTokens"))
    uncached = max(count(reported.get("inputTokens")) - read - written, 0)
    return {
        "input": uncached,
        "output": count(reported.get("outputTokens")),
        "cache_read": read,
        "cache_write": written,
    }


def _request(line: Line, started_at: float) -> Request | None:
    """A fork's copies keep their ids and times, and only its start has a new time."""
    compaction = line.type == "session.compaction_complete"
    if not compaction and line.type != "session.usage_record":
        return None
    if not (reported := mapping(line.fields, "compactionTokensUsed" if compaction else "usage")):
        return None
    # `usageId` is the server's id for its answer, which some servers repeat.
    accounting = [mapping(reported, "accounting").get(name) for name in ("usageId", "sourceSessionId", "sequence")]
    counts: dict[str, Any] = usage(reported)
    return Request(
        key=jsonl.identity(*accounting) if accounting[0] else string(line.id) or jsonl.identity(line),
        at=line.at,
        model=string(reported.get("model")) or "unknown",
        inherited=0 < line.at < started_at,
        compaction=compaction,
        subagent=string(line.agent_id),
        **counts,
    )


class _Conversation:
    def __init__(self, headless: bool, branch: str | None) -> None:
        self.headless, self.branch = headless, branch
        self.waiting: list[Turn] = []
        """The latest prompt. Only the system message, which follows it, shows whether a person typed it."""
        self._calls: dict[str, ToolCall] = {}

    @property
    def idle(self) -> bool:
        return not (self.waiting or self._calls)

    def prompts(self, line: Line) -> Iterator[Turn]:
        if line.type == "system.message" and not line.agent_id:
            self.headless = _HEADLESS in string(line.fields.get("content"))[:400]
        if not string(line.type).startswith(("hook.", "session.model", "session.info")):
            waiting, self.waiting = self.waiting, []
            yield from (replace(each, kind=self._person) if each.kind == "prompt" else each for each in waiting)

    @property
    def _person(self) -> TurnKind:
        return "relayed" if self.headless else "prompt"

    def records(self, line: Line) -> Iterator[Record]:
        match line.type:
            case "session.start" | "session.resume" | "session.context_changed":
                self.branch = string((mapping(line.fields, "context") or line.fields).get("branch")) or None
            case "session.shutdown":
                self._calls.clear()
            case "user.message":
                self.waiting += self._turns(line, self._said(line, line.fields))
            case "assistant.message":
                yield from self._turns(line, [("prose", string(line.fields.get("content")))])
            case "tool.execution_start":
                data = line.fields
                use = tools.call(string(data.get("toolName")), data.get("arguments"))
                self._calls[string(data.get("toolCallId"))] = use
                yield from self._turns(line, [("call", use.text)], use)
            case "tool.execution_complete":
                yield from self._result(line, line.fields)
            case "session.compaction_complete" if not line.agent_id and line.fields.get("success"):
                yield Compaction(line.at)
                yield from self._turns(line, [("boilerplate", string(line.fields.get("summaryContent")))])

    def _said(self, line: Line, data: dict[str, Any]) -> list[tuple[TurnKind, str]]:
        content, source = string(data.get("content")), string(data.get("source"))
        added = "\n".join(block for _, block in fence.split(string(data.get("transformedContent")))[1])
        if line.agent_id or source.startswith(("agent-", "schedule")):
            return [("relayed", content), ("added", added)]
        own = source not in ("", "user") or data.get("isAutopilotContinuation")
        return [("boilerplate" if own else "prompt", content), ("added", added)]

    def _result(self, line: Line, data: dict[str, Any]) -> Iterator[Turn]:
        use = self._calls.pop(string(data.get("toolCallId")), ToolCall("unknown"))
        given = string(mapping(data, "result").get("content")) or string(mapping(data, "error").get("message"))
        text, added, *_ = (*_FROM_HOOKS.split(given, 1), "") if "Additional guidance" in given else (given, "")
        output, failed = tools.outcome(use, text)
        parts: list[tuple[TurnKind, str]] = [("result", output), ("added", added)]
        if use.tool == "ask_user" and (answer := _ANSWER.match(output)):
            parts[:1] = [("result", ""), (self._person, output[answer.end() :])]
        return self._turns(line, parts, use, failed or data.get("success") is False)

    def _turns(
        self, line: Line, parts: list[tuple[TurnKind, str]], use: ToolCall = NO_TOOL, failed: bool = False
    ) -> Iterator[Turn]:
        where = {"subagent": string(line.agent_id), "branch": self.branch}
        for index, (kind, text) in enumerate(parts):
            key = f"{string(line.id) or jsonl.identity(line)}:{index}"
            if kind in ("call", "result"):
                yield use.turn(key, line.at, kind, text, failed=failed, **where)
            elif text.strip():
                yield NO_TOOL.turn(key, line.at, kind, text.strip(), **where)
