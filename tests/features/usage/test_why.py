import math
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.logs import NOON, ClaudeLog, CodexLog
from somtum import Event, Request, Settings
from somtum.features.usage import breakdown, sessions, why
from somtum.features.usage.outlines import Outline
from somtum.kit import fence
from somtum.llm import prices
from somtum.reports import stats
from somtum.sessions import counting
from somtum.store import ledger
from somtum.store import usage as stored

READ, WRITE, OUTPUT = 0.3e-6, 3.75e-6, 15e-6


def report(*period):
    counting.scan()
    sessions.keep_outlines(stored.outdated())
    found = why.report(*period)
    assert sum(each.cost_usd for each in found.causes) == pytest.approx(found.totals.priced_cost_usd, abs=1e-9)
    return found


def causes(*period):
    return {each.cause: each.cost_usd for each in report(*period).causes if each.cost_usd > 0.0005}


def near(costs):
    return pytest.approx(costs, abs=0.0005)


def growing(log, sizes, cached=0):
    for size in sizes:
        log.answer(0, 0, cached, size - cached)
        cached = size
    return log


def test_each_text_pays_for_its_writing_and_for_every_request_that_carries_it(machine):
    log = ClaudeLog(machine).added(fence.wrap("memories", "", "m" * 3962))
    log.tool("Read", {"file_path": "a.py"}, "x" * 40_000, 0, 0, 0, 21_000)
    log.tool("Bash", {"command": "make"}, "y" * 20_000, 0, 0, 21_000, 10_000)
    log.answer(0, 0, 31_000, 5000).user("z" * 8000).answer(0, 1000, 36_000, 2000)
    ClaudeLog(machine, subagent="a1").answer(10_000, 100)
    assert causes() == near(
        {
            "starting_context": 20_000 * (WRITE + 3 * READ),
            "somtum": 1000 * (WRITE + 3 * READ),
            "files_read": 10_000 * (WRITE + 2 * READ),
            "command_output": 5000 * (WRITE + READ),
            "conversation": 2000 * WRITE,
            "model_output": 1000 * OUTPUT,
            "subagents": 0.0315,
        }
    )


def test_a_cache_break_costs_only_what_it_added_and_a_pause_is_told_apart(machine):
    log = ClaudeLog(machine).answer(0, 0, 0, 50_000).answer(0, 0, 40_000, 10_000)
    log.at += 1200
    log.answer(0, 0, 0, 50_000)
    assert causes() == near(
        {
            "starting_context": 50_000 * (WRITE + 2 * READ),
            "other_cache_breaks": 10_000 * (WRITE - READ),
            "cache_after_pause": 50_000 * (WRITE - READ),
        }
    )


def test_a_period_or_a_project_takes_only_its_requests(machine, project):
    growing(ClaudeLog(machine), [50_000] * 4)
    ClaudeLog(machine, "elsewhere", cwd=machine.repository("other")).answer(100_000)
    assert causes(project.id, NOON + 2, NOON + 4) == near({"starting_context": 2 * 50_000 * READ})
    assert causes(project.id) == near({"starting_context": 50_000 * (WRITE + 3 * READ)})


def test_the_causes_follow_growth_new_prices_forks_and_deletion(machine):
    log = ClaudeLog(machine).answer(100_000).answer(10, model="mystery")
    assert causes() == {"starting_context": 0.3}
    log.fork().answer(0, 10_000)
    machine.configure("prices:\n  claude-sonnet-4-5: {input: 1, output: 1}\n")
    assert causes() == {"starting_context": 0.1, "model_output": 0.01}
    log.answer(150_000)
    counting.scan()
    log.path.unlink()
    assert causes()["unknown"] == pytest.approx(0.15, abs=0.001)


tokens = st.integers(0, 250_000) | st.just(0)
mixes = st.dictionaries(st.sampled_from(["start", "files", "commands", "somtum"]), tokens)


@settings(max_examples=150)
@given(st.lists(st.tuples(tokens, tokens, tokens, tokens, st.none() | mixes, st.integers(0, 7)), max_size=6))
def test_whatever_the_counts_the_causes_add_up_and_none_is_negative(rows):
    steps = [
        Request(
            **dict(zip(("input", "output", "cache_read", "cache_write"), row, strict=False)),
            key="",
            at=NOON + n * row[5] * 100,
            model="claude-sonnet-4-5",
            aside=row[5] == 1,
            subagent="a" * (row[5] == 2),
            context_size=row[0] * (row[5] == 3),
        )
        for n, row in enumerate(rows)
    ]
    added = {n: row[4] for n, row in enumerate(rows, 1) if row[4] is not None}
    outline = Outline(steps=steps, added=added, compactions=[n for n, row in enumerate(rows, 1) if row[5] == 4])
    found = breakdown.of(outline, set(range(9)), [], [breakdown.Added(NOON, "", 500)], Settings()).causes
    assert math.fsum(found.values()) == pytest.approx(sum(prices.cost(s.model, s, s.at, Settings()) for s in steps))
    assert min(found.values(), default=0) > -1e-9


def advice():
    return {each.kind: each for each in report().advice}


def test_short_sessions_get_no_advice(machine):
    growing(ClaudeLog(machine), range(20_000, 90_000, 2000))
    CodexLog(machine).turn(500)
    assert machine.json("usage", "--why")["advice"] == []
    assert "no change that is worth making" in machine.somtum("usage", "--why").stdout


