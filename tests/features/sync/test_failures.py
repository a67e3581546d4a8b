"""Kills, remotes that go away, and the worker."""

import signal
import sys
from pathlib import Path
from unittest import mock

import pytest

from rig.doctor import assert_found_and_fixed
from rig.homes import GitShare
from somtum import registry
from somtum.features.sync import links, merging, plugin
from somtum.model import SomtumError
from somtum.runtime import worker
from somtum.store import database

KILLER = Path(__file__).with_name("killer.py")


def killed_after(home, function, call=1):
    assert home.machine.run(sys.executable, KILLER, function, call, check=False).returncode == -signal.SIGKILL


def test_a_kill_at_any_stage_leaves_both_sides_sound(laptop, desktop, share):
    transport = (
        "somtum.features.sync.git:GitRemote" if isinstance(share, GitShare) else "somtum.store.postgres:PostgresRemote"
    )
    stages = ["somtum.store.memories.save", "somtum.features.sync.merging:Merging.run", f"{transport}.write"]
    for number, stage in enumerate(stages):
        desktop.remember(f"Desktop fact {number}")
        desktop.sync()
        laptop.remember(f"Laptop fact {number}")
        killed_after(laptop, stage)
        share.assert_sound()
    for home in (laptop, desktop):
        home.sync()
        assert database.damage() == []
    assert len(laptop.titles()) == 6 and laptop.titles() == desktop.titles()


@pytest.mark.parametrize("share", ["git_share"], indirect=True)
def test_a_forget_that_was_pushed_just_before_a_kill_can_be_undone_and_its_clone_does_not_outlive_a_purge(laptop):
    kept, purged = laptop.remember("Kept"), laptop.remember("Purged")
    laptop.sync()
    laptop.forget(kept)
    killed_after(laptop, "somtum.features.sync.git:GitRemote.write")
    assert list(laptop.machine.somtum_home.glob("sync/*"))
    laptop.purge(purged)
    assert not list(laptop.machine.somtum_home.glob("sync/*"))
    laptop.restore(kept)
    laptop.sync()
    assert laptop.titles() == ["Kept"]


def test_a_remote_that_goes_away_in_mid_sync_is_reported_and_the_work_waits(laptop, desktop, share):
    laptop.sync()
    laptop.remember("Said while it was going")
    run = merging.Merging.run
    with mock.patch.object(merging.Merging, "run", lambda *given: (run(*given), share.go_away())):
        assert laptop.project and worker.run(wait=True) == {}
    try:
        [status] = laptop.cli("sync", "status", "--json")
        assert (status["state"], status["waiting"]) == ("failed", 1)
        assert not plugin.somtum_work_due()
        with mock.patch.object(links, "RETRY_SECONDS", 0):
            assert plugin.somtum_work_due()
        error = laptop.machine.refused("sync")
    finally:
        share.come_back()
    assert "pa55" not in error + laptop.machine.log() + laptop.cli("sync", "status")
    assert_found_and_fixed(laptop.machine, "sync", "fault", "Waiting to be sent: 1")
    share.assert_sound()
    desktop.sync()
    assert desktop.titles() == ["Said while it was going"]


@pytest.mark.parametrize("share", ["git_share"], indirect=True)
class TestWorker:
    def test_it_sends_nothing_until_the_first_push_is_agreed(self, laptop, share):
        laptop.remember("First")
        laptop.cli("sync", "pull")
        assert not plugin.somtum_work_due() and worker.run(wait=True) == {}
        assert share.text() == ""
        assert_found_and_fixed(laptop.machine, "sync", "advice", "until you agree", agree=True)
        assert not plugin.somtum_work_due()
        laptop.remember("Second")
        assert plugin.somtum_work_due() and worker.run(wait=True) == {}
        assert "Second" in share.text() and not plugin.somtum_work_due()

    def test_it_leaves_alone_a_project_that_is_switched_off(self, laptop, share):
        laptop.sync()
        laptop.remember("Unsent")
        with (laptop.machine.somtum_home / "config.yaml").open("a") as settings:
            settings.write("enabled: false\n")
        assert worker.run(wait=True) == {} and share.text() == ""

    def test_it_pulls_in_time_and_tells_the_other_plugins(self, laptop, bob):
        bob.sync()
        laptop.remember("News")
        laptop.sync()
        project = bob.project
        with mock.patch.object(links, "PULL_SECONDS", 0), mock.patch.object(registry, "call") as call:
            plugin.somtum_work()
        assert bob.titles() == ["News"]
        call.assert_called_once_with("somtum_memories_stored", project=project)

    def test_a_reset_stays_here_and_is_not_pulled_back_unasked(self, laptop, share):
        laptop.remember("Still on the remote")
        laptop.sync()
        laptop.cli("reset", "-y")
        with mock.patch.object(links, "PULL_SECONDS", 0):
            assert worker.run(wait=True) == {}
        assert laptop.titles() == []
        with pytest.raises(SomtumError, match="add -y"):
            laptop.cli("sync")
        laptop.sync()
        assert laptop.titles() == ["Still on the remote"]
