"""Somtum for Claude Code. This module is the plugin."""

from somtum import Backend, Harness, NoteSource, hookimpl
from somtum_claude_code.harness import ClaudeCli, ClaudeCode


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [ClaudeCode()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [ClaudeCli()]


@hookimpl
def somtum_note_sources() -> list[NoteSource]:
    return [
        NoteSource("claude-code", "Claude Code's auto memory", f"{__name__}.auto_memory"),
        NoteSource("claude-mem", "claude-mem's store", f"{__name__}.claude_mem"),
    ]
