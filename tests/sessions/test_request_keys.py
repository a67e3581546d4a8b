"""Each request is counted once: with an advisor, behind a gateway, in a dearer tier, and after an upgrade."""

import sqlite3
from contextlib import closing

import pytest

from rig.logs import NOON, SONNET, ClaudeLog, counts
from somtum.features.usage import sessions, summary
from somtum.sessions import counting
from somtum.store import database

CALL = [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}]
RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "a"}]}


def totals():
    counting.scan()
    return summary.report("day").totals


def answer(log, model, **usage):
    message = {"id": f"m{log.at}", "role": "assistant", "model": model, "usage": usage, "content": []}
    return log.line("assistant", message=message)


def iteration(type, input, output, **more):
    return {"type": type, "input_tokens": input, "output_tokens": output, **more}


def test_an_advisors_tokens_are_counted_at_its_own_price_and_are_no_step_of_the_context(machine):
    advice = iteration("advisor_message", 100_000, 4000, model="claude-opus-4-7")
    passes = [iteration("message", 900, 100), advice, iteration("message", 1100, 100)]
    log = answer(ClaudeLog(machine), "claude-sonnet-4-6", input_tokens=2000, output_tokens=200, iterations=passes)
    for found in (totals(), sessions.of_path(log.path).totals):
        assert (found.input, found.output, found.cost_usd) == (102_000, 4200, pytest.approx(0.609))


def test_a_compaction_on_the_server_is_counted(machine):
    passes = [iteration("compaction", 180_000, 3500), iteration("message", 23_000, 1000)]
    log = ClaudeLog(machine).answer(0, 0, 0, 170_000)
    answer(log, SONNET, input_tokens=23_000, output_tokens=1000, iterations=passes)
    assert (totals().input, totals().output) == (203_000, 4500)
    report = sessions.of_path(log.path)
    assert (report.compactions, report.cache_breaks) == ([3], [])


@pytest.mark.parametrize("id", ["chatcmpl", "msg_01AlwaysTheSameFromHere000"])
@pytest.mark.parametrize(
    "sizes", [[(1000, 0), (2000, 0), (3000, 0)], [(0, 1000), (0, 2000), (0, 3000)], [(2000, 0)] * 3]
)
def test_a_gateway_that_repeats_one_id_loses_no_answer(machine, id, sizes):
    for name in ("s1", "s2"):
        log = ClaudeLog(machine, name)
        for size in sizes:
            log.user("Go on").answer(*size, id=id)
            counting.scan()
    log.fork()
    assert (totals().requests, totals().total) == (6, 12_000)
    assert sessions.of_path(log.path).totals.requests == 3


def test_request_ids_tell_apart_answers_with_one_message_id(machine):
    for name in ("s1", "s2"):
        ClaudeLog(machine, name).answer(5, id="m", requestId=f"{name}a").answer(5, id="m", requestId=f"{name}b")
    assert totals().requests == 4


def test_the_blocks_of_an_answer_with_no_request_id_stay_one_request(machine):
    log = ClaudeLog(machine).user("Go").answer(0, 0, id="m").answer(50, 1, id="m", content=CALL)
    counting.scan()
    log.line("user", message=RESULT).answer(50, 9, id="m", content=CALL)
    assert (totals().requests, totals().total) == (1, 59)


def as_released(machine, rows):
    """Make the store that release 0.1 left: requests under their message ids."""
    machine.somtum_home.mkdir()
    with closing(sqlite3.connect(machine.somtum_home / "somtum.db")) as db, db:
        db.execute("CREATE TABLE migration (name TEXT PRIMARY KEY)")
        for migration in database.MIGRATIONS[:6]:
            db.executescript(migration.read_text(encoding="utf-8"))
            db.execute("INSERT INTO migration VALUES (?)", (migration.stem,))
        for session, key, at, input in rows:
            db.execute("INSERT OR IGNORE INTO usage_session (agent, id) VALUES ('claude-code', ?)", (session,))
            db.execute(
                """INSERT INTO usage_request SELECT NULL, agent, ?, number, 0, ?, ?, ?, 0, 0, 0, 0, 0, '2026-06-10'
                FROM usage_session WHERE id = ?""",
                (key, at, SONNET, input, session),
            )


def test_an_upgrade_counts_nothing_twice_and_keeps_what_has_no_transcript(machine):
    ClaudeLog(machine, "kept").answer(1, id="a").answer(20, id="b", requestId="r")
    ClaudeLog(machine, "fork-of-gone").answer(300, id="c")
    ClaudeLog(machine, "gateway", at=NOON + 50).answer(4000, id="d").answer(50_000, id="d")
    stored = [("kept", "a", NOON + 1, 1), ("kept", "b", NOON + 2, 20), ("gone", "c", NOON + 1, 300)]
    as_released(machine, [*stored, ("gone", "d", NOON + 2, 600_000)])
    report = machine.json("usage", "--by", "session")
    assert {row["key"]: row["input"] for row in report["rows"]} == {"kept": 21, "gone": 600_300, "gateway": 54_000}
    assert counts(report["totals"])[0] == 6


def test_fast_mode_is_priced_where_its_price_is_known(machine):
    answer(ClaudeLog(machine), "claude-opus-4-8", input_tokens=100_000, output_tokens=10_000, speed="fast")
    assert totals().cost_usd == pytest.approx(1.5)


def test_a_tier_with_no_known_price_marks_the_total_until_one_is_set(machine):
    log = answer(ClaudeLog(machine), "claude-sonnet-4-6", input_tokens=100_000, service_tier="priority")
    for found in (totals(), sessions.of_path(log.path).totals):
        assert (found.cost_usd, found.priced_cost_usd) == (None, 0.3)
        assert found.unpriced_models == ["claude-sonnet-4-6:priority"]
    assert "$0.30+" in machine.somtum("usage").stdout
    machine.somtum("config", "set", "prices.claude-sonnet-4-6:priority", "{input: 5, output: 25}")
    assert totals().cost_usd == 0.5


@pytest.mark.parametrize(("written", "inputs"), [(30, {"claude-fable-5": 50_000}), (0, {})])
def test_an_attempt_that_was_refused_partway_is_paid_for_beside_its_fallback(machine, written, inputs):
    served = {"input_tokens": 2000, "output_tokens": 200}
    refused = {"type": "message", "model": "claude-fable-5", "input_tokens": 50_000, "output_tokens": written}
    iterations = [refused, {"type": "fallback_message", "model": "claude-opus-4-8", **served}]
    answer(ClaudeLog(machine), "claude-opus-4-8", iterations=iterations, **served)
    rows = machine.json("usage", "--by", "model")["rows"]
    assert {row["key"]: row["input"] for row in rows} == {"claude-opus-4-8": 2000} | inputs
