import pytest

from rig.machine import InProcess
from rig.sessions import Session, answer, fact, use_server
from somtum.memory import write
from somtum.projects import file_paths
from somtum.store import memories

NESTED = ".claude/worktrees/fix"


def enter(machine, where=NESTED):
    machine.commit({"src/a.py": "a = 1\n"})
    machine.git("worktree", "add", "-q", "-b", "fix", tree := (machine.project / where).resolve())
    return tree


def remember(project, title, **fields):
    return write.remember(project, write.Statement(title=title, origin="typed", by_user=True, **fields)).memory.id


@pytest.mark.parametrize("where", [NESTED, "trees/fix", "../fix"])
def test_a_file_has_one_name_in_all_work_trees(machine, project, where):
    tree, inner = enter(machine, where), machine.repository("project/vendor/lib")
    assert file_paths.relative(str(tree / "src/a.py"), machine.project) == "src/a.py"
    assert file_paths.relative(str(machine.project / "src/a.py"), tree) == "src/a.py"
    assert file_paths.relative(str(inner / "README.md"), machine.project) == "vendor/lib/README.md"


def test_hooks_follow_the_agent_into_a_work_tree_but_not_into_another_project(machine, project, monkeypatch):
    tree = enter(machine)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(machine.project))
    remember(project, "Alpha is generated", files=("src/a.py",), branch="fix")
    remember(project, "Speak plainly", pinned=True)
    hooks, read = InProcess(machine), {"tool_name": "Read", "tool_input": {"file_path": "src/a.py"}}
    assert "Alpha" not in hooks.added("PreToolUse", **read)
    assert "Alpha" in hooks.added("PreToolUse", cwd=tree, **read)
    assert "Speak plainly" in hooks.added("SessionStart", cwd=machine.repository("other"), session="s2")


@pytest.mark.parametrize("removed", [True, False])
def test_what_is_learned_in_a_work_tree_has_its_branch_and_plain_paths(machine, project, server, removed):
    use_server(machine, server)
    tree, said = enter(machine), "Alpha is generated from the schema"
    session = Session(machine).user("Fix it")
    session.cwd, session.branch = str(tree), "fix"
    session.edited("src/a.py").agent(said).pad().cwd = str(machine.project)
    if removed:
        machine.git("worktree", "remove", tree)
    server.queue.append(answer(fact(said, said, files=[f"{NESTED}/src/a.py"])))
    session.end()
    assert [(each.branch, each.files) for each in memories.listed(project.id)] == [("fix", ("src/a.py",))]


def test_a_stored_path_under_a_work_tree_is_corrected(machine, project):
    id = remember(project, "Alpha is generated", files=(f"{NESTED}/src/a.py", "README.md"))
    Session(machine).user("Hello").end()
    assert memories.get(project.id, id).files == ("src/a.py", "README.md")
