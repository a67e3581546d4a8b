import re
import time

import pytest

from rig.logs import CodexLog
from somtum.llm import limits
from somtum.sessions import counting


def report(log, percent, *, left=9000, minutes=300, **more):
    window = {"used_percent": percent, "window_minutes": minutes, "resets_at": int(log.at) + 1 + left}
    reported = {"limit_id": "codex", "primary": window, "secondary": None} | more
    return log.write({"type": "event_msg", "payload": {"type": "token_count", "info": None, "rate_limits": reported}})


def ago(machine, seconds, **options):
    return CodexLog(machine, at=int(time.time()) - seconds, **options)


def test_the_newest_reading_is_shown_with_its_pace_and_outlives_its_rollout(machine):
    log = report(report(ago(machine, 600), 50), 80)
    report(ago(machine, 3000), 5)
    [window] = machine.json("limits")
    assert (window["agent"], window["window_minutes"], window["used_percent"]) == ("codex", 300, 80)
    assert (window["as_of"], window["resets_at"]) == (log.at, log.at + 9000)
    assert (window["pace"], window["full_at"]) == (1.6, log.at + 2250)
    log.path.unlink()
    before, shown, after = time.time(), machine.somtum("limits").stdout, time.time()
    assert all(words in shown for words in ("5h", "80%", "m ago", "full at"))
    minutes_left = 120 + int(re.search(r"in 2h (\d+)m", shown)[1])
    assert (window["resets_at"] - after) / 60 - 1 < minutes_left < (window["resets_at"] - before) / 60 + 1


def test_a_forks_copy_and_an_empty_report_are_no_new_reading(machine):
    parent = report(ago(machine, 600).turn(5), 30)
    report(ago(machine, 60, parent=parent).turn(5), 0, primary=None)
    counting.scan()
    assert [(each.used_percent, each.as_of) for each in limits.windows()] == [(30, parent.at)]


def test_a_window_that_has_reset_is_unknown_and_not_full(machine):
    report(ago(machine, 600), 99, left=60)
    assert "unknown" in machine.somtum("limits").stdout
    assert limits.windows()[0].expired and not limits.nearly_full("codex")


@pytest.mark.parametrize(("percent", "pool", "full"), [(90, "codex", False), (91, "codex", True), (91, "spark", False)])
def test_a_window_is_nearly_full_over_ninety_percent(machine, percent, pool, full):
    report(ago(machine, 60), percent, limit_id=pool)
    counting.scan()
    assert bool(limits.nearly_full("codex")) == full


def test_an_older_rollout_gives_the_reset_as_seconds_from_then(machine):
    log = report(ago(machine, 60), 0, primary={"used_percent": 4, "window_minutes": 299, "resets_in_seconds": 500})
    counting.scan()
    assert [(each.window_minutes, each.resets_at) for each in limits.windows()] == [(300, log.at + 500)]


def test_with_no_reading_nothing_is_guessed(machine):
    CodexLog(machine).turn(5000)
    assert machine.json("limits") == []
    assert "init --statusline" in machine.somtum("limits").stdout


@pytest.mark.parametrize("odd", [{"percent": True}, {"percent": 95, "left": 300 * 86_400}])
def test_an_impossible_reading_does_not_replace_a_good_one(machine, odd):
    log = report(ago(machine, 600), 30)
    counting.scan()
    report(log, **odd)
    counting.scan()
    assert [each.used_percent for each in limits.windows()] == [30]


def test_a_window_is_not_called_full_early_nor_said_to_fill_in_the_past(machine):
    report(ago(machine, 600), 99.6)
    row = machine.somtum("limits").stdout.splitlines()[1]
    assert " 99% " in row and row.endswith("may be full by now")
