"""The one file that hooks Somtum into pi."""

from collections.abc import Iterator
from pathlib import Path

from somtum import Finding, Setup
from somtum.kit import jsonfile
from somtum.kit.script import ScriptInstaller
from somtum_pi.harness import folder


class Installer(ScriptInstaller):
    source = Path(__file__).with_name("extension.js")

    def path(self) -> Path:
        return folder() / "extensions" / "somtum.js"

    def problems(self, setup: Setup) -> Iterator[Finding]:
        listed = jsonfile.load(folder() / "settings.json", comments=True).get("extensions") or ()
        if any(each.startswith(("-", "!")) and each.endswith("somtum.js") for each in map(str, listed)):
            yield self.finding("fault", "Somtum's extension is switched off.", "pi config")