def test_compacting_is_advised_only_where_it_earns_its_cost(machine):
    growing(ClaudeLog(machine), [20_000, *[120_000] * 6])
    assert advice() == {}
    growing(ClaudeLog(machine, "long"), [20_000, *[120_000] * 101])
    found, each_time = advice()["compact"], 120_000 * READ + 5000 * OUTPUT + 30_000 * WRITE
    assert (found.subject, found.times, found.cost_usd) == ("100000", 2, near(2 * each_time))
    assert found.saving_usd == near(105 * 70_000 * READ - 2 * each_time)
    assert "When a session reaches 100K, run /compact" in machine.somtum("usage", "--why").stdout


def test_starting_fresh_is_advised_after_pauses_with_a_large_context(machine):
    log = growing(ClaudeLog(machine), [20_000, 150_000])
    log.at += 4000
    log.answer(0, 0, 0, 150_000)
    assert "pause" not in advice(), "no prompt came, so a tool took that long"
    log.at += 4000
    log.user("Go on").answer(0, 0, 0, 150_000)
    assert advice()["pause"].saving_usd == near((150_000 - 50_000) * WRITE)


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [("Read", {"file_path": "big.py"}, "files"), ("Bash", {"command": "make big.py"}, "commands")],
)
def test_a_large_output_that_keeps_coming_back_is_named(machine, tool, arguments, kind):
    for number in range(3):
        assert advice() == {}
        log = ClaudeLog(machine, f"s{number}").tool(tool, arguments, "x" * 88_000, 0, 0, 0, 10_000)
        growing(log, [32_000] * 11, 10_000)
    found = advice()[kind]
    assert (found.times, found.sessions) == (3, 3) and "big.py" in found.text
    assert found.saving_usd == near(3 * (20_000 * (WRITE + 10 * READ) - 32_000 * READ) / 2)


def test_a_server_is_called_unused_only_if_no_session_or_subagent_called_it(machine):
    listed = {"type": "mcp_instructions_delta", "addedNames": ["my.crm", "somtum"], "addedBlocks": ["x" * 20_000] * 2}
    for number in range(3):
        growing(ClaudeLog(machine, f"s{number}").line("attachment", attachment=listed), [20_000] * 30)
    assert [(each.kind, each.subject) for each in report().advice] == [("server", "my_crm")]
    ClaudeLog(machine, "s0", subagent="a1").tool("mcp__my_crm__find", {})
    assert advice() == {}


def test_a_long_instructions_file_is_named_until_a_reset(machine):
    files = {"type": "instructions", "files": [{"path": "/repo/NOTES.md", "content": "x" * 48_000}]}
    growing(ClaudeLog(machine).line("attachment", attachment=files), [30_000] * 51)
    found = advice()["instructions"]
    assert found.text.startswith("/repo/NOTES.md added about 12K tokens")
    assert found.saving_usd == near(10_000 * (WRITE + 50 * READ) / 2)
    machine.somtum("reset", "-y")
    growing(ClaudeLog(machine), [30_000], 30_000)
    assert advice() == {} and b"NOTES.md" not in machine.stored_bytes()


def test_an_instructions_file_costs_only_from_when_it_was_loaded_and_is_one_file_in_all_work_trees(machine):
    machine.git("worktree", "add", "-q", machine.folder / "second")
    for number, root in enumerate((machine.project, machine.folder / "second")):
        nested = {"type": "nested_memory", "content": {"path": f"{root}/web/CLAUDE.md", "content": "x" * 48_000}}
        log = growing(ClaudeLog(machine, f"s{number}", cwd=root), [20_000] * 30)
        growing(log.line("attachment", attachment=nested).user("Go on"), [32_000] * 40, 20_000)
    found = advice()["instructions"]
    assert (found.subject, found.sessions) == ("web/CLAUDE.md", 2)
    assert found.saving_usd == near(2 * 10_000 * 40 * READ / 2)


def test_requests_with_no_price_get_no_causes_of_zero_and_a_command_that_prices_them(machine):
    ClaudeLog(machine).answer(1_000_000, model="my model")
    said = machine.somtum("usage", "--why").stdout
    assert "$0.00" not in said and "worth making" not in said
    machine.run("sh", "-c", said.partition("million tokens: ")[2].splitlines()[0])
    assert report().totals.cost_usd == 3


def test_somtums_share_includes_carrying_its_text_until_a_compaction_and_in_subagents(machine, project):
    for subagent in ("", "a1"):
        event = Event(agent="claude-code", session="s1", directory=str(machine.project), subagent=subagent)
        ledger.note(event, project.id, "memories", "added", 1000)
    growing(growing(ClaudeLog(machine, at=time.time()), [20_000] * 4).compact(), [10_000] * 2)
    growing(ClaudeLog(machine, at=time.time(), subagent="a1"), [10_000] * 3)
    growing(ClaudeLog(machine, at=time.time(), subagent="a2"), [10_000] * 7)
    whole, cost = report().totals, 1000 * (2 * WRITE + 5 * READ)
    found = stats.report(project.id, 0)
    assert (found.carried.tokens, found.carried.cost_usd) == (5000, pytest.approx(cost))
    assert (found.share, found.cost_share) == (7000 / 200_000, pytest.approx(cost / whole.cost_usd))
    assert causes()["somtum"] == pytest.approx(cost)


def test_options_that_mean_nothing_with_why_are_refused(machine):
    assert "neither --by nor --csv" in machine.refused("usage", "--why", "--by", "model")
