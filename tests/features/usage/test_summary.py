import csv
import io

import pytest

from rig.logs import NOON, SONNET, ClaudeLog, CodexLog, GptmeLog
from somtum.features.usage import summary
from somtum.sessions import counting

HOUR = 3600


def inputs(report):
    return {row["key"]: row["input"] for row in report["rows"]}


def test_every_grouping_holds_all_agents_and_their_subagents(machine, project):
    ClaudeLog(machine).answer(1)
    ClaudeLog(machine, subagent="a1").answer(20)
    codex = CodexLog(machine, at=NOON + 4 * 24 * HOUR).turn(300)
    GptmeLog(machine, at=NOON + 21 * 24 * HOUR).answer(4000, 0)
    counting.scan()
    assert {
        by: {row.key: row.input for row in summary.report(by).rows}
        for by in ("day", "week", "month", "session", "project", "agent")
    } == {
        "day": {"2026-06-10": 21, "2026-06-14": 300, "2026-07-01": 4000},
        "week": {"2026-06-08": 321, "2026-06-29": 4000},
        "month": {"2026-06": 321, "2026-07": 4000},
        "session": {"s1": 21, codex.id: 300, "chat": 4000},
        "project": {"project": 4321},
        "agent": {"claude-code": 21, "codex": 300, "gptme": 4000},
    }
    assert [row.key for row in summary.report("model").rows][1:] == ["gpt-5.4", SONNET]


def test_days_are_local_and_until_includes_its_day(machine):
    ClaudeLog(machine, "before", at=NOON + 6.25 * HOUR - 2).answer(1)
    ClaudeLog(machine, "after", at=NOON + 6.25 * HOUR - 1).answer(20)
    nepal = {"TZ": "NPT-5:45"}
    assert inputs(machine.json("usage")) == {"2026-06-10": 21}
    assert inputs(machine.json("usage", env=nepal)) == {"2026-06-10": 1, "2026-06-11": 20}
    assert inputs(machine.json("usage", "--until", "2026-06-10", env=nepal)) == {"2026-06-10": 1}
    assert inputs(machine.json("usage", "--since", "2026-06-11", env=nepal)) == {"2026-06-11": 20}


def test_a_session_across_midnight_is_split_anew_in_another_time_zone(machine):
    log = ClaudeLog(machine, at=NOON + 6.25 * HOUR - 2).answer(1).answer(20)
    nepal = {"TZ": "NPT-5:45"}
    assert inputs(machine.json("usage")) == {"2026-06-10": 21}
    log.answer(300)
    assert inputs(machine.json("usage", env=nepal)) == {"2026-06-10": 1, "2026-06-11": 320}
    assert inputs(machine.json("usage")) == {"2026-06-10": 321}


def test_a_period_is_exact_to_the_second(machine, project):
    offsets = [0, 5, 899, 900, 901, 1800, 2000, 5000]
    for place, offset in enumerate(offsets):
        ClaudeLog(machine, f"s{place % 3}", at=NOON + offset - 1).answer(2**place)
    counting.scan()
    for since in [-1, *offsets]:
        for until in [*offsets, 5001]:
            wanted = sum(2**place for place, offset in enumerate(offsets) if since <= offset < until)
            assert summary.report("day", None, NOON + since, NOON + until).totals.input == wanted


def test_a_total_with_an_unpriced_model_says_so_until_a_price_is_set(machine):
    ClaudeLog(machine).answer(100_000).answer(1_000_000, model="mystery-1.5")
    report = machine.json("usage", "--by", "model")
    assert [row["cost_usd"] for row in report["rows"]] == [0.3, None]
    assert (report["totals"]["cost_usd"], report["totals"]["priced_cost_usd"]) == (None, 0.3)
    table = machine.somtum("usage", "--by", "model").stdout
    assert all(words in table for words in ("unpriced", "$0.30+", "known for mystery-1.5", "subscription"))
    machine.configure("prices:\n  mystery-1.5: {input: 2, output: 8}\n")
    assert machine.json("usage")["totals"]["cost_usd"] == pytest.approx(2.3)
    machine.configure("")
    assert machine.json("usage", "--by", "model") == report


def test_csv_cells_stay_text(machine):
    names = ["=SUM(A1)", "+1", "-2", "@x", 'a,"b"']
    for name in names:
        ClaudeLog(machine).answer(1, model=name)
    rows = list(csv.DictReader(io.StringIO(machine.somtum("usage", "--by", "model", "--csv").stdout)))
    assert {row["key"] for row in rows} == {"'=SUM(A1)", "'+1", "'-2", "'@x", 'a,"b"'}
    assert {(row["input"], row["cost_usd"]) for row in rows} == {("1", "")}


def test_two_projects_with_one_name_are_told_apart(machine):
    for place in ("a/api", "b/api"):
        ClaudeLog(machine, place[0], cwd=machine.repository(place)).answer(1)
    assert set(inputs(machine.json("usage", "--by", "project"))) == {f"{machine.folder}/{p}/api" for p in "ab"}
    assert inputs(machine.json("usage", "--by", "session", "--here", cwd=machine.folder / "b/api")) == {"b": 1}


def test_stats_sets_somtums_tokens_against_the_agents(machine):
    ClaudeLog(machine).answer(1, 2, 30, 400)
    assert machine.json("stats")["agent_tokens"] == 433


def test_an_empty_history_and_a_backward_period_are_explained(machine):
    assert "No agent's transcripts were found" in machine.somtum("usage").stdout
    assert "before --until" in machine.refused("usage", "--since", "1d", "--until", "2d")


def test_agents_have_totals_and_sessions_sort_by_cost_or_time(machine, project):
    ClaudeLog(machine, "dear").answer(9000)
    ClaudeLog(machine, "late", at=NOON + HOUR).answer(1)
    CodexLog(machine).turn(300)
    counting.scan()
    assert [(row.key, row.input) for row in summary.timeline(None, 0).by_agent] == [
        ("claude-code", 9001),
        ("codex", 300),
    ]
    assert [summary.sessions(order=order)[0].key for order in ("cost", "time")] == ["dear", "late"]
