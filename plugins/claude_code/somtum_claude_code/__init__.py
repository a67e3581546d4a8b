"""Somtum for Claude Code. This module is the plugin."""

from somtum import Backend, Harness, hookimpl
from somtum_claude_code.harness import ClaudeCli, ClaudeCode


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [ClaudeCode()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [ClaudeCli()]
