"""The file that hooks Somtum into OpenCode, and what `doctor` checks there."""

from collections.abc import Iterator
from pathlib import Path

from somtum import Finding, Setup
from somtum.kit.base_installer import OWN_FILE
from somtum.kit.script import ScriptInstaller
from somtum_opencode import database, transcript
from somtum_opencode.harness import folder

_NO_RETRIES = f"""# {OWN_FILE}
# With any plugin, OpenCode waits for a package from npm. Offline, npm's retries would delay each start by a minute.
fetch-retries=0
"""


class Installer(ScriptInstaller):
    source = Path(__file__).with_name("plugin.js")

    def path(self) -> Path:
        return folder("XDG_CONFIG_HOME") / "plugins" / "somtum.js"

    def own_files(self) -> dict[Path, str]:
        places = (folder("XDG_CONFIG_HOME"), *Path.home().glob(".opencode"))  # Its install script makes the second.
        return {place / ".npmrc": _NO_RETRIES for place in places}

    def problems(self, setup: Setup) -> Iterator[Finding]:
        try:
            for path, _ in sorted(transcript.versions(), key=lambda each: each[1].modified_at)[-3:]:
                list(transcript.messages(path))
        except OSError as error:
            message = f"Its sessions are not captured or counted. {error.filename}: {error.strerror}."
            yield self.finding("fault", message, "Upgrade Somtum, or use OpenCode 1.2 to 1.19.")
        if not database.files() and (folder("XDG_DATA_HOME") / "storage" / "session").is_dir():
            message = "Its sessions are not captured or counted, since it keeps them as it did before version 1.2."
            yield self.finding("fault", message, "opencode upgrade")
