"""`init`, `uninstall` and `doctor` for an agent whose hooks are JavaScript: one file, which runs `hook --stream`."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from somtum.kit import files, jsonl, programs
from somtum.kit.harness import PackageHarness
from somtum.kit.jsonfile import Json
from somtum.model import Finding, Setup, SomtumError

_HEADER = b"// Written by `somtum init`, and removed by `somtum uninstall`."
_BRIDGE = Path(__file__).with_name("bridge.js")
_LAUNCH = re.compile(rb"^const LAUNCH = (.*);\r?$", re.MULTILINE)


class ScriptInstaller:
    """Subclass it as `install.Installer`. The file holds how to start Somtum, then `bridge.js`, then `source`."""

    source: Path
    """The plugin's own JavaScript."""

    def __init__(self, harness: PackageHarness) -> None:
        self.harness, self.init = harness, f"somtum init --agent {harness.name}"

    # --- What a plugin gives

    def path(self) -> Path:
        """Where the agent loads the file from."""
        raise NotImplementedError

    def problems(self) -> Iterator[Finding]:
        """The checks that are particular to this agent."""
        return iter(())

    # --- The harness's methods

    def installed(self) -> bool:
        return self._present().startswith(_HEADER)

    def changed_files(self, setup: Setup) -> list[Path]:
        return [] if self._present() == self._wanted(setup) else [self.path()]

    def install(self, setup: Setup) -> list[str]:
        if (present := self._present()) == (wanted := self._wanted(setup)):
            return []
        if present and not self.installed():
            raise SomtumError(f"Somtum did not write {self.path()}, so it was left alone. Rename it and try again.")
        files.write_atomically(self.path(), wanted)
        return [f"Wrote {self.path()}. It loads when {self.harness.title} next starts."]

    def uninstall(self, setup: Setup) -> list[str]:
        if not self.installed():
            return []
        self.path().unlink()
        with contextlib.suppress(OSError):
            self.path().parent.rmdir()
        return [f"Removed {self.path()}."]

    def check(self, setup: Setup) -> list[Finding]:
        found = [
            *(Finding("fault", self.harness.title, why, self.init) for why in self._faults(setup)),
            *self.problems(),
        ]
        return found or [Finding("ok", self.harness.title, f"{self.path()} is in place, and its commands run.")]

    # --- The file

    def _present(self) -> bytes:
        return self.path().read_bytes() if self.path().is_file() else b""

    def _wanted(self, setup: Setup) -> bytes:
        name = self.harness.name
        server = [*setup.command, "mcp", "--agent", name] if setup.resident else None
        launch = json.dumps(
            {"hook": [*setup.command, "hook", name, "--stream"], "server": server, "home": str(setup.home)}
        )
        return b"\n".join(
            [_HEADER, f"const LAUNCH = {launch};\n".encode(), _BRIDGE.read_bytes(), self.source.read_bytes()]
        )

    def _faults(self, setup: Setup) -> Iterator[str]:
        written = _LAUNCH.search(self._present())
        launch: Json = (written and jsonl.decode(written[1], jsonl.OBJECT)) or {}
        environ = {"SOMTUM_HOME": launch.get("home", ""), **os.environ}
        if "hook" in launch and (why := programs.failure(launch["hook"], environ, {"ping": True}, "{}")):
            yield f"Its hook command fails: {why}"
        elif launch.get("server") and (why := programs.server_failure(launch["server"], environ)):
            yield f"Its MCP server fails: {why}"
        elif self._present() != self._wanted(setup):
            yield f"{self.path()} does not match this Somtum and its settings."
