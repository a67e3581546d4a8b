"""Somtum for GitHub Copilot CLI. This module is the plugin."""

from somtum import Backend, Harness, hookimpl
from somtum_copilot.harness import Copilot, CopilotCli


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [Copilot()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [CopilotCli()]
