"""Remotes that were emptied, or that use another hash."""

from unittest import mock

import pytest

from rig.homes import GitShare


def test_an_emptied_table_is_filled_again_by_everyone(new_home, postgres_share):
    homes = [new_home(user).join(postgres_share) for user in ("alice", "bob", "carol")]
    for home in homes * 2:
        home.remember(f"From {home.user}")
        home.sync()
    postgres_share.sql("TRUNCATE somtum.memory")
    assert [home.sync()["state"] for home in homes] == ["synced"] * 3
    (late := new_home("dave").join(postgres_share)).sync()
    assert late.titles() == ["From alice", "From bob", "From carol"]


def test_an_unforeseen_failure_shows_in_the_status(new_home, git_share):
    home = new_home("alice").join(git_share)
    home.sync()
    with mock.patch("somtum.features.sync.git.GitRemote.spaces", side_effect=KeyError), pytest.raises(KeyError):
        home.sync()
    assert "The last try failed: Unexpected KeyError" in home.cli("sync", "status")


@pytest.mark.parametrize("default", ["sha1", "sha256"])
@pytest.mark.parametrize("theirs", ["sha1", "sha256"])
def test_git_syncs_whatever_the_hashes(machine, new_home, default, theirs):
    share = GitShare(machine)
    machine.git("init", "-q", "--bare", f"--object-format={theirs}", path := machine.folder / "hashed.git")
    share.path = path
    alice, bob = (new_home(user).join(share) for user in ("alice", "bob"))
    for home in (alice, bob, alice):
        home.machine.environ["GIT_DEFAULT_HASH"] = default
        home.remember(f"From {home.user}")
        home.sync()
    assert alice.titles() == bob.titles() == ["From alice", "From bob"]
    share.assert_sound()
