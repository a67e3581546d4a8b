"""Somtum for pi. This module is the plugin; `extension.js` is the part that runs in pi itself."""

from somtum import Backend, Harness, hookimpl
from somtum_pi.harness import Pi, PiCli


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [Pi()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [PiCli()]
