"""Somtum for OpenAI's Codex. This module is the plugin."""

from somtum import Backend, Command, Harness, hookimpl
from somtum_codex.harness import Codex, CodexCli


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [Codex()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [CodexCli()]


@hookimpl
def somtum_commands() -> list[Command]:
    return [Command("codex", "Run Codex, and capture as soon as it exits.", "somtum_codex.wrapper:codex_command")]
