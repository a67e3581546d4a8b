"""The entries that hook Somtum into Codex, and what `doctor` checks there.

Codex asks for approval again whenever an entry changes. Approving is the user's act, so its record is never written.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from somtum import Finding, Setup, SomtumError
from somtum.kit import tomlfile
from somtum.kit.fields import mapping
from somtum.kit.installer import TOOL_FIELDS, Hook, HookInstaller
from somtum.kit.jsonfile import Json
from somtum_codex import app_server, paths

_APPROVE = 'Start codex and trust Somtum\'s hooks at "Hooks need review", or later under /hooks.'
_INHERITED = ("HOME", "LANG", "PATH", "SHELL", "TMPDIR", "SYSTEMROOT", "USERPROFILE")
"""What Codex gives a server unasked."""
_PASSED = (
    *("SOMTUM_HOME", "SOMTUM_DISABLE", "GPTME_LESSON_BUDGET_TOKENS", "GPTME_LESSONS_TOKEN_BUDGET"),
    *("CODEX_HOME", "CLAUDE_CONFIG_DIR", "GPTME_LOGS_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("TIKTOKEN_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "TZ"),
    # For a `recall` that asks a model, and for any worker that a tool wakes.
    *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY", "SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy"),
)


class Installer(HookInstaller):
    resident_since = (0, 177, 0)  # 0.160 fails a first prompt through `mcp_tool`, and 0.140 ignores the file.
    common_fields = ("hook_event_name", "session_id", "transcript_path", "cwd", "turn_id")
    server_table = "mcp_servers"
    healthy = "Its hooks are in place and trusted, and their commands run."

    def paths(self) -> tuple[Path, Path]:
        return paths.home() / "hooks.json", paths.config_file()

    def hooks(self, setup: Setup, *, resident: bool) -> list[Hook]:
        """The events that wake a worker are always processes: the server's environment lacks a provider's key."""
        return [
            Hook("SessionStart"),
            Hook("SubagentStart", ("agent_id",)),
            Hook("UserPromptSubmit", ("prompt",)),
            Hook("PreToolUse", TOOL_FIELDS, "^Bash$"),
            Hook("PostToolUse", (*TOOL_FIELDS, "tool_response"), "^(Bash|apply_patch)$"),
            Hook("PreCompact"),
            Hook("SessionEnd", timeout=3),  # The longest that Codex allows.
        ]

    def server(self, setup: Setup, present: Json) -> Json:
        """Whatever the user has added to the entry stays."""
        if not (isinstance(present.get("env", {}), dict) and isinstance(present.get("env_vars", []), list)):
            raise SomtumError(f"Somtum's env or env_vars in {paths.config_file()} has an unknown shape. Fix it.")
        entry = {"startup_timeout_sec": 30, **present, **super().server(setup, present)}
        theirs = {name: value for name, value in present.get("env", {}).items() if name != "SOMTUM_HOME"}
        env, entry["env_vars"] = theirs | entry.pop("env"), list(dict.fromkeys([*_PASSED, *entry.get("env_vars", ())]))
        return entry | ({"env": env} if env else {})

    def server_environ(self, entry: Json) -> Mapping[str, str]:
        return {name: value for name, value in os.environ.items() if name in (*_INHERITED, *entry.get("env_vars", ()))}

    def notes(self, setup: Setup, changed: list[Path]) -> list[str]:
        approve = f"Codex runs no hook until you approve it. {_APPROVE} Until then, use: somtum codex"
        return [approve] if self.paths()[0] in changed else []

    def problems(self, setup: Setup) -> Iterator[Finding]:
        """Only Codex knows whether it will run a hook."""
        if not shutil.which("codex"):
            message = "codex is not on the PATH, so whether it trusts Somtum's hooks is not known."
            yield self.finding("advice", message, "npm install -g @openai/codex")
        elif mapping(tomlfile.load(paths.config_file()), "features").get("hooks") is False:
            yield self.finding("fault", "All its hooks are switched off.", "codex features enable hooks")
        else:
            try:
                yield from self._in_listing(app_server.ask({"hooks/list": {"cwds": [str(Path.cwd())]}})[0]["data"][0])
            except SomtumError as error:
                yield self.finding("advice", f"Whether it trusts Somtum's hooks is not known: {error}", "codex doctor")

    def _in_listing(self, listing: Json) -> Iterator[Finding]:
        ours = list(filter(self.is_our_hook, listing["hooks"]))
        if not ours and self.installed_hooks():
            complaints = [*listing.get("warnings", ()), *(error.get("message") for error in listing.get("errors", ()))]
            why = f": {complaints[0]}" if complaints else "."
            yield self.finding("fault", f"It does not load Somtum's hooks{why}", f"Fix {self.paths()[0]}")
        if untrusted := [hook for hook in ours if not is_trusted(hook)]:
            message = f"It skips {len(untrusted)} of Somtum's {len(ours)} hooks, because you have not approved them."
            yield self.finding("fault", message, _APPROVE)
        if off := [hook for hook in ours if not hook.get("enabled", True)]:
            message = f"{len(off)} of Somtum's {len(ours)} hooks are switched off."
            yield self.finding("advice", message, "Start codex and switch them on under /hooks.")


def is_trusted(listed: Json) -> bool:
    """Versions from before hook trust list no status."""
    return listed.get("trustStatus") not in ("untrusted", "modified")
