"""The harness and the backend. Every hook imports this, so most of their work is imported only when called."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum import Backend, Call, Completion, Event, Finding, Harness, Payer, Record, Reply, Settings, Setup, Transcript
from somtum.kit import replies
from somtum_claude_code import history, hooks, places


class ClaudeCode(Harness):
    name = hooks.NAME
    title = "Claude Code"
    backend = "claude-cli"
    instructions_files = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    max_reply_bytes = 10_000
    retention_days = 30

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        if hooks.from_plugin() and self.installed():
            return None  # The hooks that `init` installed see the same event.
        return hooks.event(payload)

    def reply(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        return replies.output(event, reply)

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

        return bool(shutil.which("claude")) or places.folder().is_dir()

    def installed(self) -> bool:
        from somtum_claude_code import wiring

        return bool(wiring.installed_hooks())

    def install(self, setup: Setup) -> list[str]:
        from somtum_claude_code import install

        return install.install(setup)

    def uninstall(self, setup: Setup) -> list[str]:
        from somtum_claude_code import install

        return install.uninstall(setup)

    def check(self, setup: Setup) -> list[Finding]:
        from somtum_claude_code import health

        return health.check(setup)


class ClaudeCli(Backend):
    name = "claude-cli"
    default_model = "haiku"
    overhead = 1200
    """Its notes on the environment, and the API's own on tool use."""

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        from somtum_claude_code import account

        if settings.extraction.backend == self.name and settings.extraction.base_url:
            environ = {**environ, "ANTHROPIC_BASE_URL": settings.extraction.base_url}
        return account.payer(environ)

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        from somtum_claude_code import backend

        return backend.complete(call, model, payer, environ)
