"""Find Claude Code's transcripts, and stream one, of any version since 1.0, as requests and turns."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from somtum import Bookmark, Compaction, Gap, Record, Request, RunningTotal, Transcript
from somtum.kit import jsonl
from somtum.kit.fields import mapping, string
from somtum.kit.transcripts import Tail, lines
from somtum_claude_code import counting, paths
from somtum_claude_code.harness import ClaudeCode
from somtum_claude_code.lines import DECODER, Line, total_usage, value

_State = tuple[bool, str | None, bool, bool, dict[str, counting.Answer], str]
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAX_PREAMBLE_LINES = 2000


def transcripts() -> Iterator[Path]:
    projects = paths.folder() / "projects"
    yield from projects.glob("*/*.jsonl")
    yield from projects.glob("*/*/subagents/**/agent-*.jsonl")


def describe(path: Path) -> Transcript | None:
    try:
        preamble = _decoded(islice(lines(path), _MAX_PREAMBLE_LINES))
        first = next((line for line in preamble if string(line.session_id) and line.uuid), None)
    except OSError:
        return None
    if first is None or first.agent_id == "model-calls":
        return None
    subagent = string(first.agent_id) if first.is_sidechain else ""
    # In old versions a resumed session's file starts with lines that bear its parent's id.
    session = path.stem if _UUID.fullmatch(path.stem) and not subagent else first.session_id
    directory = string(first.cwd) or None
    return Transcript(agent=ClaudeCode.name, session=session, path=path, directory=directory, subagent=subagent)


def companions(path: Path) -> list[Path]:
    """The log of the requests that have no line in the transcript, such as a compaction's."""
    log = path.with_suffix("") / "subagents" / "model-calls" / "calls.jsonl.record"
    return [log] if log.is_file() else []


def subagents(transcript: Transcript) -> list[Path]:
    if transcript.subagent:
        return []
    below = (transcript.path.with_suffix("") / "subagents").rglob("agent-*.jsonl")
    beside = map(describe, transcript.path.parent.glob("agent-*.jsonl"))  # Version 2.0 kept them there.
    return sorted([*below, *(each.path for each in beside if each and each.session == transcript.session)])


def read_from(path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record | Bookmark]:
    owner = described.subagent if (described := describe(path)) else ""
    logged = deque(request for log in companions(path) for request in _logged_requests(log))
    last: tuple[Any, Any] | None = None
    with Tail[_State](path, bookmark, _State) as tail:
        headless, branch, forked, compacted, answers, last_line = tail.state or (False, None, False, False, {}, None)
        if turns:  # The status line only counts, and has no time for these imports.
            from somtum_claude_code.conversation import Conversation
            from somtum_claude_code.loaded import Inventory
            from somtum_claude_code.rewinds import Rewinds

            conversation, rewinds = Conversation(owner, headless, branch), Rewinds(last_line)
            inventory, begun = Inventory(), bool(tail.state)
        for line in _decoded(tail, b"" if turns else b'"usage"'):
            while logged and logged[0].at <= line.at:
                yield logged.popleft()
            if turns:
                if line.uuid and not begun:
                    begun = True
                    yield from [Gap()] if line.parent_uuid else []
                said = list(conversation.read_by(line))
                yield from said
            message = line.message
            if line.type == "assistant" and message and isinstance(message.usage, dict) and not line.synthetic:
                keys = counting.key_of(line, message, answers)
                if (keys, message.usage) != last:
                    last, compacted = (keys, message.usage), False
                    *others, request = counting.requests(line, keys, string(message.model), message.usage, owner)
                    yield from others
                    if turns and not request.subagent and any(each.compaction for each in others):
                        yield Compaction(line.at)
                    yield request
                    forked |= request.inherited
            if not turns:
                continue
            if (line.subtype == "compact_boundary" or line.is_compact_summary) and not line.inline_subagent(owner):
                if not compacted:  # The oldest versions write only the summary; later ones, both lines.
                    yield Compaction(line.at)
                compacted = True
            elif line.type == "cost-state" and not forked:
                # A fork's total holds its parent's subagents and titles too, which cannot be told from its own.
                yield RunningTotal(**asdict(total_usage(line.model_usage)), with_subagents=True)
            elif line.type == "attachment":
                yield from inventory.take(line)
            own = list(conversation.turns(line))
            rewinds.take(line, said + own)
            yield from own
        yield from logged
        if turns:
            yield from rewinds.undone()
            headless, branch, last_line = conversation.headless, conversation.branch, rewinds.last_line
        state = headless, branch, forked, compacted, answers, last_line or ""
        yield from tail.bookmarks(None if turns and not conversation.idle else state)


def _decoded(raws: Iterable[bytes], holding: bytes = b"") -> Iterator[Line]:
    return (line for raw in raws if holding in raw and (line := jsonl.decode(raw, DECODER)))


def _logged_requests(log: Path) -> Iterator[Request]:
    """Each is dated by its sending, since a compaction's answer may be logged after the boundary that it made."""
    model, sending = "", None
    for line in _decoded(lines(log), b'"model_call"'):
        call = mapping(value(line.attachment))
        if sent := mapping(call.get("sent")):
            model, sending = string(sent.get("model")) or model, line
        came = mapping(call.get("came"))
        if usage := mapping(came.get("usage")):
            key = string(came.get("requestId")) or string(line.uuid)
            dated, sending = sending or line, None
            *others, request = counting.requests(dated, (key, ""), model, usage, string(line.agent_id))
            yield from others
            compaction = call.get("source") == "compact"
            yield replace(request, compaction=compaction, aside=not compaction)
