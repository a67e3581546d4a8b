"""The harness and the backend."""

import os
from collections.abc import Mapping
from pathlib import Path

from somtum.kit.harness import PackageBackend, PackageHarness


def folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


class Pi(PackageHarness):
    name = title = program = "pi"
    resume_arguments = ("--session",)
    shell_variable = "PI_SESSION_ID"
    backend = "pi-cli"
    instructions_files = ("AGENTS.md",)

    def folder(self) -> Path:
        return folder()


class PiCli(PackageBackend):
    name = "pi-cli"
    default_model = None  # It depends on the provider, and is recorded with the payer.
    overhead = 150
    allowed_variables = "PI_PACKAGE_DIR"
