"""The harness and the backend."""

import os
from collections.abc import Mapping
from pathlib import Path

from somtum.kit.harness import PackageBackend, PackageHarness


def folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("GEMINI_CLI_HOME") or "~").expanduser() / ".gemini"


class Gemini(PackageHarness):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    resume_arguments = ("--resume",)
    shell_variable = "GEMINI_CLI"
    backend = "gemini-cli"
    instructions_files = ("GEMINI.md",)
    follows_imports = True
    retention_days = 30

    def folder(self) -> Path:
        return folder() / "tmp"  # Other programs of Google's use the folder above.

    def user_instructions(self) -> list[Path]:
        return [folder() / "GEMINI.md"]


class GeminiCli(PackageBackend):
    name = "gemini-cli"
    default_model = "gemini-2.5-flash-lite"
    overhead = 300  # Its note on the date and the folder.
