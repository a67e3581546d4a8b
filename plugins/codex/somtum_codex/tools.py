"""What a call to one of Codex's tools does, and what its output says."""

import json
import re
import shlex
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from somtum import Action
from somtum.kit.fields import mapping
from somtum.kit.tools import patched_files as patched_files
from somtum.kit.transcripts import ToolCall

_SHELL_TOOLS = {"exec_command", "shell", "shell_command", "local_shell", "container.exec"}
_ACTIONS: dict[str, Action] = {
    "exec": "run",
    "wait": "run",
    "write_stdin": "run",
    "js_repl": "run",
    "update_plan": "plan",
    "list_dir": "search",
    "grep_files": "search",
}
_HEADER = re.compile(r"(?:Command:|Chunk ID:|Exit code:|Wall time|Script )(?s:.{0,5000}?)\nOutput:\n?")
_FAILED = re.compile(r"^(?:(?:Exit code:|Process exited with code) -?[1-9]|Script failed)", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_REFUSED = re.compile(r"apply_patch verification failed|[\w ]{0,40}(?:failed|rejected)\b|aborted|unsupported call")


class Outcome(Struct, frozen=True):
    text: str
    failed: bool = False
    process: str | None = None
    """Set if the command is still running. Later calls poll it by this id."""


def command_line(command: list[str] | str | None) -> str:
    """The command as the model wrote it, without the shell that Codex put round it."""
    if not isinstance(command, list):
        return str(command or "")
    words = list(map(str, command))
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else shlex.join(words)


def shell_call(tool: str, command: str, workdir: str | None) -> ToolCall:
    if "apply_patch" in command and (paths := patched_files(command)):
        return ToolCall(tool, command, "edit", paths=_inside(workdir, paths))
    made = ToolCall.shell(tool, command)
    if made.paths and "\\" in command:  # Read as a POSIX shell would, a Windows path loses its separators.
        return ToolCall(tool, command, "run", command)
    return replace(made, paths=_inside(workdir, made.paths))


def call(tool: str, given: object) -> ToolCall:
    """`given` is the call's arguments: an object, JSON text, or free text."""
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    fields = mapping(parsed(text))
    if tool in _SHELL_TOOLS and (command := command_line(fields.get("cmd") or fields.get("command"))):
        return shell_call(tool, command, str(fields.get("workdir") or ""))
    if tool == "apply_patch":
        patch = str(fields.get("input") or text)
        return ToolCall(tool, patch, "edit", paths=patched_files(patch))
    if tool in ("read_file", "view_image") and (path := fields.get("file_path") or fields.get("path")):
        return ToolCall(tool, text, "read", paths=(str(path),))
    return ToolCall(tool, text, _ACTIONS.get(tool, "run" if tool in _SHELL_TOOLS else "other"))


def outcome(output: object) -> Outcome:
    """A tool's own words, without the header or the JSON that each version of Codex has put round them."""
    match output:
        case str() if header := _HEADER.match(output):
            running = _RUNNING.search(header[0])
            body = output[header.end() :]
            inner = outcome(_wrapping(body)) if header[0].startswith("Wall") and _wrapping(body) else Outcome(body)
            return Outcome(inner.text, inner.failed or bool(_FAILED.search(header[0])), running and running[1])
        case str():
            wrapping = _wrapping(output)
            return outcome(wrapping) if wrapping else Outcome(output, bool(_REFUSED.match(output)))
        case list():
            parts = [outcome(part["text"]) for part in output if isinstance(part, dict) and "text" in part]
            return Outcome("\n".join(part.text for part in parts if part.text), any(part.failed for part in parts))
        case {"output": str(text), "metadata": {"exit_code": status}} | {"output": str(text), "exit_code": status}:
            return Outcome(text, bool(status))
        case {"message": str(error)}:
            return Outcome(error, failed=True)
        case {"content": content, **rest}:
            return Outcome(outcome(content).text, rest.get("isError") is True or rest.get("success") is False)
    return Outcome("" if output is None else json.dumps(output, ensure_ascii=False))


def _wrapping(text: str) -> object:
    """The JSON in which a result is wrapped. None if the text is no such thing, even if it is JSON."""
    match value := parsed(text):
        case {"output": str(), "metadata": {"exit_code": _}} | {"output": str(), "exit_code": _}:
            return value
        case {"content": [{"type": "text"}, *_]} | [{"type": "text"}, *_]:
            return value
    return None


def answers(text: str) -> str:
    """What the person answered to `request_user_input`."""
    match parsed(text):
        case {"answers": dict(questions)}:
            given = (each.get("answers") for each in questions.values() if isinstance(each, dict))
            return "\n".join(str(answer) for each in given if isinstance(each, list) for answer in each)
    return ""


def parsed(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _inside(workdir: str | None, paths: tuple[str, ...]) -> tuple[str, ...]:
    """A command may run in a folder other than the session's, and its paths are relative to that."""
    if not workdir:
        return paths
    folder = PureWindowsPath(workdir) if PureWindowsPath(workdir).drive else PurePosixPath(workdir)
    return tuple(path if path.startswith("~") else str(folder / path) for path in paths)
