"""The `codex-cli` backend. Listing the backends must be quick, so its work is imported on use."""

from collections.abc import Mapping

from somtum import Call, Completion, Payer, Settings
from somtum.kit import files
from somtum_codex import places

SMALL_MODEL = "gpt-6-luna"
_TOOL_TOKENS = 3500
"""The descriptions of the tools that no setting removes."""


class CodexCli:
    name = "codex-cli"
    default_model: str | None = SMALL_MODEL

    def __init__(self) -> None:
        # Codex also sends the user's global instructions, whatever it is told.
        stamp = files.stamp(places.home() / "AGENTS.override.md") or files.stamp(places.home() / "AGENTS.md")
        self.overhead = _TOOL_TOKENS + (stamp[1] // 3 if stamp else 0)

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        from somtum_codex import account

        return account.payer(environ)

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        from somtum_codex import completing

        return completing.complete(call, model, payer, environ)
