"""Branches and files, on real git."""

import subprocess

import pytest

from rig.sessions import Session
from somtum import projects
from somtum.git import checkout, repository
from somtum.memory import write
from somtum.memory.visibility import View, Visibility
from somtum.store import database, memories


def learn(project, title="Try the new parser", **fields):
    branch = checkout.branch_at(str(project.root))
    return write.remember(
        project, write.Statement(title=title, origin="typed", by_user=True, branch=branch, **fields)
    ).memory


def visibility(project, memory):
    return View(project).visibility(memories.get(project.id, memory.id))


def work_on_a_branch(machine, project, when, **fields):
    """Two commits on `feature` and one on main, with the memory learned before, between or after."""
    machine.git("switch", "-qc", "feature")
    for step in range(3):
        if step == when:
            memory = learn(project, **fields)
        if step < 2:
            machine.commit({f"f{step}.py": f"x = {step}\n"})
    assert visibility(project, memory).injectable
    machine.git("switch", "-q", "main")
    machine.commit({"other.py": "y = 1\n"})
    return memory


MERGES = {
    "merge": [["merge", "-q", "--no-edit", "feature"]],
    "squash": [["merge", "-q", "--squash", "feature"], ["commit", "-qm", "Squashed"]],
    "rebase": [["cherry-pick", "main..feature"]],
}


@pytest.mark.parametrize("when", range(3))
@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("how", MERGES)
def test_a_branchs_memory_is_hidden_until_it_is_merged(machine, project, how, deleted, when):
    memory = work_on_a_branch(machine, project, when)
    assert visibility(project, memory).status == "other_branch"
    for command in MERGES[how]:
        machine.git(*command)
    if deleted:
        machine.git("branch", "-qD", "feature")
    machine.commit({"f0.py": "changed later\n"})
    assert (visibility(project, memory).status, visibility(project, memory).flags) == ("current", ())


def test_a_branch_with_no_commit_is_not_merged(machine, project):
    machine.git("switch", "-qc", "idea")
    memory = learn(project)
    machine.git("switch", "-q", "main")
    assert visibility(project, memory).status == "other_branch"
    machine.commit({"a.py": "1"})
    machine.git("branch", "-f", "idea", "main")
    assert visibility(project, memory).status == "other_branch"


def test_an_abandoned_branch_releases_its_memory_flagged_and_supersedes_nothing(machine, project):
    old = learn(project, "Keep the old parser")
    new = work_on_a_branch(machine, project, 1, replaces=old.id)
    machine.git("branch", "-qD", "feature")
    assert visibility(project, old).injectable
    assert visibility(project, new).flags == ("from feature, deleted with no sign of a merge",)


def test_each_worktree_is_judged_by_its_own_state(machine, project):
    old = learn(project, "Parser A")
    trees = {}
    for name in ("b", "c"):
        machine.git("worktree", "add", "-q", "-b", name, machine.folder / name)
        tree = projects.at(machine.folder / name)
        trees[tree] = learn(tree, f"Parser {name}", replaces=old.id)
    for place, expected in [(project, old), *trees.items()]:
        assert [memory for memory in (old, *trees.values()) if visibility(place, memory).injectable] == [expected]


def test_the_users_rules_hold_on_every_branch(machine, project):
    assert visibility(project, work_on_a_branch(machine, project, 1, kind="rule")).injectable


def test_saying_it_again_on_the_trunk_makes_it_hold_there(machine, project):
    memory = work_on_a_branch(machine, project, 1)
    assert learn(project).id == memory.id
    assert visibility(project, memory).injectable


def test_no_git_process_runs_while_the_repository_is_unchanged(machine, project, monkeypatch):
    machine.commit({"old.py": "content\n" * 9})
    tied = learn(project, "Tied", files=("old.py",))
    machine.git("mv", "old.py", "new.py")
    hidden = work_on_a_branch(machine, project, 1)
    before = [visibility(projects.at(machine.project), memory) for memory in (tied, hidden)]
    monkeypatch.setattr(subprocess, "Popen", None)
    assert [visibility(projects.at(machine.project), memory) for memory in (tied, hidden)] == before


@pytest.mark.parametrize("how", ["unstaged", "staged", "committed", "twice"])
def test_a_renamed_file_is_not_gone(machine, project, how):
    machine.commit({"old.py": "content\n" * 9})
    memory = learn(project, files=("old.py",))
    if how == "twice":
        machine.git("mv", "old.py", "between.py")
        machine.git("commit", "-qm", "Rename")
    (machine.project / ("between.py" if how == "twice" else "old.py")).rename(machine.project / "new.py")
    if how != "unstaged":
        machine.git("add", "-A")
    if how in ("committed", "twice"):
        machine.git("commit", "-qm", "Rename")
    assert (visibility(project, memory).status, visibility(project, memory).flags) == (
        "current",
        ("old.py is now new.py",),
    )


def test_changed_files_flag_and_gone_files_silence(machine, project):
    machine.commit({"a.py": "a\n", "b.py": "b\n"})
    memory = learn(project, files=("a.py", "b.py"))
    (machine.project / "a.py").write_bytes(b"a\r\n")
    assert visibility(project, memory).flags == ()
    (machine.project / "a.py").write_text("changed\n")
    assert visibility(project, memory).flags == ("a.py changed since",)
    (machine.project / "a.py").unlink()
    assert visibility(project, memory).injectable
    (machine.project / "b.py").unlink()
    assert visibility(project, memory).status == "files_gone"


