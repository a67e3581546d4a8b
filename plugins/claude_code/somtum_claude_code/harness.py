"""The harness. Every hook imports this, so the reader and the installer are imported only when called."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum import Event, Record, Reply, Transcript
from somtum_claude_code import history, hooks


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

    def transcripts(self) -> Iterator[Path]:
        return history.transcripts()

    def describe(self, path: Path) -> Transcript | None:
        return history.describe(path)

    def companions(self, path: Path) -> list[Path]:
        return history.logged_calls(path)

    def subagents(self, transcript: Transcript) -> list[Path]:
        return history.subagents(transcript)

    def read(self, path: Path, *, turns: bool = True) -> Iterator[Record]:
        from somtum_claude_code import transcript

        return transcript.read(path, turns=turns)

    def present(self) -> bool:
        import shutil

        return bool(shutil.which("claude")) or history.folder().is_dir()

    def installed(self) -> bool:
        return False
