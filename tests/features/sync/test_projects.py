"""Sync after clones have parted or joined."""

import pytest

from rig.homes import Home
from somtum.features.sync import links
from somtum.runtime import worker
from somtum.store import sync as stored


@pytest.fixture
def pair(new_home):
    """Two clones of one remote, on one machine."""
    first = new_home("alice")
    first.machine.git("clone", "-q", first.root, root := first.machine.home / "second")
    second = Home(first.machine, "alice", root)
    return first, point(second, "acme/api")


def point(home, name):
    home.machine.git("remote", "set-url", "origin", f"https://example.invalid/{name}", cwd=home.root)
    assert home.project
    return home


def agreed(home):
    return [link.state.agreed for link in links.of(home.project) if link.project]


@pytest.mark.parametrize("order", [1, -1])
def test_a_teams_remote_goes_with_the_clone_that_agreed_to_it(pair, new_home, git_share, order):
    a, b = pair
    (bob := new_home("bob").join(git_share)).remember("From Bob")
    bob.sync()
    a.remember("Early in A")
    b.join(git_share).sync()
    for home, name in ((a, "first/shop"), (b, "second/shop"))[::order]:
        point(home, name)
    a.remember("Later in A")
    b.remember("Later in B")
    assert (agreed(a), agreed(b)) == ([], [True])
    assert worker.run(wait=True) == {}
    assert "Later in B" in git_share.text() and "Later in A" not in git_share.text()
    stored.erase(b.project.id)  # So that it reads the whole remote again.
    b.sync()
    assert (a.titles(), b.titles()) == (["Early in A", "Later in A"], ["From Bob", "Later in B"])


def test_after_a_split_both_ask_again_if_it_is_not_known_who_agreed(pair, git_share):
    a, b = pair
    b.join(git_share)
    links.of(b.project)[-1].note(agreed=True)
    a.cli("project", "split", "-y")
    assert agreed(a) == agreed(b) == [False]


@pytest.mark.parametrize("personal", [True, False])
def test_sync_does_not_join_what_was_split(pair, git_share, personal):
    a, b = pair
    a.remember("Early in A")
    b.join(git_share, personal=personal).sync()
    a.cli("project", "split", "-y")
    a.join(git_share, personal=personal).remember("Later in A")
    b.remember("Later in B")
    for home in (a, b, a, b):
        home.sync()
    assert (a.titles(), b.titles()) == (["Early in A", "Later in A"], ["Later in B"])


@pytest.mark.parametrize("both", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_a_join_keeps_only_the_agreements_that_both_had(pair, git_share, both, order):
    a, b = pair
    point(a, "first/shop").join(git_share).sync()
    if both:
        b.join(git_share).sync()
    b.remember("From B")
    joining, into = pair[::order]
    joining.cli("project", "join", str(into.root), "-y")
    assert worker.run(wait=True) == {}
    assert agreed(a) == [both] and ("From B" in git_share.text()) == both


def test_a_renamed_remote_goes_on_syncing_with_my_other_machines(new_home, git_share):
    laptop, desktop = (new_home("alice").join(git_share, personal=True) for _ in range(2))
    laptop.remember("Before")
    laptop.sync()
    point(laptop, "acme/renamed").remember("After")
    fresh = new_home("alice", origin="https://example.invalid/acme/renamed").join(git_share, personal=True)
    for home in (laptop, desktop, fresh):
        home.sync()
    assert desktop.titles() == fresh.titles() == ["After", "Before"]


def test_a_linked_projects_memories_are_not_synced(pair, git_share):
    a, b = pair
    point(a, "first/shop").remember("From A")
    b.cli("project", "link", str(a.root))
    b.remember("From B")
    b.join(git_share).sync()
    assert "From B" in git_share.text() and "From A" not in git_share.text()
