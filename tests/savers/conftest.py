import math

import pytest

from rig.machine import Hooks
from somtum import host


class InProcess(Hooks):
    """Claude Code's hooks, answered in this process and with no time limit."""

    def __init__(self, machine):
        self.project = machine.project

    def send(self, payload):
        return host.handle("claude-code", payload, math.inf)

    def used(self, tool, response=None, call=None, session="s1", **arguments):
        fields = {"tool_name": tool, "tool_input": arguments, "tool_response": response or {}, "tool_use_id": call}
        return (self.hook("PostToolUse", session=session, **fields) or {}).get("hookSpecificOutput", {})


@pytest.fixture
def hooks(machine, project):
    yield InProcess(machine)
    assert "error in" not in machine.log()


@pytest.fixture
def lesson(machine):
    def write(name, match, body=None, more="", folder=None):
        path = (folder or machine.project / ".somtum" / "lessons") / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nmatch: {match}\n{more}---\n# {name}\n{body or f'Mind {name}.'}\n", encoding="utf-8")
        return path

    return write
