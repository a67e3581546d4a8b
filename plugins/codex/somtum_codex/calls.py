"""Pairing a rollout's tool calls with their results.

Most models call tools from a script. Nobody wants the JavaScript, so a script is told as the calls that it
made, which Codex reports one by one before the script's own output.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec.structs import replace

from somtum.kit.transcripts import NO_TOOL, ToolCall
from somtum_codex import tools
from somtum_codex.lines import Item, Payload
from somtum_codex.tools import Outcome

Step = tuple[ToolCall, Outcome | None]
"""A call, or with an outcome its result."""

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
_SCRIPTS = ("exec", "wait")
_SLACK_CHARS = 200
_FILE_URL = re.compile(r"^file://(?:/(?=[A-Za-z]:))?")


class Calls:
    def __init__(self) -> None:
        self._open: dict[str | None, ToolCall] = {}
        self._in_script: list[tuple[ToolCall, Outcome]] = []
        self._running: dict[str, ToolCall] = {}

    @property
    def idle(self) -> bool:
        return not (self._open or self._in_script)

    def call(self, payload: Payload) -> Iterator[Step]:
        name = payload.name or payload.type.removesuffix("_call")
        if payload.namespace and payload.namespace.startswith("mcp__"):
            name = f"{payload.namespace.removesuffix('__')}__{name}"
        use = tools.call(name, payload.arguments or payload.input or payload.action or "")
        match name, tools.parsed(use.text):
            case "write_stdin", {"session_id": process} if started := self._running.get(str(process)):
                use = replace(use, command=started.command)
        if payload.call_id:
            self._open[payload.call_id] = use
        if name not in _SCRIPTS:
            yield use, None

    def item(self, item: Item) -> None:
        """Only a script's calls are taken from here: any other has lines of its own."""
        scripted = any(use.tool in _SCRIPTS for use in self._open.values()) or item.id.startswith("exec-")
        if scripted and item.id not in self._open and item.source != "user_shell" and (made := _made(item)):
            self._in_script.append(made)

    def output(self, payload: Payload) -> Iterator[Step]:
        use, outcome = self._open.pop(payload.call_id, NO_TOOL), tools.outcome(payload.output)
        if outcome.process:
            self._running[outcome.process] = use
        if use.tool in _SCRIPTS:
            yield from self._script(use, outcome)
        else:
            yield use, outcome

    def _script(self, script: ToolCall, shown: Outcome) -> Iterator[Step]:
        made, self._in_script = self._in_script, []
        if sum(len(outcome.text) for _, outcome in made) > len(shown.text) + _SLACK_CHARS:
            # The script kept some of it back, and only what the model saw is in its context.
            longest = max(made, key=lambda each: len(each[1].text))[1]
            made = [(use, replace(each, text=shown.text if each is longest else "")) for use, each in made]
        for use, outcome in made:
            yield use, None
            yield use, outcome
        broke = shown.failed and not any(outcome.failed for _, outcome in made)
        if not made or broke or script.text.count("tools.") > len(made):
            yield script, None
            yield script, shown if not made or broke else Outcome("")


def _made(item: Item) -> tuple[ToolCall, Outcome] | None:
    failed = bool(item.exit_code) or item.status in ("failed", "declined")
    if item.type == "CommandExecution":
        workdir = unquote(_FILE_URL.sub("", item.cwd)) if item.cwd and item.cwd.startswith("file:") else item.cwd
        use = tools.shell_call("exec_command", tools.command_line(item.command), workdir)
        return use, Outcome(item.aggregated_output or "", failed)
    if item.type == "FileChange":
        paths = tuple(item.changes or ())
        use = ToolCall("apply_patch", " ".join(paths), "edit", paths=paths)
        return use, Outcome((item.stderr or item.stdout or "") if failed else "", failed)
    if item.type == "McpToolCall":
        use = tools.call(f"mcp__{item.server}__{item.tool}", item.arguments)
        return use, Outcome(tools.outcome(item.result or item.error).text, failed)
    return None
