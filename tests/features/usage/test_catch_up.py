"""Without a worker, commands see to it that reports outlive their transcripts."""

import pytest
from filelock import FileLock

from rig.logs import ClaudeLog
from rig.machine import SOMTUM
from rig.terminal import Terminal
from somtum.features.usage import catch_up, sessions
from somtum.sessions import counting
from somtum.store import usage as stored


def reading(machine, id="s1", size=8000):
    return ClaudeLog(machine, id).ran("cat build.log", "x" * size, input=1000).answer(3000).answer(3000)


@pytest.mark.parametrize(("count", "size"), [(catch_up.FEW + 1, 8000), (1, catch_up.FEW_BYTES)])
def test_usage_does_not_wait_for_a_long_history_and_loses_none_of_it(machine, project, count, size):
    logs = [reading(machine, f"s{number}", size) for number in range(count)]
    with FileLock(machine.somtum_home / "usage.lock"):
        assert machine.json("usage")["totals"]["requests"] == 3 * count
        assert len(stored.outdated()) == count
    machine.wait_until_idle()
    for log in logs:
        log.path.unlink()
    causes = {each["cause"]: each["cost_usd"] for each in machine.json("usage", "--why")["causes"]}
    assert causes["files_read"] > 0 and "unknown" not in causes


def test_a_first_why_shows_progress_and_needs_no_background_process(machine, project):
    count = catch_up.FEW + 1
    for number in range(count):
        reading(machine, f"s{number}")
    with FileLock(machine.somtum_home / "usage.lock"):
        first, second = (machine.somtum("usage", "--why") for _ in range(2))
    assert f"{count} of {count}" in first.stderr and not second.stderr
    assert first.stdout == second.stdout and "Unknown" not in first.stdout


def test_a_terminal_shows_a_bar_while_a_long_history_is_counted(machine):
    for number in range(201):
        ClaudeLog(machine, f"s{number}").answer(1)
    with Terminal(machine, SOMTUM, "usage") as terminal:
        terminal.wait_for("(?s)Countingrequests.*Total")


def test_a_reset_keeps_the_causes_of_a_session_that_was_not_read_yet(machine, project):
    reading(machine)
    counting.scan()
    machine.somtum("reset", "-y")
    assert "Unknown" not in machine.somtum("usage", "--why").stdout
    assert b"build.log" not in machine.stored_bytes()


def test_labels_that_were_erased_while_a_transcript_was_read_are_not_saved(machine, project, monkeypatch):
    reading(machine)
    counting.scan()
    read = sessions._to_keep

    def read_then_reset(session):
        outline = read(session)
        monkeypatch.setattr(sessions, "_to_keep", read)
        machine.somtum("reset", "-y")
        return outline

    monkeypatch.setattr(sessions, "_to_keep", read_then_reset)
    sessions.keep_outlines(stored.outdated())
    assert not stored.outdated() and b"build.log" not in machine.stored_bytes()
