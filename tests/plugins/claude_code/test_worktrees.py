import pytest

from rig.claude import tool_results
from rig.model_server import Say

REMEMBER = "mcp__somtum__remember"


@pytest.mark.parametrize("mode", ["--resident", "--one-shot"])
def test_cues_and_new_memories_follow_enter_worktree(machine, claude, server, mode):
    machine.commit({"a.py": "a = 1\n"})
    machine.somtum("remember", "Alpha is generated", "--file", "a.py")
    machine.somtum("init", "-y", mode, "--backend", "local")
    machine.somtum("config", "set", "injection.brief_tokens", "0")
    file = str(machine.project / ".claude/worktrees/fix/a.py")
    calls = [
        ("EnterWorktree", {"name": "fix"}),
        ("Read", {"file_path": file}),
        (REMEMBER, {"title": "Beta is frozen", "files": [file]}),
    ]

    def script(seen):
        if REMEMBER not in seen.text and len(server.requests) < 30:  # Claude Code does not wait for its servers.
            return Say(tools=[("Bash", {"command": "sleep 1"})])
        return Say(tools=[calls.pop(0)]) if calls else "Done."

    server.script = script
    claude.ask("go on", "--allowedTools", f"Bash,EnterWorktree,{REMEMBER}")
    machine.wait_until_idle()
    assert ["Alpha is generated" in seen.text for seen in server.requests[-3:-1]] == [False, True]
    assert "Remembered" in str(tool_results(server.requests[-1])[-1])
    new = machine.json("list", "--all")[0]
    assert (new["title"], new["branch"], new["files"]) == ("Beta is frozen", "worktree-fix", ["a.py"])
