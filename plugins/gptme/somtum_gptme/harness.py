"""The harness and the backend. Every hook imports this, so whatever is slow is imported only when called."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum import Backend, Call, Completion, Event, Finding, Harness, Payer, Record, Reply, Settings, Setup, Transcript
from somtum_gptme import history, hooks

BACKEND = "gptme-cli"


class Gptme(Harness):
    name = history.NAME
    title = "gptme"
    backend = BACKEND
    instructions_files = ("AGENTS.md", "CLAUDE.md", "COPILOT.md", "GEMINI.md")
    lesson_tokens = 50_000

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        return hooks.event(payload)

    def reply(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        return hooks.output(event, reply)

    def transcripts(self) -> Iterator[Path]:
        return history.transcripts()

    def describe(self, path: Path) -> Transcript | None:
        return history.describe(path)

    def companions(self, path: Path) -> list[Path]:
        return history.companions(history.folder_of(path))

    def subagents(self, transcript: Transcript) -> list[Path]:
        return history.subagents(transcript)

    def read(self, path: Path, *, turns: bool = True) -> Iterator[Record]:
        from somtum_gptme import transcript

        return transcript.read(history.folder_of(path), turns=turns)

    def present(self) -> bool:
        import shutil

        return bool(shutil.which("gptme")) or history.logs().is_dir()

    def installed(self) -> bool:
        from somtum_gptme import install

        return install.installed()

    def install(self, setup: Setup) -> list[str]:
        from somtum_gptme import install

        return install.install(setup)

    def uninstall(self, setup: Setup) -> list[str]:
        from somtum_gptme import install

        return install.uninstall()

    def check(self, setup: Setup) -> list[Finding]:
        from somtum_gptme import install

        return install.check(setup)


class GptmeCli(Backend):
    name = BACKEND
    default_model = None  # It depends on the provider, and is recorded with the payer.
    overhead = 100

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        from somtum_gptme import backend

        return backend.payer(environ)

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        from somtum_gptme import backend

        return backend.complete(call, model, payer, environ)
