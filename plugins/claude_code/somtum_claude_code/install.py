"""The entries that hook Somtum into Claude Code, and what `doctor` checks there."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from somtum import Finding, Setup, SomtumError
from somtum.kit import hook_command, jsonfile
from somtum.kit.fields import mapping
from somtum.kit.installer import OWN_FILE, SERVER, TOOL_FIELDS, Hook, HookInstaller
from somtum.kit.jsonfile import Json
from somtum_claude_code import paths, statusline, tools

COMMAND = f"""---
# {OWN_FILE}
description: Show why memories were added, or pin or forget one
argument-hint: why | pin ID | unpin ID | forget ID | restore ID
disable-model-invocation: true
---
Somtum answers this command itself, to the user. Use no tool, and reply only "OK".
"""
"""It makes `/somtum` a known command. The prompt hook answers it, so the user's words never meet a shell."""
_STALE_LOCK_SECONDS = 10


class Installer(HookInstaller):
    resident_since = (2, 1, 118)
    common_fields = ("hook_event_name", "session_id", "transcript_path", "cwd", "agent_id", "prompt_id")
    windows_shell = "none"  # It is Git Bash or PowerShell, whichever is there.
    other_tables = ("permissions", "allow")

    def paths(self) -> tuple[Path, Path]:
        return paths.settings(), paths.state()

    def hooks(self, setup: Setup, *, resident: bool) -> list[Hook]:
        """The MCP server is down when a session starts or ends."""
        return [
            Hook("SessionStart"),
            Hook("SubagentStart", ()),
            Hook("UserPromptSubmit", ("prompt",)),
            Hook("PreToolUse", TOOL_FIELDS, "Read"),
            Hook("PostToolUse", TOOL_FIELDS, "|".join(tools.EDITORS)),
            Hook("PostToolUse", (*TOOL_FIELDS, "tool_response"), "Bash|Read|Grep" if setup.outputs else "Bash"),
            Hook("PostToolUseFailure", (*TOOL_FIELDS, "error"), "Bash"),
            Hook("PreCompact"),
            Hook("SessionEnd"),
        ]

    def own_files(self) -> dict[Path, str]:
        return {paths.folder() / "commands" / "somtum.md": COMMAND}

    def server(self, setup: Setup, present: Json) -> Json:
        return {"type": "stdio", **super().server(setup, present)}

    def adjusted(self, settings: Json, setup: Setup, *, wanted: bool) -> Json:
        """Keep the status line, and let it read the saved outputs without asking."""
        program, *arguments = setup.command
        if hook_command.WINDOWS:  # With forward slashes, a path needs no quotes. PowerShell would only print it.
            program = program.replace("\\", "/")
        command = hook_command.shell_line([program, *arguments, "statusline"], self.variables(setup))
        settings = statusline.with_command(settings, command if wanted else None, add=setup.statusline)
        permissions = jsonfile.table(paths.settings(), settings, "permissions")
        if not isinstance(allowed := permissions.get("allow", []), list):
            raise SomtumError(f'"allow" in {paths.settings()} is not a list, so the file was left alone. Fix it.')
        rule, needed = _read_rule(setup.outputs or setup.home / "outputs"), bool(wanted and setup.outputs)
        if needed == (rule in allowed):
            return settings
        rules = [*allowed, rule] if needed else [each for each in allowed if each != rule]
        return settings | {"permissions": permissions | {"allow": rules}}

    def install(self, setup: Setup) -> list[str]:
        said = super().install(setup)
        if setup.statusline and (file := _with_another_status_line()):
            said.append(
                f"Your own status line was left alone, in {file}. To show Somtum's there too, start its script with "
                """input=$(cat), and add: printf '%s' "$input" | somtum statusline"""
            )
        return said

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Claude Code makes this folder while it rewrites its state file, and takes one that stays for stale."""
        folder = paths.state().with_name(f"{paths.state().name}.lock")
        folder.parent.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + _STALE_LOCK_SECONDS
        while time.monotonic() < deadline:
            with suppress(FileExistsError):
                folder.mkdir()
                break
            time.sleep(0.02)
        try:
            yield
        finally:
            with suppress(OSError):
                folder.rmdir()

    def notes(self, setup: Setup, changed: list[Path]) -> list[str]:
        reading = [f"It may read {setup.outputs} without asking."] if setup.outputs else []
        return ["Sessions that start from now on use Somtum.", *reading]

    def problems(self, setup: Setup) -> Iterator[Finding]:
        settings, state = map(jsonfile.load, self.paths())
        if found := _hooks_switched_off():
            path, key = found
            where = "" if path == paths.settings() else f" by {path}"
            yield self.finding("fault", f"All its hooks are switched off{where}.", f'Remove "{key}" from {path}')
        for plugin, enabled in mapping(settings, "enabledPlugins").items():
            if enabled and plugin.startswith("somtum@"):
                message = "The Somtum plugin is on as well. It adds no text, but the model is offered each tool twice."
                yield self.finding("advice", message, f"claude plugin disable {plugin}")
        for project, kept in mapping(state, "projects").items():
            if setup.resident and SERVER in (mapping(kept).get("disabledMcpServers") or ()):
                message = f"Somtum's MCP server is switched off in {project}, so the hooks that it answers fail there."
                yield self.finding("advice", message, f"{self.init} --one-shot")


def _hooks_switched_off() -> tuple[Path, str] | None:
    """The settings file and the key that stop Somtum's hooks here. The first file that has a key decides it."""
    managed = paths.managed_settings()
    layers = [*managed, *paths.project_settings(Path.cwd())]
    for key, files in (("allowManagedHooksOnly", managed), ("disableAllHooks", [*layers, paths.settings()])):
        deciding = next((path for path in files if key in jsonfile.load(path)), None)
        if deciding and jsonfile.load(deciding)[key] is True:
            return deciding, key
    return None


def _read_rule(folder: Path) -> str:
    """Two slashes make the path absolute, and the rest is a gitignore pattern."""
    path = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())
    return "Read(/" + re.sub(r"[\\*?\[\]]", r"\\\g<0>", path) + "/**)"


def _with_another_status_line() -> Path | None:
    """The settings whose status line shows in this folder, unless it is Somtum's. A project's outrank the user's."""
    for file in (*paths.project_settings(Path.cwd()), paths.settings()):
        with suppress(SomtumError, OSError):
            if entry := jsonfile.load(file).get("statusLine"):
                return None if statusline.is_ours(entry) else file
    return None
