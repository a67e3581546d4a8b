"""The harness and the backend. Every hook imports this, so most of their work is imported only when called."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum import Backend, Call, Completion, Event, Finding, Harness, Payer, Record, Reply, Settings, Setup, Transcript
from somtum.kit import files, replies
from somtum_codex import hooks, places

SMALL_MODEL = "gpt-6-luna"
_TOOL_TOKENS = 3500
"""The descriptions of the tools that no setting removes."""


class Codex(Harness):
    name = "codex"
    title = "Codex"
    backend = "codex-cli"
    instructions_files = ("AGENTS.md", "AGENTS.override.md")
    max_reply_bytes = 10_000

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        return hooks.event(payload)

    def reply(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        return replies.output(event, reply)

    def transcripts(self) -> Iterator[Path]:
        from somtum_codex import rollouts

        return rollouts.find()

    def describe(self, path: Path) -> Transcript | None:
        from somtum_codex import rollouts

        return rollouts.describe(path)

    def subagents(self, transcript: Transcript) -> list[Path]:
        from somtum_codex import rollouts

        return rollouts.subagents(transcript)

    def read(self, path: Path, *, turns: bool = True) -> Iterator[Record]:
        from somtum_codex import reader

        return reader.read(path, turns=turns)

    def present(self) -> bool:
        import shutil

        return bool(shutil.which("codex")) or places.home().is_dir()

    def installed(self) -> bool:
        from somtum_codex import installing

        return installing.installed()

    def install(self, setup: Setup) -> list[str]:
        from somtum_codex import installing

        return installing.install(setup)

    def uninstall(self, setup: Setup) -> list[str]:
        from somtum_codex import installing

        return installing.uninstall(setup)

    def check(self, setup: Setup) -> list[Finding]:
        from somtum_codex import checking

        return checking.check(setup)


class CodexCli(Backend):
    name = "codex-cli"
    default_model = SMALL_MODEL

    def __init__(self) -> None:
        # Codex also sends the user's global instructions, whatever it is told.
        stamp = files.stamp(places.home() / "AGENTS.override.md") or files.stamp(places.home() / "AGENTS.md")
        self.overhead = _TOOL_TOKENS + (stamp[1] // 3 if stamp else 0)

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        from somtum_codex import account

        return account.payer(environ)

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        from somtum_codex import backend

        return backend.complete(call, model, payer, environ)
