"""The entries that hook Somtum into Copilot, and what `doctor` checks there."""

from collections.abc import Iterator
from pathlib import Path

from somtum import Finding, Setup
from somtum.kit import jsonfile
from somtum.kit.installer import Hook, HookInstaller
from somtum.kit.jsonfile import Json
from somtum_copilot import tools
from somtum_copilot.harness import folder


class Installer(HookInstaller):
    shielded = allows_comments = True

    def paths(self) -> tuple[Path, Path]:
        return folder() / "hooks" / "somtum.json", folder() / "mcp-config.json"

    def headers(self) -> dict[Path, Json]:
        return {self.paths()[0]: {"version": 1}}

    def hooks(self, setup: Setup, *, resident: bool) -> list[Hook]:
        """None runs before a tool, where a failure would deny the call."""
        return [
            *map(Hook, ("sessionStart", "subagentStart", "userPromptSubmitted", "preCompact", "sessionEnd")),
            *(Hook(event, matcher=tools.TABLE.matcher) for event in ("postToolUse", "postToolUseFailure")),
        ]

    def server(self, setup: Setup, present: Json) -> Json:
        return {"type": "local", "tools": present.get("tools", ["*"]), **super().server(setup, present)}

    def problems(self, setup: Setup) -> Iterator[Finding]:
        """In a project that it trusts, it also obeys that project's settings, even those for Claude Code."""
        names = ("settings.json", "settings.local.json")
        projects = (Path.cwd() / place / name for place in (".github/copilot", ".claude") for name in names)
        for path in (folder() / "settings.json", folder() / "config.json", *projects):
            if jsonfile.load(path, comments=True).get("disableAllHooks") is True:
                yield self.finding("fault", "All its hooks are switched off.", f'Remove "disableAllHooks" from {path}')
