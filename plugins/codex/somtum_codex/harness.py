"""The harness and the backend."""

from pathlib import Path

from somtum.kit import files
from somtum.kit.harness import PackageBackend, PackageHarness
from somtum_codex import paths

_TOOL_TOKENS = 3500
"""The descriptions of the tools that no setting removes."""


def _instructions(folder: Path) -> Path:
    override = folder / "AGENTS.override.md"
    return override if files.stamp(override) else folder / "AGENTS.md"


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

    def instructions_in(self, folder: Path) -> list[Path]:
        return [_instructions(folder)]

    def user_instructions(self) -> list[Path]:
        return [_instructions(paths.home())]


class CodexCli(PackageBackend):
    name = "codex-cli"
    default_model = "gpt-6-luna"
    account_variables = "CODEX_.*"

    def __init__(self) -> None:
        # Codex also sends the user's global instructions, whatever it is told.
        stamp = files.stamp(_instructions(paths.home()))
        self.overhead = _TOOL_TOKENS + (stamp[1] // 3 if stamp else 0)
