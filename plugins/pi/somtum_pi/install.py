"""The one file that hooks Somtum into pi."""

from pathlib import Path

from somtum.kit.script import ScriptInstaller
from somtum_pi.harness import folder


class Installer(ScriptInstaller):
    source = Path(__file__).with_name("extension.js")

    def path(self) -> Path:
        return folder() / "extensions" / "somtum.js"
