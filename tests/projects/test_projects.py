import shutil

import pytest

from rig.sessions import Session
from somtum import config, projects
from somtum.memory import write
from somtum.store import memories


def remember(project, title):
    write.remember(project, write.Statement(title=title, origin="typed", by_user=True))


def titles(directory):
    return {memory.title for memory in memories.listed(projects.at(directory).id)}


def test_subdirectories_worktrees_and_clones_are_one_project(machine, project):
    ssh = machine.repository("ssh", "git@git.invalid:Team/shop.git")
    https = machine.repository("https", "https://me:made-up-pw@git.invalid/team/shop/")
    port = machine.repository("port", "ssh://git@git.invalid:2222/team/shop.git")
    (ssh / "src").mkdir()
    machine.git("worktree", "add", "-q", machine.folder / "tree", cwd=ssh)
    found = [projects.at(place) for place in (ssh, ssh / "src", machine.folder / "tree", https, port)]
    assert len({each.id for each in found}) == 1
    assert [each.root.name for each in found] == ["ssh", "ssh", "tree", "https", "port"]
    assert b"made-up-pw" not in machine.stored_bytes()


def test_without_a_remote_a_worktree_is_still_the_same_project(machine, project):
    machine.git("worktree", "add", "-q", machine.folder / "tree")
    assert projects.at(machine.folder / "tree").id == project.id


@pytest.mark.parametrize("in_git", [True, False])
def test_unrelated_folders_of_one_name_are_two_projects(machine, project, in_git):
    for name in ("a/api", "b/api"):
        machine.repository(name) if in_git else (machine.folder / name).mkdir(parents=True)
    assert projects.at(machine.folder / "a/api").id != projects.at(machine.folder / "b/api").id


def test_gaining_or_changing_a_remote_orphans_nothing(machine, project):
    remember(project, "Use pnpm")
    machine.git("remote", "add", "origin", "git@git.invalid:me/shop.git")
    assert titles(machine.project) == {"Use pnpm"}
    machine.git("remote", "set-url", "origin", "https://other.invalid/team/store")
    assert titles(machine.project) == {"Use pnpm"}
    assert titles(machine.repository("clone", "git@other.invalid:team/store.git")) == {"Use pnpm"}


def test_gaining_a_known_remote_joins_memories_and_settings(machine, project):
    remember(project, "From here")
    with config.editing(project.id) as settings:
        settings["privacy"] = {"agents": ["codex"]}
    machine.git("clone", "-q", machine.project, machine.folder / "clone")
    machine.git("remote", "set-url", "origin", "git@git.invalid:me/shop.git", cwd=machine.folder / "clone")
    clone = projects.at(machine.folder / "clone")
    remember(clone, "From the clone")
    with config.editing(clone.id) as settings:
        settings["privacy"] = {"redact_patterns": ["ACME"]}
    machine.git("remote", "add", "origin", "git@git.invalid:me/shop.git")
    joined = projects.at(machine.project)
    assert titles(machine.project) == {"From here", "From the clone"}
    assert {memory.project for memory in memories.listed(joined.id)} == {joined.id}
    assert joined.settings.privacy.agents == ("codex",)


@pytest.mark.parametrize("then", ["a clone", "a repository", "an empty repository", "a plain folder"])
def test_another_project_in_the_same_folder_inherits_nothing(machine, project, then):
    first = machine.repository("work")
    remember(projects.at(first), "About the first")
    machine.git("remote", "add", "origin", "git@git.invalid:me/first.git", cwd=first)
    assert titles(first) == {"About the first"}
    shutil.rmtree(first)
    if then == "a plain folder":
        first.mkdir()
    elif then == "an empty repository":
        machine.git("init", "-q", first)
    else:
        machine.repository("other", "git@git.invalid:me/second.git" * (then == "a clone")).rename(first)
    assert titles(first) == set()
    assert titles(machine.repository("again", "git@git.invalid:me/first.git")) == {"About the first"}


def test_starting_git_or_starting_it_again_orphans_nothing(machine, project):
    (folder := machine.folder / "plain").mkdir()
    remember(projects.at(folder), "Use pnpm")
    for _ in range(2):
        machine.git("init", "-q", folder)
        assert titles(folder) == {"Use pnpm"}
        shutil.rmtree(folder / ".git")


def test_a_moved_repository_keeps_its_memories_and_leaves_none_behind(machine, project):
    remember(project, "Use pnpm")
    moved = machine.project.rename(machine.folder / "moved")
    (machine.folder / "link").symlink_to(moved)
    assert titles(moved) == titles(machine.folder / "link") == {"Use pnpm"}
    assert titles(machine.repository("project")) == set()


def test_a_session_in_a_worktree_that_was_removed_goes_to_its_project(machine, project):
    machine.git("worktree", "add", "-q", tree := machine.folder / "tree")
    (tree / "src").mkdir()
    session = Session(machine, cwd=tree / "src", branch="tree").user("Always use pnpm")
    session.hook("UserPromptSubmit", prompt="Always use pnpm")
    machine.git("worktree", "remove", "--force", tree)
    session.end()
    assert titles(machine.project) == {"Always use pnpm"}


def test_a_submodule_is_its_own_project_at_its_own_folder(machine, project):
    machine.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", machine.repository("lib"), "lib")
    inner = projects.at(machine.project / "lib")
    assert inner.id != project.id and projects.by_id(inner.id).root == machine.project / "lib"


def test_a_repositorys_own_settings_file_is_not_read(machine, project):
    machine.commit({".somtum/config.yaml": "budget: {daily_tokens: 99999999}\nextraction: {backend: openai}\n"})
    settings = projects.at(machine.project).settings
    assert (settings.budget.daily_tokens, settings.extraction.backend) == (300_000, "local")
