"""Base classes for a plugin with these modules: `hooks`, `transcript`, `install`, `backend` and perhaps `route`.

Every hook imports every plugin, so each of those modules is imported only when it is first needed.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from somtum.hookspecs import Backend, Harness
from somtum.model import Bookmark, Record, Turn


class _Delegated:
    """A method that is found in one of the plugin's modules: in its class `owner`, or else as a function."""

    def __init__(self, module: str, owner: str = "") -> None:
        self._module, self._owner = module, owner

    def __set_name__(self, base: Any, name: str) -> None:
        self._base, self._name = base, name

    def __get__(self, plugin: Any, kind: object = None) -> Any:
        if plugin is None:
            return self
        name = f"{type(plugin).__module__.partition('.')[0]}.{self._module}"
        module = import_module(name) if self._module != "route" or find_spec(name) else None
        target = getattr(module, self._owner)(plugin) if hasattr(module, self._owner) else module
        method = getattr(target, self._name, None) or getattr(super(self._base, plugin), self._name)
        return vars(plugin).setdefault(self._name, method)


class PackageHarness(Harness):
    event: Any = _Delegated("hooks", "Hooks")
    reply: Any = _Delegated("hooks", "Hooks")
    transcripts: Any = _Delegated("transcript")
    version: Any = _Delegated("transcript")
    versions: Any = _Delegated("transcript")
    transcripts_in: Any = _Delegated("transcript")
    wait_for_transcript: Any = _Delegated("transcript")
    describe: Any = _Delegated("transcript")
    companions: Any = _Delegated("transcript")
    subagents: Any = _Delegated("transcript")
    read_from: Any = _Delegated("transcript")
    route: Any = _Delegated("route")
    recorded_routes: Any = _Delegated("route")
    variables: Any = _Delegated("route")
    installed: Any = _Delegated("install", "Installer")
    changed_files: Any = _Delegated("install", "Installer")
    install: Any = _Delegated("install", "Installer")
    uninstall: Any = _Delegated("install", "Installer")
    check: Any = _Delegated("install", "Installer")

    def folder(self) -> Path:
        """A folder that the agent makes when it first runs."""
        raise NotImplementedError

    def todos(self, turn: Turn, before: Mapping[str, str]) -> Mapping[str, str]:
        from somtum.kit import todos

        return todos.listed(turn, before)

    def present(self) -> bool:
        import shutil

        return bool(shutil.which(self.program)) or self.folder().is_dir()

    def read(self, path: Path, *, turns: bool = True) -> Iterator[Record]:
        return (each for each in self.read_from(path, None, turns=turns) if not isinstance(each, Bookmark))


class PackageBackend(Backend):
    allowed_variables: str | None = ""

    payer: Any = _Delegated("backend", "Runner")
    payer_on: Any = _Delegated("backend", "Runner")
    find_program: Any = _Delegated("backend", "Runner")
    complete: Any = _Delegated("backend", "Runner")
