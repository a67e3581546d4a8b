"""The entries that hook Somtum into Codex. Codex asks for approval again whenever one of them changes."""

import shlex
import subprocess
import sys
from pathlib import Path

from somtum import Setup
from somtum.kit.hookfile import Json
from somtum_codex.configfile import SERVER, Table

_SERVER_ARGUMENTS = ["mcp", "--agent", "codex"]
_HOOK_ARGUMENTS = " hook codex"
_NEVER_EXIT_2 = " || exit 1"
"""Exit 2 blocks the prompt, and a Python that has been replaced by an older one exits 2."""
_TIMEOUT = 15
"""Seconds. Somtum gives up after two, but a busy machine may be slow to start it."""
_LONGEST_END_TIMEOUT = 3
_COMMON_FIELDS = ("hook_event_name", "session_id", "transcript_path", "cwd", "turn_id")
_TOOL_FIELDS = ("tool_name", "tool_use_id", "tool_input")

SERVER_INHERITS = ("HOME", "LANG", "PATH", "SHELL", "TMPDIR", "SYSTEMROOT", "USERPROFILE")
"""What Codex gives a server unasked."""
_PASSED = (
    *("SOMTUM_HOME", "SOMTUM_DISABLE", "GPTME_LESSON_BUDGET_TOKENS", "GPTME_LESSONS_TOKEN_BUDGET"),
    *("CODEX_HOME", "CLAUDE_CONFIG_DIR", "GPTME_LOGS_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("TIKTOKEN_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "TZ"),
    # For a `recall` that asks a model, and for any worker that a tool wakes.
    *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY", "SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy"),
)


def _variables(setup: Setup) -> dict[str, str]:
    """An editor starts Codex without the shell's variables, so an unusual home is written down."""
    return {} if setup.home == Path("~/.somtum").expanduser() else {"SOMTUM_HOME": str(setup.home)}


def _command(setup: Setup) -> str:
    if sys.platform == "win32":
        return subprocess.list2cmdline(setup.command) + _HOOK_ARGUMENTS
    assignments = "".join(f"{name}={shlex.quote(value)} " for name, value in _variables(setup).items())
    return assignments + shlex.join(setup.command) + _HOOK_ARGUMENTS + _NEVER_EXIT_2


def server(setup: Setup, present: Table) -> Table:
    """Whatever the user has added to the `present` entry stays."""
    program, *arguments = setup.command
    theirs = {name: value for name, value in present.get("env", {}).items() if name != "SOMTUM_HOME"}
    entry = {
        "startup_timeout_sec": 30,
        **present,
        "command": program,
        "args": [*arguments, *_SERVER_ARGUMENTS],
        "env_vars": [*_PASSED, *(name for name in present.get("env_vars", ()) if name not in _PASSED)],
        "env": theirs | _variables(setup),
    }
    return {key: value for key, value in entry.items() if value != {}}


def hooks(setup: Setup, *, resident: bool) -> dict[str, list[Json]]:
    process = {"type": "command", "command": _command(setup), "timeout": _TIMEOUT}

    def group(*fields: str, matcher: str = "") -> list[Json]:
        given = {name: f"${{{name}}}" for name in (*_COMMON_FIELDS, *fields)}
        warm = {"type": "mcp_tool", "server": SERVER, "tool": "hook", "input": given, "timeout": _TIMEOUT}
        return [({"matcher": matcher} if matcher else {}) | {"hooks": [warm if resident else process]}]

    # The events that wake a worker are always processes: the server's environment lacks a provider's key.
    return {
        "SessionStart": [{"hooks": [process]}],
        "SubagentStart": group("agent_id"),
        "UserPromptSubmit": group("prompt"),
        "PreToolUse": group(*_TOOL_FIELDS, matcher="^Bash$"),
        "PostToolUse": group(*_TOOL_FIELDS, "tool_response", matcher="^(Bash|apply_patch)$"),
        "PreCompact": [{"hooks": [process]}],
        "SessionEnd": [{"hooks": [process | {"timeout": _LONGEST_END_TIMEOUT}]}],
    }


def is_our_hook(handler: Json) -> bool:
    """For a handler in hooks.json, or one that Codex lists."""
    if (handler.get("server"), handler.get("tool")) == (SERVER, "hook"):
        return True
    return str(handler.get("command")).endswith(_HOOK_ARGUMENTS + ("" if sys.platform == "win32" else _NEVER_EXIT_2))


def is_our_server(entry: Table) -> bool:
    arguments = entry.get("args")
    return isinstance(arguments, list) and arguments[-len(_SERVER_ARGUMENTS) :] == _SERVER_ARGUMENTS


def is_trusted(listed: Json) -> bool:
    """Versions from before hook trust list no status."""
    return listed.get("trustStatus") not in ("untrusted", "modified")
