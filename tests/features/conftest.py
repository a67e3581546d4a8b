import pytest

from rig.machine import InProcess


class ToolHooks(InProcess):
    def used(self, tool, response=None, call=None, session="s1", **arguments):
        fields = {"tool_name": tool, "tool_input": arguments, "tool_response": response or {}, "tool_use_id": call}
        return (self.hook("PostToolUse", session=session, **fields) or {}).get("hookSpecificOutput", {})


@pytest.fixture
def hooks(machine, project):
    yield ToolHooks(machine)
    assert "error in" not in machine.log()


@pytest.fixture
def lesson(machine):
    def write(name, match, body=None, more="", folder=None):
        path = (folder or machine.project / ".somtum" / "lessons") / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nmatch: {match}\n{more}---\n# {name}\n{body or f'Mind {name}.'}\n", encoding="utf-8")
        return path

    return write


@pytest.fixture
def module():
    """The source of a file that is worth gating."""
    body = "".join(f"    total += order.lines[{line}].price * rates.of(order.country)\n" for line in range(12))
    return "".join(f"def step_{number}(order, total):\n{body}    return total\n\n\n" for number in range(6))


@pytest.fixture
def build_log():
    """About 20 KB, with one error in the middle."""
    lines = [f"compiling module_{number} of the workspace, 0 errors so far" for number in range(380)]
    lines[200] = "src/net.c:41: error: socket is not declared"
    return "\n".join(lines)
