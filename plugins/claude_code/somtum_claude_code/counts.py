"""Token counts, as Claude Code reports them."""

from typing import Any

from somtum import Usage
from somtum_claude_code.lines import mapping

_MAX_COUNT = 10**12


def count(field: Any) -> int:
    return int(field) if isinstance(field, (int, float)) and 0 < field < _MAX_COUNT else 0


def of_models(model_usage: Any) -> Usage:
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
