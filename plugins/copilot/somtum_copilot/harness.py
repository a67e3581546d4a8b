"""The harness and the backend."""

import os
from collections.abc import Mapping
from pathlib import Path

from somtum import Turn
from somtum.kit.harness import PackageBackend, PackageHarness

PROVIDER_SECRETS = tuple(
    f"COPILOT_PROVIDER_{name}" for name in ("BEARER_TOKEN", "API_KEY", "API_KEY_COMMAND", "HEADERS")
)


def folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("COPILOT_HOME") or "~/.copilot").expanduser()


class Copilot(PackageHarness):
    name = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    resume_arguments = ("--resume",)
    shell_variable = "COPILOT_CLI"
    backend = "copilot-cli"
    instructions_files = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
    max_reply_bytes = 9_500  # It cuts what follows a tool's result at about 10,000.

    def folder(self) -> Path:
        return folder()

    def todos(self, turn: Turn, before: Mapping[str, str]) -> Mapping[str, str]:
        from somtum_copilot import todos

        return todos.after(turn, before)


class CopilotCli(PackageBackend):
    name = "copilot-cli"
    default_model = "gpt-6-luna"
    hidden_variables = (*PROVIDER_SECRETS, "COPILOT_GITHUB_TOKEN")
    overhead = 2500  # No flag replaces its system prompt.
    max_requests = 3  # After an answer that was cut off, it asks up to twice for the rest.
