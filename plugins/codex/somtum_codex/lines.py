"""The lines of a rollout, in every form that Codex has written. Fields that nobody reads are never built."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from somtum import Usage
from somtum.kit import jsonl

_TIME_ORDERED = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class Tokens(Struct, frozen=True, gc=False):
    input_tokens: int = 0
    """Cache reads and writes included."""
    cached_input_tokens: int | None = None
    cache_write_input_tokens: int | None = None
    output_tokens: int = 0
    """Reasoning included."""

    def usage(self) -> Usage:
        read, write = self.cached_input_tokens or 0, self.cache_write_input_tokens or 0
        uncached = max(self.input_tokens - read - write, 0)
        return Usage(input=uncached, output=self.output_tokens, cache_read=read, cache_write=write)


class Counters(Struct, frozen=True, gc=False):
    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None


class Part(Struct, frozen=True):
    text: str | None = None


class Labels(Struct, frozen=True):
    content_item_kinds: list[str | None] | None = None


class Attribution(Struct, frozen=True):
    turn_trigger: str | None = None


class ThreadSettings(Struct, frozen=True):
    service_tier: Any = None


class Item(Struct, frozen=True):
    """What an `item_completed` event reports."""

    type: str = ""
    id: str = ""
    content: list[Part] | str | None = None
    text: str | None = None
    command: list[str] | str | None = None
    cwd: str | None = None
    source: Any = None
    status: Any = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    changes: dict[str, msgspec.Raw] | None = None
    server: str | None = None
    tool: Any = None
    arguments: Any = None
    result: Any = None
    error: Any = None


class Payload(Struct, frozen=True, gc=False):
    type: str = ""
    # Turns and their requests
    turn_id: str | None = None
    turn_attribution: Attribution | None = None
    num_turns: int | None = None
    model: str | None = None
    info: Counters | None = None
    thread_id: str | None = None
    response_id: str | None = None
    usage: Tokens | None = None
    thread_token_usage: Tokens | None = None
    thread_settings: ThreadSettings | None = None
    service_tier: Any = None
    rate_limits: Any = None
    # Messages
    role: str | None = None
    content: list[Part] | str | None = None
    labels: Labels | None = msgspec.field(default=None, name="internal_chat_message_metadata_passthrough")
    message: Any = None
    kind: Any = None
    item: Item | None = None
    # Tools
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    # The first line of a file, or a copy of its parent's
    source: Any = None


class Line(Struct, frozen=True, gc=False):
    type: str = ""
    timestamp: str | None = None
    ordinal: int | None = None
    payload: Payload | None = None


_LINE = msgspec.json.Decoder(Line)
_BARE = msgspec.json.Decoder(Payload)


def decode(raw: bytes) -> Line | None:
    line = jsonl.decode(raw, _LINE)
    if line and line.payload is None:  # Until September 2025, a line was an item with no envelope.
        return Line("response_item", payload=jsonl.decode(raw, _BARE))
    return line


def texts(content: list[Part] | str | None) -> list[str]:
    return [content] if isinstance(content, str) else [part.text or "" for part in content or ()]


def birth(id: str | None) -> int | None:
    """When a thread or turn began, in milliseconds. None unless its id is a UUIDv7."""
    return int(id[:8] + id[9:13], 16) if id and _TIME_ORDERED.match(id) else None
