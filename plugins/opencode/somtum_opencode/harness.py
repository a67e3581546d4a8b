"""The harness and the backend."""

import os
from collections.abc import Mapping
from pathlib import Path

from somtum.kit.harness import PackageBackend, PackageHarness

FOLDERS = {"XDG_CONFIG_HOME": "~/.config", "XDG_DATA_HOME": "~/.local/share", "XDG_STATE_HOME": "~/.local/state"}
"""The same on every system."""


def folder(variable: str, environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get(variable) or FOLDERS[variable]).expanduser() / "opencode"


class OpenCode(PackageHarness):
    name = program = "opencode"
    title = "OpenCode"
    resume_arguments = ("--session",)
    shell_variable = "OPENCODE"
    backend = "opencode-cli"
    instructions_files = ("AGENTS.md",)

    def folder(self) -> Path:
        return folder("XDG_DATA_HOME")


class OpenCodeCli(PackageBackend):
    name = "opencode-cli"
    default_model = None  # It depends on the provider, and is recorded with the payer.
    overhead = 200
    max_requests = 2  # It is ended before its second, which may be on its way by then.
    allowed_variables = "OPENCODE_DISABLE_.*"
