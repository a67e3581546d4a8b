import json
import os
import sys
import time

import pytest

from rig.logs import ClaudeLog, CodexLog
from somtum.features.usage import statusline
from somtum.llm import limits
from somtum.sessions import counting


def payload(log, **more):
    return {"session_id": log.id, "transcript_path": str(log.path), **more}


def five_hours(percent):
    return {"rate_limits": {"five_hour": {"used_percentage": percent, "resets_at": int(time.time()) + 3600}}}


def test_it_adds_what_the_transcripts_gained_to_what_the_store_has(machine):
    log = ClaudeLog(machine).answer(100_000)
    log.at = None
    log.answer(100_000, 1, id="partial")
    CodexLog(machine, at=time.time() - 20).turn(200_000)
    assert statusline.line(payload(log)) == "100K context · $0.60 session · $0.80 today"
    log.answer(100_000, 10_000, id="partial").user("Go on").answer(50_000, model="claude-haiku-4-5")
    ClaudeLog(machine, subagent="a1", at=None).answer(100_000)
    grown = "50K context · $1.10 session · $1.30 today"
    assert statusline.line(payload(log)) == grown
    counting.scan()
    assert statusline.line(payload(log)) == grown


def test_it_imports_nothing_slow_and_scans_in_the_background_when_due(machine):
    log = ClaudeLog(machine, at=None).answer(10)
    command = (sys.executable, "-X", "importtime", "-m", "somtum", "statusline")
    machine.run(*command, stdin=json.dumps(payload(log)))
    done = machine.run(*command, stdin=json.dumps(payload(log.answer(100_000))))
    assert "$0.30 today" in done.stdout
    assert not any(f" {name}\n" in done.stderr for name in ("peewee", "click", "yaml", "importlib.metadata"))
    os.utime(machine.somtum_home / "statusline.agent", (0, 0))
    ClaudeLog(machine, "other", at=None).answer(100_000)
    machine.somtum("statusline", stdin=json.dumps(payload(log)))
    machine.wait_until_idle()
    assert "$0.60 today" in statusline.line(payload(log))


@pytest.mark.parametrize(
    ("size", "idle", "warning"),
    [
        (100_000, 30, "today"),
        (100_000, 200, "cache expires in 1m, then next prompt costs ~$0.38"),
        (100_000, 400, "cache expired: next prompt costs ~$0.38"),
        (10_000, 400, "today"),
    ],
)
def test_it_says_what_a_large_context_costs_once_its_cache_expires(machine, size, idle, warning):
    log = ClaudeLog(machine, at=time.time() - idle).answer(0, 0, 0, size)
    assert statusline.line(payload(log)).endswith(warning)
    assert "cache" not in statusline.line(payload(log, context_window={"current_usage": None}))


def test_an_hours_cache_lasts_longer_and_costs_more(machine):
    usage = {"cache_creation_input_tokens": 100_000, "cache_creation": {"ephemeral_1h_input_tokens": 100_000}}
    for idle, ending in ((1000, "today"), (4000, "~$0.60")):
        log = ClaudeLog(machine, f"s{idle}", at=time.time() - idle)
        log.line("assistant", message={"id": f"m{idle}", "model": log.model, "usage": usage})
        assert statusline.line(payload(log.user("More").answer(0, 0, 100_000))).endswith(ending)


def test_an_idle_session_does_not_put_back_an_old_reading(machine):
    idle, busy = (ClaudeLog(machine, f"s{age}", at=time.time() - age).answer(1) for age in (900, 5))
    for log, percent in ((idle, 10), (busy, 40), (idle, 10)):
        shown = statusline.line(payload(log, **five_hours(percent)))
    assert shown.endswith("5h 40%")
    assert limits.windows()[0].as_of == pytest.approx(busy.at, abs=0.01)


def test_an_unknown_price_is_not_zero(machine):
    log = ClaudeLog(machine, at=None).answer(10, model="mystery")
    assert statusline.line(payload(log)) == "10 context · unpriced session · unpriced today"
    assert "$2.00 session" in statusline.line(payload(log, cost={"total_cost_usd": 2}))


def test_bad_input_or_a_damaged_store_never_fails(machine):
    assert "status JSON" in machine.somtum("statusline", stdin="[oops").stderr
    odd = {"session_id": 5, "transcript_path": [], "rate_limits": {"five_hour": {"used_percentage": -4}}, "cost": "x"}
    assert statusline.line(odd) == "$0.00 session · $0.00 today"
    home = machine.folder / "damaged"
    home.mkdir()
    (home / "somtum.db").write_bytes(b"x" * 5000)
    given = json.dumps({"session_id": "s", "cost": {"total_cost_usd": 1}} | five_hours(7))
    assert machine.somtum("statusline", stdin=given, env={"SOMTUM_HOME": str(home)}).stdout == "$1.00 session · 5h 7%\n"


@pytest.mark.parametrize("path", [None, "", "/", "a\0b", "/no/such/file.jsonl"])
def test_without_a_transcript_it_shows_the_agents_own_cost(machine, path):
    given = {"cost": {"total_cost_usd": 1.5}} | ({} if path is None else {"transcript_path": path})
    assert statusline.line(given) == "$1.50 session · $1.50 today"
