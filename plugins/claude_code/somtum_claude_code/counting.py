"""Turn a transcript's lines into requests.

Each block of an answer has a line, which repeats the answer's ids and usage. A gateway may give every answer the same
message id and no request id. An answer is then named after its first line, which a fork copies unchanged.
"""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from somtum import Request
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, messages_usage, string
from somtum_claude_code.lines import Line, Message

_UNIQUE_ID = re.compile(r"msg_\w{20}")
_TIERS = ("fast", "priority", "batch")
_OPEN_ANSWERS = 16
"""Subagents inside the file write their answers in turns."""


class Answer(Struct, array_like=True, gc=False):
    """The latest answer with some message id. It holds no text, so a bookmark can keep it."""

    key: str
    request_id: str
    context: int
    lines: list[str]
    """Its latest line and that line's parent."""
    unfinished: bool
    calls_tools: bool

    def goes_on(self, request_id: str, parent: str, context: int) -> bool:
        if request_id and self.request_id:
            return request_id == self.request_id
        if self.unfinished and parent == self.lines[0]:
            return True
        same_input = context == self.context or not (context and self.context)
        # Only the results of its own calls come between an answer's lines.
        return same_input and (not parent or parent in self.lines or self.calls_tools)


def key_of(line: Line, message: Message, answers: dict[str, Answer]) -> tuple[str, str]:
    """The key of this line's request, and the one that it had in release 0.1. `answers` is brought up to date."""
    id, request_id, uuid = string(message.id), string(line.request_id), string(line.uuid)
    if not id:
        return request_id or uuid or jsonl.identity(line), ""
    parent, context = string(line.parent_uuid), _context(message.usage)
    before = answers.pop(id, None)
    if before and before.goes_on(request_id, parent, context):
        key, calls_tools, context = before.key, before.calls_tools, max(context, before.context)
    elif request_id:
        key, calls_tools = id if _UNIQUE_ID.match(id) else f"{id}:{request_id}", False
    else:
        key, calls_tools = jsonl.identity(id, uuid, line.timestamp, *([] if uuid else [context])), False
    calls_tools = calls_tools or (not request_id and b'"tool_use"' in bytes(message.content))
    answers[id] = Answer(key, request_id, context, [uuid, parent], message.stop_reason is None, calls_tools)
    if len(answers) > _OPEN_ANSWERS:
        del answers[next(iter(answers))]
    return key, "" if key == id else id


def _context(usage: dict[str, Any]) -> int:
    cached = count(usage.get("cache_read_input_tokens")) + count(usage.get("cache_creation_input_tokens"))
    return count(usage.get("input_tokens")) + cached


def requests(line: Line, keys: tuple[str, str], model: str, usage: dict[str, Any], owner: str) -> list[Request]:
    """The answer's request, last. Before it, those that its counts leave out: advisors', compactions' and refusals'."""
    counts: dict[str, Any] = messages_usage(usage)
    tier = "fast" if usage.get("speed") == "fast" else usage.get("service_tier")
    own = Request(
        key=keys[0],
        replaces=keys[1],
        at=line.at,
        model=model or "unknown",
        tier=tier if tier in _TIERS else "",
        inherited=bool(line.forked_from) or line.request_session_id not in (None, line.session_id),
        compaction=owner.startswith("acompact"),
        subagent=line.inline_subagent(owner),
        **counts,
    )
    if not isinstance(iterations := usage.get("iterations"), list):
        return [own]
    found: list[Request] = []
    passes: list[Any] = []
    entries = list(map(mapping, iterations))
    fallback = next((string(each.get("model")) for each in entries if each.get("type") == "fallback_message"), "")
    own = replace(own, model=fallback or own.model)
    for each in entries:
        kind, name = each.get("type"), string(each.get("model")) or own.model
        if fallback and kind == "message" and name != fallback:
            if not count(each.get("output_tokens")):  # Most refusals before any output are not billed.
                continue
        elif kind not in ("advisor_message", "compaction"):
            passes.append(each)
            continue
        extra = replace(own, key=f"{own.key}:{len(found)}", replaces="", model=name, **messages_usage(each))
        found.append(replace(extra, compaction=True) if kind == "compaction" else replace(extra, aside=True, tier=""))
    return [*found, replace(own, context_size=_context(passes[-1])) if passes[1:] else own]
