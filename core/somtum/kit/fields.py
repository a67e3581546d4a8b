"""Read JSON whose fields may hold anything, so that one odd field never costs a line its other fields."""

from typing import Any

_MAX_COUNT = 10**12
_NUMBERS = (int, float)


def string(field: Any) -> str:
    return field if isinstance(field, str) else ""


def mapping(field: Any, *keys: str) -> dict[str, Any]:
    """The object, or the one inside it at these keys. Empty if it is anything else."""
    for key in keys:
        field = mapping(field).get(key)
    return field if isinstance(field, dict) else {}


def count(field: Any) -> int:
    return int(field) if isinstance(field, _NUMBERS) and 0 < field < _MAX_COUNT else 0


def blocks(content: Any) -> list[dict[str, Any]]:
    """A message's content comes as a string, or as a list of blocks or strings."""
    parts = content if isinstance(content, list) else [content]
    return [{"type": "text", "text": part} if isinstance(part, str) else mapping(part) for part in parts]


def text(content: Any) -> str:
    return "\n".join(filter(None, (string(block.get("text")) for block in blocks(content))))


def messages_usage(reported: Any) -> dict[str, int]:
    """The fields of a `Usage`, from the `usage` object of Anthropic's Messages API."""
    usage = mapping(reported)
    written = count(usage.get("cache_creation_input_tokens"))
    return {
        "input": count(usage.get("input_tokens")),
        "output": count(usage.get("output_tokens")),
        "cache_read": count(usage.get("cache_read_input_tokens")),
        "cache_write": written,
        "cache_write_1h": min(count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")), written),
    }
