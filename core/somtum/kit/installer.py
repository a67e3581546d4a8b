"""`init`, `uninstall` and `doctor` for an agent with a JSON table of hooks and an MCP server."""

import contextlib
import os
import shutil
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Literal

from msgspec import Struct

from somtum.kit import files, jsonfile, programs, tomlfile
from somtum.kit.base_installer import OWN_FILE as OWN_FILE
from somtum.kit.base_installer import BaseInstaller
from somtum.kit.fields import mapping
from somtum.kit.harness import PackageHarness
from somtum.kit.hook_command import HookCommand
from somtum.kit.jsonfile import Json
from somtum.kit.wording import listed
from somtum.model import Finding, Setup, SomtumError

SERVER = "somtum"
TOOL_FIELDS = ("tool_name", "tool_use_id", "tool_input")
_WHOLE_FILE = "file"
_TRIES = 20


class Hook(Struct, frozen=True):
    """One row of the agent's table of hooks."""

    event: str
    fields: tuple[str, ...] | None = None
    """What the MCP server needs of the payload, besides the common fields. None: it is always a process."""
    matcher: str = ""
    timeout: int = 15
    """Seconds. Somtum gives up after two, but this includes the wait for a server that is starting."""


class HookInstaller(BaseInstaller):
    """Subclass it as `install.Installer`. Both files are read and checked before either is written."""

    resident_since: tuple[int, ...] = ()
    """The first version of the agent whose hooks can call an MCP tool, if any can."""
    common_fields: tuple[str, ...]
    shielded = False
    """The agent stops its work for a hook that fails, or waits for one that it has timed out. It must see neither."""
    allows_comments = False
    server_table = "mcpServers"
    other_tables: tuple[str, ...] = ()
    """Those that `adjusted` may create."""
    windows_shell: Literal["none", "powershell"] = "powershell"
    """What runs a hook on Windows. With `none`, the agent takes a program and its `args`."""
    ignored_payload: Json = {"hook_event_name": "Stop"}
    healthy = "Its hooks are in place, and their commands run."

    def __init__(self, harness: PackageHarness) -> None:
        super().__init__(harness)
        self._server_arguments = ["mcp", "--agent", harness.name]

    # --- What a plugin gives

    def paths(self) -> tuple[Path, Path]:
        """The file with the hooks, and the one with the MCP servers, which may be TOML or the same file."""
        raise NotImplementedError

    def hooks(self, setup: Setup, *, resident: bool) -> list[Hook]:
        raise NotImplementedError

    def handler(self, hook: Hook, process: Json) -> Json:
        """The entry of a hook that is a process."""
        return process | {"timeout": hook.timeout}

    def headers(self) -> dict[Path, Json]:
        """The files of Somtum's own among `paths`, with the keys, such as a version, that each needs unless empty."""
        return {}

    def server(self, setup: Setup, present: Json) -> Json:
        """The MCP entry. `present` is the one that is there now."""
        program, *arguments = setup.command
        return {"command": program, "args": [*arguments, *self._server_arguments], "env": self.variables(setup)}

    def server_environ(self, entry: Json) -> Mapping[str, str]:
        """What the agent passes on to the server."""
        return os.environ

    def adjusted(self, settings: Json, setup: Setup, *, wanted: bool) -> Json:
        """The hooks' file with any other change that Somtum needs. Without `wanted`, with that undone."""
        return settings

    def lock(self) -> contextlib.AbstractContextManager[object]:
        """The agent's own lock on its settings, if it takes one."""
        return contextlib.nullcontext()

    def notes(self, setup: Setup, changed: list[Path]) -> list[str]:
        """What else to tell the user after a change."""
        return ["Sessions that start from now on use Somtum."]

    # --- The harness's methods

    def installed(self) -> bool:
        return bool(self.installed_hooks()) or self._is_our_server(self._installed_server())

    def changed_files(self, setup: Setup) -> list[Path]:
        # Asked for its version, an agent may write files. So this takes one that is there to be recent.
        return list(self._contents(setup, self.resident_since if shutil.which(self.harness.program) else ())[0])

    def install(self, setup: Setup) -> list[str]:
        if not (changed := self._save(setup, wanted=True)):
            return []
        said = [f"Changed {listed(changed)}.", *self.notes(setup, changed)]
        server = self._installed_server()
        if not self.resident_since:
            if setup.resident and not self._is_our_server(server):
                said.append(f'Your own MCP server "{SERVER}" was left alone, so the agent lacks Somtum\'s tools.')
        elif setup.resident and not self._is_our_server(server):
            said.append(f'Your own MCP server "{SERVER}" was left alone, so each hook is a process.')
        elif setup.resident and server.get("enabled", True) and all("command" in h for h in self.installed_hooks()):
            needed = f"{self.harness.program} {'.'.join(map(str, self.resident_since))}"
            said.append(
                f"Each hook starts a new process. For faster hooks, put {needed} or later on the PATH and repeat this."
            )
        return said

    def uninstall(self, setup: Setup) -> list[str]:
        changed = self._save(setup, wanted=False)
        self._receipt(setup).unlink(missing_ok=True)
        own = {*self.own_files(), *self.headers()}
        shared = {Path(os.path.commonpath([*own, *self.paths()])), *(path.parent for path in {*self.paths()} - own)}
        for path in sorted(own.intersection(changed), reverse=True):
            with contextlib.suppress(OSError):  # It holds the user's files too.
                for folder in takewhile(lambda folder: folder not in shared, path.parents):
                    folder.rmdir()
        if jsonfile.handlers(self.paths()[0], self._command.is_in):
            where = f"A hook in {self.paths()[0]} runs Somtum together with a command of your own"
            raise SomtumError(f"{where}, so it was left alone. Take Somtum out of it by hand.")
        return [f"Removed Somtum from {listed(changed)}."] if changed else []

    def check(self, setup: Setup) -> list[Finding]:
        faults: list[str] = []
        for command in {self._command.arguments(hook) for hook in self.installed_hooks() if "command" in hook}:
            if why := programs.failure(command, os.environ, self.ignored_payload):
                faults.append(f"Its hook command fails: {why}")
        if self._is_our_server(server := self._installed_server()):
            environ = {**self.server_environ(server), **mapping(server, "env")}
            if why := programs.server_failure([str(server.get("command")), *server["args"]], environ):
                faults.append(f"Its MCP server fails: {why}")
        planned = self._planned(setup, self._version())
        if any(document != self._load(path) for path, document in planned.items()):
            faults.append("Its hooks or MCP entry do not match this Somtum and its settings.")
        return self._findings(setup, faults, self.healthy)

    # --- For plugins to use

    def installed_hooks(self) -> list[Json]:
        return jsonfile.handlers(self.paths()[0], self.is_our_hook)

    def is_our_hook(self, handler: Json) -> bool:
        served = (handler.get("server"), handler.get("tool")) == (SERVER, "hook")
        return served or self._command.is_all_of(handler)

    def variables(self, setup: Setup) -> dict[str, str]:
        """An editor starts an agent without the shell's variables, so an unusual home is written down."""
        return {} if setup.home == Path("~/.somtum").expanduser() else {"SOMTUM_HOME": str(setup.home)}

    def process(self, program: Sequence[str], variables: Mapping[str, str]) -> Json:
        """The handler that starts a one-shot hook."""
        return self._command.handler(program, variables)

    def entries(self, hooks: list[Hook], process: Json, server: str | None) -> dict[str, list[Json]]:
        """The table as the agent reads it. `server` names the MCP server that answers whatever it can."""
        table: dict[str, list[Json]] = {}
        for hook in hooks:
            handler = self.handler(hook, process)
            if server and hook.fields is not None:
                given = {name: f"${{{name}}}" for name in (*self.common_fields, *hook.fields)}
                handler = {"type": "mcp_tool", "server": server, "tool": "hook", "input": given}
                handler["timeout"] = hook.timeout
            matcher: Json = {"matcher": hook.matcher} if hook.matcher else {}
            table.setdefault(hook.event, []).append(matcher | {"hooks": [handler]})
        return table

    # --- The files

    @property
    def _command(self) -> HookCommand:
        return HookCommand(self.harness.name, self.shielded, self.windows_shell)

    def _load(self, path: Path) -> Json:
        return tomlfile.load(path) if path.suffix == ".toml" else jsonfile.load(path, comments=self.allows_comments)

    def _version(self) -> tuple[int, ...]:
        """Asking takes seconds, and only warm hooks depend on the answer."""
        return programs.version(self.harness.program) if self.resident_since else ()

    def _is_our_server(self, entry: object) -> bool:
        arguments = mapping(entry).get("args")
        return isinstance(arguments, list) and arguments[-len(self._server_arguments) :] == self._server_arguments

    def _installed_server(self) -> Json:
        return mapping(self._load(self.paths()[1]), self.server_table, SERVER)

    def _planned(self, setup: Setup, version: tuple[int, ...] | None) -> dict[Path, Json]:
        """Each file as it should be for this version of the agent. With None, as it should be without Somtum."""
        wanted = version is not None
        hooks_file, server_file = self.paths()
        documents = {path: self._load(path) for path in (server_file, hooks_file)}
        servers = jsonfile.table(server_file, documents[server_file], self.server_table)
        entry = present = servers.get(SERVER)
        if present is None or self._is_our_server(present):
            entry = self.server(setup, present or {}) if wanted and setup.resident else None
        if entry != present:
            others = {name: each for name, each in servers.items() if name != SERVER}
            documents[server_file][self.server_table] = servers | {SERVER: entry} if entry else others
        serving = self._is_our_server(entry) and mapping(entry).get("enabled", True)
        resident = bool(serving and self.resident_since) and (version or ()) >= self.resident_since
        hooks = self.hooks(setup, resident=resident) if wanted else []
        entries = self.entries(hooks, self.process(setup.command, self.variables(setup)), SERVER if resident else None)
        settings = jsonfile.with_hooks(hooks_file, documents[hooks_file], entries, self.is_our_hook)
        documents[hooks_file] = self.adjusted(settings, setup, wanted=wanted)
        for path, header in self.headers().items():
            rest = {key: part for key, part in documents[path].items() if key not in header}
            documents[path] = header | rest if wanted or any(rest.values()) else rest
        return documents

    def _receipt(self, setup: Setup) -> Path:
        """Names the files and tables that Somtum created. They go again once they are empty, and the user's stay."""
        return setup.home / f"{self.harness.name}.created.json"

    def _save(self, setup: Setup, *, wanted: bool) -> list[Path]:
        """A running agent writes these files too. If it does so meanwhile, the change is worked out again."""
        version = self._version() if wanted else None  # Even this may write them.
        for _ in range(_TRIES):
            before = [files.stamp(path) for path in self.paths()]
            contents, receipt = self._contents(setup, version)
            if not contents:
                return []
            setup.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.lock():
                if before == [files.stamp(path) for path in self.paths()]:
                    for path, new in contents.items():
                        path.unlink() if new is None else files.write_atomically(path, new)
                    files.write_atomically(self._receipt(setup), jsonfile.dumps(self._receipt(setup), receipt))
                    return list(contents)
        raise SomtumError(f"{self.harness.title} keeps changing its settings. Close it, and try again.")

    def _contents(self, setup: Setup, version: tuple[int, ...] | None) -> tuple[dict[Path, bytes | None], Json]:
        """Of each file that changes, None to delete it; and the new receipt."""
        receipt, ours = jsonfile.load(self._receipt(setup)), {"hooks", self.server_table, *self.other_tables}
        contents: dict[Path, bytes | None] = {}
        for path, document in self._planned(setup, version).items():
            if document == (before := self._load(path)):
                continue
            created = {*receipt.get(str(path), ()), *(_tables(document) & ours - _tables(before))}
            created |= set() if path.exists() and path not in self.headers() else {_WHOLE_FILE}
            receipt[str(path)] = sorted(created)
            if path.suffix == ".toml":
                entry = mapping(document, self.server_table, SERVER)
                content = tomlfile.with_entry(path, self.server_table, SERVER, entry).encode()
            else:
                content = jsonfile.dumps(path, _pruned(document, ours if _WHOLE_FILE in created else created))
            empty = _WHOLE_FILE in created and content.strip() in (b"", b"{}") and not path.is_symlink()
            contents[path] = None if empty else content
        return contents | self._own_contents(wanted=version is not None), receipt


def _tables(document: Json) -> set[str]:
    """The keys of its first two levels."""
    return set(document).union(*map(mapping, document.values()))


def _pruned(document: Json, created: set[str], depth: int = 2) -> Json:
    """Without those of these tables that are empty."""
    parts = {
        key: _pruned(part, created, depth - 1) if depth > 1 and isinstance(part, dict) else part
        for key, part in document.items()
    }
    return {key: part for key, part in parts.items() if part or key not in created}
