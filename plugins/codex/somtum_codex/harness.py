"""The harness and the backend."""

from pathlib import Path

from somtum.kit import files
from somtum.kit.harness import PackageBackend, PackageHarness
from somtum_codex import paths

_TOOL_TOKENS = 3500
"""The descriptions of the tools that no setting removes."""


class Codex(PackageHarness):
    name = program = "codex"
    title = "Codex"
    resume_arguments = ("resume",)
    shell_variable = "CODEX_THREAD_ID"
    backend = "codex-cli"
    instructions_files = ("AGENTS.md", "AGENTS.override.md")
    max_reply_bytes = 10_000

    def folder(self) -> Path:
        return paths.home()


class CodexCli(PackageBackend):
    name = "codex-cli"
    default_model = "gpt-6-luna"
    account_variables = "CODEX_.*"

    def __init__(self) -> None:
        # Codex also sends the user's global instructions, whatever it is told.
        stamp = files.stamp(paths.home() / "AGENTS.override.md") or files.stamp(paths.home() / "AGENTS.md")
        self.overhead = _TOOL_TOKENS + (stamp[1] // 3 if stamp else 0)
