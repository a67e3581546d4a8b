"""The harness and the backend."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from somtum import ToolResult, Turn
from somtum.kit.harness import PackageBackend, PackageHarness

_LESSON_TOOLS = {"shell", "ipython", "tmux", "patch", "save", "append", "morph"}


class Gptme(PackageHarness):
    name = title = program = "gptme"
    resume_arguments = ("--name",)
    backend = "gptme-cli"
    instructions_files = ("AGENTS.md", "CLAUDE.md", "COPILOT.md", "GEMINI.md")
    lesson_tokens = 50_000
    lesson_budget_variables = ("GPTME_LESSON_BUDGET_TOKENS", "GPTME_LESSONS_TOKEN_BUDGET")

    def __init__(self) -> None:
        native = {"darwin": "~/Library/Application Support", "win32": "~/AppData/Local/gptme"}.get(sys.platform)
        config = os.environ.get("XDG_CONFIG_HOME") or native or "~/.config"
        self.lesson_dirs = (f"{config}/gptme/lessons", "~/.config/gptme/lessons", ".gptme/lessons")

    def folder(self) -> Path:
        from somtum_gptme import folders

        return folders.logs()

    def todos(self, turn: Turn, before: Mapping[str, str]) -> Mapping[str, str]:
        from somtum_gptme import todos

        return todos.after(turn, before)

    def lesson_tools(self, event: ToolResult) -> list[str]:
        """The lesson format is gptme's, so these tools answer only to their own names."""
        return [name] if (name := event.tool.lower()) in _LESSON_TOOLS else super().lesson_tools(event)


class GptmeCli(PackageBackend):
    name = "gptme-cli"
    default_model = None  # It depends on the provider, and is recorded with the payer.
    overhead = 100
    account_variables = "MODEL|LLM_PROXY_.*|GPTME_(?!TIKTOKEN_TIMEOUT$).*"
