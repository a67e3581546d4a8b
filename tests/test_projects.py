import shutil

import pytest

from somtum import config, projects
from somtum.memory import keeping
from somtum.store import memories


def remember(project, title):
    keeping.keep(project, keeping.Statement(title=title, origin="typed", by_user=True))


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
    remember(projects.at(machine.repository("clone", "git@git.invalid:me/shop.git")), "From the clone")
    machine.git("remote", "add", "origin", "git@git.invalid:me/shop.git")
    joined = projects.at(machine.project)
    assert titles(machine.project) == {"From here", "From the clone"}
    assert {memory.project for memory in memories.listed(joined.id)} == {joined.id}
    assert joined.settings.privacy.agents == ("codex",)


def test_another_repository_in_the_same_folder_inherits_nothing(machine, project):
    first = machine.repository("work", "git@git.invalid:me/first.git")
    remember(projects.at(first), "About the first")
    shutil.rmtree(first)
    machine.repository("other", "git@git.invalid:me/second.git").rename(first)
    assert titles(first) == set()


def test_a_repositorys_own_settings_file_is_not_read(machine, project):
    machine.commit({".somtum/config.yaml": "budget: {daily_tokens: 99999999}\nextraction: {backend: openai}\n"})
    settings = projects.at(machine.project).settings
    assert (settings.budget.daily_tokens, settings.extraction.backend) == (300_000, "local")
