"""`init`, `uninstall` and `doctor` for an agent whose hooks are JavaScript: one file, which runs `hook --stream`."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from somtum.kit import files, jsonl, programs
from somtum.kit.base_installer import BaseInstaller
from somtum.kit.jsonfile import Json
from somtum.model import Finding, Setup, SomtumError

_HEADER = b"// Written by `somtum init`, and removed by `somtum uninstall`."
_BRIDGE = Path(__file__).with_name("bridge.js")
_LAUNCH = re.compile(rb"^const LAUNCH = (.*);\r?$", re.MULTILINE)


class ScriptInstaller(BaseInstaller):
    """Subclass it as `install.Installer`. The file holds how to start Somtum, then `bridge.js`, then `source`."""

    source: Path
    """The plugin's own JavaScript."""

    def path(self) -> Path:
        """Where the agent loads the file from."""
        raise NotImplementedError

    # --- The harness's methods

    def installed(self) -> bool:
        return self._present().startswith(_HEADER)

    def changed_files(self, setup: Setup) -> list[Path]:
        return list(self._contents(setup))

    def install(self, setup: Setup) -> list[str]:
        if self._present() and not self.installed():
            raise SomtumError(f"Somtum did not write {self.path()}, so it was left alone. Rename it and try again.")
        for path, content in (contents := self._contents(setup)).items():
            files.write_atomically(path, content or b"")
        loads = f"Somtum loads when {self.harness.title} next starts."
        return [f"Wrote {' and '.join(map(str, contents))}. {loads}"] if contents else []

    def uninstall(self, setup: Setup) -> list[str]:
        ours = [*[self.path()] * self.installed(), *self._own_contents(wanted=False)]
        for path in ours:
            path.unlink()
        if self.path() in ours:
            with contextlib.suppress(OSError):
                self.path().parent.rmdir()
        return [f"Removed {' and '.join(map(str, ours))}."] if ours else []

    def check(self, setup: Setup) -> list[Finding]:
        return self._findings(setup, self._faults(setup), f"{self.path()} is in place, and its commands run.")

    # --- The file

    def _contents(self, setup: Setup) -> dict[Path, bytes | None]:
        script = {} if self._present() == (wanted := self._wanted(setup)) else {self.path(): wanted}
        return {**script, **self._own_contents(wanted=True)}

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
