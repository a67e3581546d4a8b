"""Somtum for Claude Code. This module is the plugin."""

from somtum import Harness, hookimpl
from somtum_claude_code.harness import ClaudeCode


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [ClaudeCode()]
