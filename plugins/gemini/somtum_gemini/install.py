"""Somtum as an extension of Gemini, which leaves the user's settings file alone, and what `doctor` checks there."""

import os
from collections.abc import Iterator
from pathlib import Path

from somtum import Finding, Setup
from somtum.kit import jsonfile
from somtum.kit.fields import mapping
from somtum.kit.installer import OWN_FILE, SERVER, Hook, HookInstaller
from somtum.kit.jsonfile import Json
from somtum_gemini import route, tools
from somtum_gemini.harness import folder

POLICY = f"""# {OWN_FILE}
# Somtum's tools that only read need no approval. Without that, a headless run is not offered them.
[[rule]]
mcpName = "{SERVER}"
toolName = "*"
toolAnnotations = {{ readOnlyHint = true }}
decision = "allow"
priority = 1
"""


class Installer(HookInstaller):
    shielded = True
    ignored_payload = {"hook_event_name": "AfterAgent"}

    def paths(self) -> tuple[Path, Path]:
        extension = folder() / "extensions" / "somtum"
        return extension / "hooks" / "hooks.json", extension / "gemini-extension.json"

    def headers(self) -> dict[Path, Json]:
        return {self.paths()[0]: {}, self.paths()[1]: {"name": "somtum", "version": "1.0.0"}}

    def own_files(self) -> dict[Path, str]:
        return {folder() / "policies" / "somtum.toml": POLICY}

    def hooks(self, setup: Setup, *, resident: bool) -> list[Hook]:
        return [
            *map(Hook, ("SessionStart", "BeforeAgent", "SessionEnd")),
            Hook("AfterTool", matcher=f"^({tools.TABLE.matcher})$"),
            Hook("PreCompress", matcher="manual"),
        ]

    def handler(self, hook: Hook, process: Json) -> Json:
        return {"name": "somtum", **super().handler(hook, process), "timeout": hook.timeout * 1000}

    def problems(self, setup: Setup) -> Iterator[Finding]:
        files = route.settings_files(os.environ, str(Path.cwd()))
        layers = {path: mapping(jsonfile.load(path, comments=True), "hooksConfig") for path in reversed(files)}
        deciding = next((path for path, hooks in layers.items() if "enabled" in hooks), None)
        if deciding and layers[deciding]["enabled"] is False:
            fix = f'Remove "enabled" from "hooksConfig" in {deciding}'
            yield self.finding("fault", "All its hooks are switched off.", fix)
        for path, hooks in layers.items():
            if "somtum" in (hooks.get("disabled") or ()):
                fix = f'Remove "somtum" from "disabled" under "hooksConfig" in {path}'
                yield self.finding("fault", "Somtum's hooks are switched off.", fix)
        enablement = jsonfile.load(folder() / "extensions" / "extension-enablement.json")
        for pattern in map(str, mapping(enablement, "somtum").get("overrides") or ()):
            if pattern.startswith("!"):
                message = f"Somtum's extension is switched off in {pattern[1:].rstrip('*')}."
                yield self.finding("advice", message, "gemini extensions enable somtum")
