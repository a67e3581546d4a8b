"""Somtum for gptme. This module is the plugin; `inside/` is the part that runs in gptme itself."""

from somtum import Backend, Harness, hookimpl
from somtum_gptme.harness import Gptme, GptmeCli


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [Gptme()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [GptmeCli()]
