"""The harness. Every hook imports this, so the reader and the installer are imported only when called."""

from collections.abc import Mapping
from typing import Any

from somtum import Event, Reply
from somtum_claude_code import hooks


class ClaudeCode:
    name = hooks.NAME
    title = "Claude Code"
    backend: str | None = "claude-cli"
    instructions_files: tuple[str, ...] = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    max_reply_bytes: int | None = 10_000
    lesson_tokens = 4000
    retention_days: int | None = 30

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        return hooks.event(payload)

    def reply(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        return hooks.output(event, reply)
