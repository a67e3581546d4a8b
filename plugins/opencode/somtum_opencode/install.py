"""The file that hooks Somtum into OpenCode, and what `doctor` checks there."""

import os
from collections.abc import Iterator
from pathlib import Path

from somtum import Finding, Setup
from somtum.kit import files
from somtum.kit.script import ScriptInstaller
from somtum_opencode import database, transcript
from somtum_opencode.harness import folder

_NO_RETRIES = b"""# Written by `somtum init`, and removed by `somtum uninstall` unless you change it.
# With any plugin, OpenCode waits for a package from npm. Offline, npm's retries would delay each start by a minute.
fetch-retries=0
"""


def _npmrc() -> Path:
    return folder("XDG_CONFIG_HOME") / ".npmrc"


class Installer(ScriptInstaller):
    source = Path(__file__).with_name("plugin.js")

    def path(self) -> Path:
        return folder("XDG_CONFIG_HOME") / "plugins" / "somtum.js"

    def changed_files(self, setup: Setup) -> list[Path]:
        return [*super().changed_files(setup), *([] if os.path.lexists(_npmrc()) else [_npmrc()])]

    def install(self, setup: Setup) -> list[str]:
        said = super().install(setup)
        if os.path.lexists(_npmrc()):
            return said
        files.write_atomically(_npmrc(), _NO_RETRIES)
        return [*said, f"Wrote {_npmrc()}, so that OpenCode does not wait for npm while offline."]

    def uninstall(self, setup: Setup) -> list[str]:
        said = super().uninstall(setup)
        if not (_npmrc().is_file() and _npmrc().read_bytes() == _NO_RETRIES):
            return said
        _npmrc().unlink()
        return [*said, f"Removed {_npmrc()}."]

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
