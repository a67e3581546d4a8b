"""Somtum for Gemini CLI. This module is the plugin."""

from somtum import Backend, Harness, hookimpl
from somtum_gemini.harness import Gemini, GeminiCli


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [Gemini()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [GeminiCli()]
