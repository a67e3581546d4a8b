"""The one file that hooks Somtum into OpenCode, and what `doctor` checks there."""

from collections.abc import Iterator
from pathlib import Path

from somtum import Finding
from somtum.kit.script import ScriptInstaller
from somtum_opencode import database, transcript
from somtum_opencode.harness import folder


class Installer(ScriptInstaller):
    source = Path(__file__).with_name("plugin.js")

    def path(self) -> Path:
        return folder("XDG_CONFIG_HOME") / "plugins" / "somtum.js"

    def notes(self) -> list[str]:
        if (folder("XDG_CONFIG_HOME") / "node_modules" / "@opencode-ai" / "plugin").is_dir():
            return []
        return ["With any plugin, OpenCode waits once for a package from npm. Offline, set npm_config_offline=true."]

    def problems(self) -> Iterator[Finding]:
        try:
            for path, _ in sorted(transcript.versions(), key=lambda each: each[1].modified_at)[-3:]:
                list(transcript.messages(path))
        except OSError as error:
            message = f"Its sessions are not captured or counted. {error.filename}: {error.strerror}."
            yield Finding("fault", self.harness.title, message, "Upgrade Somtum, or use OpenCode 1.2 to 1.19.")
        if not database.files() and (folder("XDG_DATA_HOME") / "storage" / "session").is_dir():
            message = "Its sessions are not captured or counted, since it keeps them as it did before version 1.2."
            yield Finding("fault", self.harness.title, message, "opencode upgrade")
