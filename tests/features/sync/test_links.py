"""Which memories go where, and how a project is known on a remote."""

from unittest import mock

import click
import pytest

from rig.doctor import assert_found_and_fixed
from rig.homes import GitShare, Home
from somtum.model import SomtumError


def other_project(home, root):
    return Home(home.machine, home.user, root)


def test_the_first_push_shows_what_will_leave_and_asks(new_home, git_share):
    home = new_home("alice").join(git_share)
    home.remember("Use pnpm", body="Never npm")
    home.remember("My own note", private=True)
    done = home.machine.somtum("sync", check=False)
    assert done.returncode == 1 and "add -y" in done.stderr
    assert "1 memory to send as Alice <alice@example.invalid>" in done.stderr
    assert "Use pnpm" in done.stderr and "own note" not in done.stderr
    assert "Never npm" in home.cli("sync", "--dry-run", "-y")
    assert git_share.text() == ""
    home.sync()
    home.remember("Later")
    assert "Sent 1, received 0." in home.cli("sync")
    home.join(GitShare(home.machine))
    with pytest.raises(SomtumError, match="add -y"):
        home.cli("sync")


def test_without_a_remote_it_says_how_to_set_one(new_home):
    home = new_home("alice")
    assert "config set sync.remote" in home.machine.refused("sync")
    assert home.cli("sync", "status", "--json") == []


def test_a_personal_remote_gets_global_memories_and_each_project_once_confirmed(new_home, share):
    home, work = (new_home("alice").join(share, personal=True) for _ in range(2))
    work.machine.git("config", "user.email", "alice@work.invalid")
    home.remember("Answer in Thai", everywhere=True, pinned=True)
    home.remember("Use pnpm")
    with mock.patch("somtum.cli.options.confirm", side_effect=[None, click.Abort]):
        assert "keep it off" in home.cli("sync")
    assert "keep it off" in home.cli("sync")  # It does not ask again.
    assert "Thai" in share.text() and "pnpm" not in share.text()
    home.sync()
    work.sync()
    arrived = {memory.title: (memory.scope, memory.pinned, memory.author) for memory in work.all()}
    assert arrived == {"Answer in Thai": ("global", True, None), "Use pnpm": ("project", False, None)}


def test_the_two_kinds_work_side_by_side(new_home, git_share, postgres_share):
    laptop, desktop = (new_home("alice").join(git_share, personal=True) for _ in range(2))
    bob = new_home("bob").join(postgres_share)
    laptop.join(postgres_share)
    desktop.remember("From the desktop")
    desktop.remember("Answer in Thai", everywhere=True)
    bob.remember("From Bob")
    for home in (desktop, laptop, bob, laptop):
        home.sync()
    assert bob.titles() == ["From Bob", "From the desktop"]
    assert laptop.titles() == ["Answer in Thai", *bob.titles()]
    assert "Bob" not in git_share.text() and "Thai" not in postgres_share.text()


def test_a_projects_git_remote_cannot_be_the_personal_one_too(new_home, git_share):
    home = new_home("alice").join(git_share).set("sync.remote", git_share.path.as_uri(), everywhere=True)
    home.remember("Answer in Thai", everywhere=True)
    home.remember("Use pnpm")
    with pytest.raises(SomtumError, match="must not get global"):
        home.sync()
    assert "pnpm" in git_share.text() and "Thai" not in git_share.text()
    assert_found_and_fixed(home.machine, "sync", "fault", "must not get global")


def test_forks_and_clones_with_no_remote_meet_and_unrelated_projects_do_not(new_home, share):
    alice = new_home("alice").join(share)
    alice.remember("About the API")
    alice.sync()
    unrelated = other_project(alice, alice.machine.repository("other/api")).join(share)
    unrelated.remember("About something else")
    unrelated.sync()
    assert unrelated.titles() == ["About something else"]
    for origin in ("https://example.invalid/bob/renamed", None):
        bob = new_home("bob", origin=origin).join(share)
        bob.machine.git("checkout", "-q", "--orphan", "pages")
        bob.machine.commit({"index.html": ""})
        bob.sync()
        assert bob.titles() == ["About the API"]


def test_a_shallow_clone_goes_by_its_address(machine, new_home, git_share):
    machine.commit({"second": ""})
    fork = "https://example.invalid/fork/api"
    shallow, full, forked = new_home("alice", "--depth=1"), new_home("bob"), new_home("carol", origin=fork)
    for home in (shallow, full, forked):
        home.join(git_share).remember(f"From {home.user}")
    for home in (shallow, full, forked, shallow, full, forked):
        home.sync()
    assert shallow.titles() == full.titles() == forked.titles() == ["From alice", "From bob", "From carol"]

    lost = new_home("dave", "--depth=1", origin="https://example.invalid/dave/api").join(git_share)
    with pytest.raises(SomtumError, match="git fetch --unshallow"):
        lost.sync()
    lost.machine.git("fetch", "-q", "--unshallow", machine.project.as_uri())
    lost.sync()
    assert lost.titles() == full.titles()


def test_my_projects_from_one_template_stay_apart(new_home, git_share):
    first, second = (new_home("alice", origin=f"https://example.invalid/me/{name}") for name in ("shop", "blog"))
    first.join(git_share, personal=True).remember("About the shop")
    first.sync()
    second.join(git_share, personal=True).sync()
    assert second.titles() == []


def test_a_folder_outside_git_needs_a_name_on_a_personal_remote(new_home, git_share):
    homes = [new_home("alice").join(git_share, personal=True) for _ in range(2)]
    first, second = (other_project(home, home.machine.bin) for home in homes)
    first.remember("A loose note")
    assert "config set sync.name" in first.cli("sync", "-y")
    assert git_share.text() == ""
    for folder in (first, second):
        folder.set("sync.name", "notes").sync()
    assert second.titles() == ["A loose note"]


def test_the_author_is_gits_user_at_the_first_sync_unless_it_is_set(new_home, git_share):
    home, bob = (new_home(user).join(git_share) for user in ("alice", "bob"))
    id = home.remember("Use pnpm")
    home.sync()
    home.machine.git("config", "user.email", "new@example.invalid")
    home.edit(id, title="Use bun")
    home.sync()
    bob.sync()
    assert bob.titles() == ["Use bun"]

    (bob.machine.home / ".gitconfig").unlink()
    bob.join(empty := GitShare(bob.machine)).remember("From nobody")
    with pytest.raises(SomtumError, match=r"sync\.author"):
        bob.sync()
    bob.set("sync.author", "สมชาย/..").sync()
    home.join(empty).sync()
    assert {memory.author for memory in home.all()} == {None, "สมชาย/.."}
