from rig.claude import tool_results
from rig.model_server import Say

REMEMBER = "mcp__somtum__remember"


def test_cues_and_new_memories_follow_enter_worktree(machine, claude, server):
    machine.commit({"a.py": "a = 1\n"})
    machine.somtum("remember", "Alpha is generated", "--file", "a.py")
    machine.somtum("init", "-y", "--backend", "local")
    machine.switch_off_brief()
    file = str(machine.project / ".claude/worktrees/fix/a.py")
    calls = [
        ("EnterWorktree", {"name": "fix"}),
        ("Read", {"file_path": file}),
        (REMEMBER, {"title": "Beta is frozen", "files": [file]}),
    ]
    server.queue += [Say(tools=[call]) for call in calls]
    claude.ask("go on", "--allowedTools", f"EnterWorktree,{REMEMBER}")
    machine.wait_until_idle()
    assert ["Alpha is generated" in seen.text for seen in server.requests[-3:-1]] == [False, True]
    assert "Remembered" in str(tool_results(server.requests[-1])[-1])
    new = machine.json("list", "--all")[0]
    assert (new["title"], new["branch"], new["files"]) == ("Beta is frozen", "worktree-fix", ["a.py"])
