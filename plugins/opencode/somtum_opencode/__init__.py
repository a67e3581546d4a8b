"""Somtum for OpenCode. This module is the plugin; `plugin.js` is the part that runs in OpenCode itself."""

from somtum import Backend, Harness, hookimpl
from somtum_opencode.harness import OpenCode, OpenCodeCli


@hookimpl
def somtum_harnesses() -> list[Harness]:
    return [OpenCode()]


@hookimpl
def somtum_backends() -> list[Backend]:
    return [OpenCodeCli()]
