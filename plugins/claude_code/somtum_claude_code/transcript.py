"""Streams a transcript, of any version since 1.0, as requests and turns."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from somtum import Compaction, Record, Request, RunningTotal
from somtum.kit import jsonl
from somtum_claude_code import history
from somtum_claude_code.conversation import Conversation
from somtum_claude_code.counts import count, of_models
from somtum_claude_code.lines import DECODER, Line, mapping, string, value

_BUFFER_BYTES = 2**18


def read(path: Path, *, turns: bool) -> Iterator[Record]:
    described = history.describe(path)
    owner = described.subagent if described else ""
    conversation = Conversation(owner)
    logged = deque(request for log in history.logged_calls(path) for request in _logged_requests(log))
    last: tuple[Any, Any] | None = None
    forked = compacted = False
    for line in _lines(path, b"" if turns else b'"usage"'):
        while logged and logged[0].at <= line.at:
            yield logged.popleft()
        if turns:
            yield from conversation.read_by(line)
        message = line.message
        if line.type == "assistant" and message and isinstance(message.usage, dict) and not line.synthetic:
            key = string(message.id) or string(line.request_id) or string(line.uuid) or jsonl.identity(line)
            if (key, message.usage) != last:  # Each block of an answer has a line, which repeats the usage.
                last, compacted = (key, message.usage), False
                request = _request(line, key, string(message.model), message.usage, owner)
                forked |= request.inherited
                yield request
        if not turns:
            continue
        if (line.subtype == "compact_boundary" or line.is_compact_summary) and not line.inline_subagent(owner):
            if not compacted:  # The oldest versions write only the summary; later ones, both lines.
                yield Compaction(line.at)
            compacted = True
        elif line.type == "cost-state" and not forked:
            # A fork's total holds its parent's subagents and titles too, which cannot be told from its own.
            yield RunningTotal(**asdict(of_models(line.model_usage)), with_subagents=True)
        yield from conversation.turns(line)
    yield from logged


def _lines(path: Path, holding: bytes = b"") -> Iterator[Line]:
    with path.open("rb", buffering=_BUFFER_BYTES) as stream:
        for raw in jsonl.lines(stream):
            if holding in raw and (line := jsonl.decode(raw, DECODER)):
                yield line


def _logged_requests(log: Path) -> Iterator[Request]:
    """Each is dated by its sending, since a compaction's answer may be logged after the boundary that it made."""
    model, sending = "", None
    for line in _lines(log, b'"model_call"'):
        call = mapping(value(line.attachment))
        if sent := mapping(call.get("sent")):
            model, sending = string(sent.get("model")) or model, line
        came = mapping(call.get("came"))
        if usage := mapping(came.get("usage")):
            key = string(came.get("requestId")) or string(line.uuid)
            dated, sending = sending or line, None
            yield _request(dated, key, model, usage, string(line.agent_id), compaction=call.get("source") == "compact")


def _request(
    line: Line, key: str, model: str, usage: dict[str, Any], owner: str, *, compaction: bool = False
) -> Request:
    cache_write = count(usage.get("cache_creation_input_tokens"))
    one_hour = count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
    return Request(
        key=key,
        at=line.at,
        model=model or "unknown",
        input=count(usage.get("input_tokens")),
        output=count(usage.get("output_tokens")),
        cache_read=count(usage.get("cache_read_input_tokens")),
        cache_write=cache_write,
        cache_write_1h=min(one_hour, cache_write),
        inherited=bool(line.forked_from) or line.request_session_id not in (None, line.session_id),
        compaction=compaction or owner.startswith("acompact"),
        subagent=line.inline_subagent(owner),
    )
