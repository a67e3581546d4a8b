"""Ask a model for JSON, and decode its answer."""

from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
TEXT = {"type": "string"}


def schema(**properties: Any) -> dict[str, Any]:
    """An object in the strict form: every key required, and no others allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def decode(output: str, type: type[T]) -> T:
    """Raises `msgspec.DecodeError`. Models without structured output wrap their JSON in thoughts and fences."""
    text = output.partition("</think>")[2] if output.lstrip().startswith("<think>") else output
    return msgspec.json.decode(text[max(text.find("{"), 0) : text.rfind("}") + 1] or text, type=type, strict=False)
