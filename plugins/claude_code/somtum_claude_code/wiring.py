"""The entries that hook Somtum into Claude Code, as `init` writes them and as the Claude plugin ships them."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from somtum import Setup
from somtum.kit import hookfile
from somtum.kit.hookfile import Json
from somtum_claude_code import places, tools
from somtum_claude_code.hooks import NAME

SERVER = "somtum"
_SERVER_ARGUMENTS = ["mcp", "--agent", NAME]
# Exit 2 blocks the prompt, and a Python that has been replaced by an older one exits 2.
_COMMAND_END = f" hook {NAME} || exit 1"
_TIMEOUT = 15
"""Seconds. Somtum gives up after two, but this includes the wait for a server that is starting."""
_COMMON_FIELDS = ("hook_event_name", "session_id", "transcript_path", "cwd", "agent_id", "prompt_id")
_TOOL_FIELDS = ("tool_name", "tool_use_id", "tool_input")


def variables(setup: Setup) -> dict[str, str]:
    return {} if setup.home == Path("~/.somtum").expanduser() else {"SOMTUM_HOME": str(setup.home)}


def command(program: Sequence[str], environment: dict[str, str]) -> str:
    assignments = "".join(f"{name}={shlex.quote(value)} " for name, value in environment.items())
    return assignments + shlex.join(program) + _COMMAND_END


def server(setup: Setup) -> Json:
    program, *arguments = setup.command
    return {"type": "stdio", "command": program, "args": [*arguments, *_SERVER_ARGUMENTS], "env": variables(setup)}


def hooks(one_shot: str, resident: str | None, *, outputs: bool) -> dict[str, list[Json]]:
    """`resident` names the MCP server that answers whatever it can. It is down when a session starts or ends."""
    process = {"type": "command", "command": one_shot, "timeout": _TIMEOUT}

    def group(*fields: str, matcher: str = "") -> Json:
        given = {name: f"${{{name}}}" for name in (*_COMMON_FIELDS, *fields)}
        warm = {"type": "mcp_tool", "server": resident, "tool": "hook", "input": given, "timeout": _TIMEOUT}
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [warm if resident else process]}

    results = [group(*_TOOL_FIELDS, matcher="|".join(tools.EDITORS))]
    if outputs or resident:  # A process after every command is only worth it when it may save tokens.
        results.append(group(*_TOOL_FIELDS, "tool_response", matcher="Bash|Read|Grep" if outputs else "Bash"))
    return {
        "SessionStart": [{"hooks": [process]}],
        "SubagentStart": [group()],
        "UserPromptSubmit": [group("prompt")],
        "PreToolUse": [group(*_TOOL_FIELDS, matcher="Read")],
        "PostToolUse": results,
        "PreCompact": [{"hooks": [process]}],
        "SessionEnd": [{"hooks": [process]}],
    }


def is_our_hook(handler: Json) -> bool:
    if handler.get("type") == "mcp_tool":
        return (handler.get("server"), handler.get("tool")) == (SERVER, "hook")
    return str(handler.get("command")).endswith(_COMMAND_END)


def is_our_server(entry: object) -> bool:
    arguments = entry.get("args") if isinstance(entry, dict) else None
    return isinstance(arguments, list) and arguments[-len(_SERVER_ARGUMENTS) :] == _SERVER_ARGUMENTS


def installed_hooks() -> list[tuple[str, Json]]:
    return list(hookfile.handlers(places.settings(), is_our_hook))