def test_a_file_that_was_never_here_is_not_gone(project):
    assert visibility(project, learn(project, files=("planned.py",))).injectable


@pytest.mark.parametrize("later", ["its name is used again", "git forgets it"])
def test_a_merge_that_was_once_seen_holds_for_good(machine, project, later):
    old = learn(project, "Keep the old parser")
    new = work_on_a_branch(machine, project, 1, replaces=old.id)
    for command in [*MERGES["squash"], ["branch", "-qD", "feature"], ["switch", "-qc", "next"]]:
        machine.git(*command)
    Session(machine).user("hello").end()
    if later == "git forgets it":
        machine.git("reflog", "expire", "--expire=now", "--all")
        machine.git("gc", "-q", "--prune=now")
    else:
        machine.git("switch", "-qc", "feature")
        machine.commit({"unrelated.py": "z = 1\n"})
    machine.git("switch", "-q", "main")
    assert (visibility(project, old).status, visibility(project, new)) == ("superseded", Visibility())


def test_a_merge_into_another_branch_is_not_one_for_good(machine, project):
    memory = work_on_a_branch(machine, project, 1)
    machine.git("switch", "-qc", "team/main")
    machine.git(*MERGES["merge"][0])
    Session(machine).user("hello").end()
    assert visibility(project, memory).injectable
    machine.git("switch", "-q", "main")
    assert visibility(project, memory).status == "other_branch"


@pytest.mark.parametrize("when", range(3))
def test_a_renamed_branch_is_not_deleted(machine, project, when):
    memory = work_on_a_branch(machine, project, when)
    machine.git("branch", "-m", "feature", "me/between")
    machine.git("branch", "-m", "me/between", "me/parser")
    assert visibility(project, memory).status == "other_branch"
    machine.git("switch", "-q", "me/parser")
    assert visibility(project, memory) == Visibility()
    machine.git("switch", "-q", "main")
    machine.git(*MERGES["merge"][0][:-1], "me/parser")
    assert visibility(project, memory) == Visibility()


def test_a_stacked_branch_is_not_merged_with_the_one_below(machine, project):
    machine.git("switch", "-qc", "below")
    machine.commit({"below.py": "1\n"})
    memory = work_on_a_branch(machine, project, 0)
    machine.git("merge", "-q", "--no-edit", "below")
    assert visibility(project, memory).status == "other_branch"


def test_a_squash_on_the_server_counts_once_it_is_fetched(machine, project):
    machine.git("worktree", "add", "-q", "-b", "feature", machine.folder / "tree")
    memory = learn(projects.at(machine.folder / "tree"))
    for name in ("a.py", "b.py"):
        machine.commit({name: name}, cwd=machine.folder / "tree")
    machine.git("clone", "-q", machine.project, server := machine.folder / "server")
    machine.git("merge", "-q", "--squash", "origin/feature", cwd=server)
    machine.git("commit", "-qm", "Squashed", cwd=server)
    machine.git("remote", "add", "-f", "origin", server)
    assert visibility(project, memory) == Visibility()


def test_going_back_to_what_a_branch_replaced_leaves_one_standing(machine, project):
    first = learn(project, "Parser A")
    second = work_on_a_branch(machine, project, 1, replaces=first.id)
    learn(project, "Parser A", replaces=second.id)
    machine.git(*MERGES["merge"][0])
    assert [each.title for each in memories.listed(project.id) if visibility(project, each).injectable] == ["Parser A"]


def test_capture_runs_no_git_while_it_holds_the_write_lock(machine, project, monkeypatch):
    old = learn(project, "We use yarn here")
    work_on_a_branch(machine, project, 1, replaces=old.id)
    machine.git("switch", "-qc", "second")
    machine.commit({"second.py": "1\n"})
    machine.git("switch", "-q", "main")
    locked, git = [], checkout.Checkout.git

    def watched(*arguments, **options):
        locked.append(database.db.in_transaction())
        return git(*arguments, **options)

    monkeypatch.setattr(checkout.Checkout, "git", watched)
    Session(machine, branch="second").user("We use yarn here. We switched from Jest to Vitest.").end()
    assert len(memories.listed(project.id)) == 3 and set(locked) == {False}


def test_an_empty_repository_and_a_detached_head_hide_nothing(machine, project):
    machine.git("switch", "-q", "--detach")
    machine.git("init", "-q", "-b", "production", machine.folder / "empty")
    empty = projects.at(machine.folder / "empty")
    assert learn(project).branch is learn(empty).branch is None


@pytest.fixture
def slow_git(machine, monkeypatch):
    def begin():
        monkeypatch.setattr(repository, "_QUICK_SECONDS", 0.05)
        monkeypatch.setattr(repository, "_PATIENT_SECONDS", 0.05)
        (slow := machine.folder / "slow").mkdir()
        (slow / "git").write_text("#!/bin/sh\nsleep 5\n")
        (slow / "git").chmod(0o755)
        monkeypatch.setenv("PATH", f"{slow}:{machine.bin}")

    return begin


def test_with_a_slow_git_a_memory_stays_on_its_branch(machine, project, slow_git):
    machine.git("switch", "-qc", "feature")
    slow_git()
    memory = learn(project, "The parser is being rewritten")
    assert memory.branch == "feature" and visibility(project, memory).injectable
    machine.git("switch", "-q", "main")
    assert visibility(project, memory).status == "other_branch"
    assert learn(project, "The lexer is done").branch is None
