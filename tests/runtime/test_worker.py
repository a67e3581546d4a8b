import sqlite3

import pytest

from rig.sessions import Session
from somtum.features.capture import runner
from somtum.runtime import worker
from somtum.sessions import queue


def fail_ten_times(monkeypatch, error):
    def session_ended(event, project):
        raise error

    with monkeypatch.context() as broken:
        broken.setattr(runner, "session_ended", session_ended)
        return [bool(worker.run(wait=True)) for _ in range(10)]


@pytest.fixture
def queued(machine, project):
    Session(machine).user("Always use pnpm, never npm.").enqueue()


def test_a_session_outlasts_a_full_disk(machine, queued, monkeypatch):
    assert all(fail_ten_times(monkeypatch, sqlite3.OperationalError("database or disk is full")))
    assert worker.run(wait=True) == {}
    assert [memory["title"] for memory in machine.json("list")] == ["Always use pnpm, never npm"]


def test_a_session_that_a_plugin_always_fails_on_is_left_to_backfill(machine, queued, monkeypatch):
    assert fail_ten_times(monkeypatch, ValueError()) == [True] * 6 + [False] * 4
    assert queue.queued() == []
    assert [session["state"] for session in machine.json("sessions")] == ["not_backfilled"]
