"""A transcript's line. Each field takes any value, so that one odd field never costs the line its usage."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from somtum import Usage
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, string

_NULL = Raw(b"null")


class Message(Struct, gc=False):
    id: Any = None
    model: Any = None
    usage: Any = None
    stop_reason: Any = msgspec.UNSET
    content: Raw = _NULL


class Line(Struct, rename="camel", gc=False):
    """Large fields stay `Raw`, and are decoded only by whoever wants them."""

    type: Any = None
    subtype: Any = None
    uuid: Any = None
    parent_uuid: Any = None
    turn_position: Any = None
    timestamp: Any = None
    session_id: Any = None
    cwd: Any = None
    git_branch: Any = None
    is_sidechain: Any = None
    agent_id: Any = None
    message: Message | None = None
    # A request
    request_id: Any = None
    request_session_id: Any = None
    forked_from: Any = None
    model_usage: Any = None
    # Who is speaking
    entrypoint: Any = None
    origin: Any = None
    prompt_source: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    plan_content: Any = None
    tool_denial_kind: Any = None
    # What else was said
    operation: Any = None
    content: Raw = _NULL
    attachment: Raw = _NULL
    rendered: Raw = _NULL
    tool_use_result: Raw = _NULL

    @property
    def at(self) -> float:
        return jsonl.seconds(string(self.timestamp))

    @property
    def synthetic(self) -> bool:
        """Claude Code wrote this answer itself, as it does for an API error."""
        return self.message is not None and self.message.model == "<synthetic>"

    def inline_subagent(self, owner: str) -> str:
        """The subagent that wrote this line in its parent's file. `owner` is the subagent whose own file it is."""
        return (string(self.agent_id) or "sidechain") if self.is_sidechain is True and not owner else ""


DECODER = msgspec.json.Decoder(Line)


def value(raw: Raw) -> Any:
    return jsonl.decode(bytes(raw), jsonl.ANYTHING)


def total_usage(model_usage: Any) -> Usage:
    """The sum of a `modelUsage` table."""

    def total(name: str) -> int:
        return sum(count(mapping(model).get(name)) for model in mapping(model_usage).values())

    return Usage(
        input=total("inputTokens"),
        output=total("outputTokens"),
        cache_read=total("cacheReadInputTokens"),
        cache_write=total("cacheCreationInputTokens"),
        cache_write_1h=total("cacheCreationEphemeral1hInputTokens"),
    )
