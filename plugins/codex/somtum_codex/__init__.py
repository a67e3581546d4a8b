"""Somtum's plugin for OpenAI's Codex.

The session-end hook imports this and has about a second, so all that it does not need is imported on use.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum import Backend, Command, Event, Finding, Harness, Record, Reply, Setup, Transcript, hookimpl
from somtum_codex import hooks, places


class Codex:
    name = "codex"
    title = "Codex"
    backend: str | None = "codex-cli"
    instructions_files: tuple[str, ...] = ("AGENTS.md", "AGENTS.override.md")
    max_reply_bytes: int | None = 10_000
    lesson_tokens = 4000
    retention_days: int | None = None

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        return hooks.event(payload)

    def reply(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        return hooks.output(event, reply)

    def transcripts(self) -> Iterator[Path]:
        from somtum_codex import rollouts

        return rollouts.find()

    def describe(self, path: Path) -> Transcript | None:
        from somtum_codex import rollouts

        return rollouts.describe(path)

    def companions(self, path: Path) -> list[Path]:
        return []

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


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [Codex()]


@hookimpl
def somtum_backends() -> list[Backend]:
    from somtum_codex.backend import CodexCli

    return [CodexCli()]


@hookimpl
def somtum_commands() -> list[Command]:
    return [Command("codex", "Run Codex, and capture as soon as it exits.", "somtum_codex.wrapper:codex_command")]
