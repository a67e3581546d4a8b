"""Claude Code's status line: what it passes to the command, and the setting that names the command."""

import os
import time
from collections.abc import Mapping
from typing import Any

from somtum import Limit, Status, Usage
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, messages_usage, string

_WINDOWS = {"five_hour": 300, "seven_day": 10_080}
_ENDING = ["-P", "-m", "somtum", "statusline"]
_REDRAW_SECONDS = 30
"""It redraws only after a message otherwise, and the cache expires while there is none."""


def status(payload: Mapping[str, Any]) -> Status | None:
    if not payload.keys() & {"session_id", "transcript_path", "context_window", "cost", "rate_limits"}:
        return None
    window, cost = mapping(payload.get("context_window")), mapping(payload.get("cost")).get("total_cost_usd")
    path = os.path.expanduser(string(payload.get("transcript_path")))  # noqa: PTH111
    return Status(
        session=string(payload.get("session_id")),
        transcript=path if os.path.isfile(path) else None,  # noqa: PTH113
        # It is null before the first request, and after a compaction.
        context=Usage(**messages_usage(window["current_usage"])).context if "current_usage" in window else None,
        cost_usd=cost if isinstance(cost, int | float) and 0 < cost < 1e9 else None,
        cache_expires_at=_time(mapping(payload.get("prompt_cache")).get("expires_at")),
        limits=tuple(
            Limit(window_minutes=minutes, used_percent=used, resets_at=_time(given.get("resets_at")), at=time.time())
            for name, minutes in _WINDOWS.items()
            if isinstance(
                used := (given := mapping(payload.get("rate_limits"), name)).get("used_percentage"), int | float
            )
        ),
    )


def _time(field: Any) -> float | None:
    return count(field) or jsonl.seconds(string(field)) or None


def is_ours(entry: Any) -> bool:
    """A command of the user's own that also runs Somtum's is theirs."""
    import shlex

    try:
        words = shlex.split(string(mapping(entry).get("command")))
    except ValueError:
        return False
    words = words[1:] if words and words[0].startswith("SOMTUM_HOME=") else words
    return words[1:] == _ENDING


def with_command(settings: dict[str, Any], command: str | None, *, add: bool) -> dict[str, Any]:
    """Claude Code's settings with Somtum's status line up to date, or with None, without it. The user's own stays."""
    present = settings.get("statusLine")
    if is_ours(present) and command is None:
        return {key: each for key, each in settings.items() if key != "statusLine"}
    if command and (is_ours(present) or (add and present is None)):
        entry = present or {"type": "command", "refreshInterval": _REDRAW_SECONDS}
        return settings | {"statusLine": entry | {"command": command}}
    return settings
