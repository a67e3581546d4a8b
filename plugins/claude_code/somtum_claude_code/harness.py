"""The harness and the backend."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from somtum import Status, Turn
from somtum.kit import files
from somtum.kit.harness import PackageBackend, PackageHarness
from somtum_claude_code import paths


def _rules(folder: Path) -> list[Path]:
    return list(folder.rglob("*.md")) if files.stamp(folder) else []


class ClaudeCode(PackageHarness):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    resume_arguments = ("--resume",)
    shell_variable = "CLAUDE_CODE_SESSION_ID"  # An editor may set CLAUDECODE in the user's own terminal too.
    backend = "claude-cli"
    instructions_files = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    follows_imports = True
    max_reply_bytes = 10_000
    retention_days = 30

    def folder(self) -> Path:
        return paths.folder()

    def instructions_in(self, folder: Path) -> list[Path]:
        return super().instructions_in(folder) + _rules(folder / ".claude/rules")

    def user_instructions(self) -> list[Path]:
        return [paths.folder() / "CLAUDE.md", *_rules(paths.folder() / "rules")]

    def status(self, payload: Mapping[str, Any]) -> Status | None:
        from somtum_claude_code import statusline

        return statusline.status(payload)

    def todos(self, turn: Turn, before: Mapping[str, str]) -> Mapping[str, str]:
        from somtum_claude_code import todos

        return todos.after(turn, before)


class ClaudeCli(PackageBackend):
    name = "claude-cli"
    default_model = "haiku"
    aliases = {"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-4-5"}
    allowed_variables = "CLAUDE_CODE_(?:DISABLE_.*|GIT_BASH_PATH)|DISABLE_(?:TELEMETRY|ERROR_REPORTING|AUTOUPDATER)"
    hidden_variables = ("CLAUDE_CODE_OAUTH_TOKEN",)
    overhead = 1200  # Its notes on the environment, and the API's own on tool use.
    account_variables = "CLAUDECODE|CLAUDE_(?!CODE_DISABLE_).*"
