import json

import pytest

from rig.logs import ClaudeLog, GptmeLog, counts
from somtum import Event, SessionEnd, config, registry
from somtum.features.usage import sessions
from somtum.kit import fence
from somtum.runtime import worker
from somtum.sessions import counting, queue
from somtum.store import ledger

SECRET = "ghp_" + "a1B2" * 9


def spiking(machine, session="s1", command="cat build.log"):
    """The second tool's result adds 8,000 tokens, which two later requests read again."""
    log = ClaudeLog(machine, session).user("Why does the build fail?")
    log.tool("Bash", {"command": "ls"}, "a b", 0, 10, 0, 1000)
    log.tool("Bash", {"command": command}, "x" * 32_000, 0, 10, 1000, 20)
    log.tool("Read", {"file_path": f"{machine.project}/src/a.py"}, "y" * 400, 0, 10, 1020, 8010)
    return log.answer(0, 10, 9030, 110).user("Thanks").answer(0, 10, 9140, 20)


def carried(report):
    return {item.label: (item.tokens, item.carried_tokens) for item in report.carrying_cost}


def test_the_biggest_turn_names_the_jump_that_led_to_it(machine):
    turn = sessions.of_path(spiking(machine).path).biggest_turn
    assert (turn.step, turn.input, turn.ratio) == (5, 9160, pytest.approx(9160 / 5870))
    assert (turn.cause, turn.cause_step, turn.cause_tokens) == ("Bash: cat build.log", 3, 8010)


@pytest.mark.parametrize(
    ("sizes", "step"), [([100], None), ([100, 299], None), ([100, 300], 2), ([10, 500, 10, 500], 2), ([0, 0], None)]
)
def test_the_biggest_turn_follows_gptmes_rule(machine, sizes, step):
    log = ClaudeLog(machine)
    for size in sizes:
        log.user("Go on").answer(size, 1)
    turn = sessions.of_path(log.path).biggest_turn
    assert (turn and turn.step) == step


def test_a_pasted_prompt_can_be_the_cause(machine):
    log = ClaudeLog(machine).user("Hi").answer(100).user("Look at this trace " + "z " * 9000).answer(5000)
    assert sessions.of_path(log.path).biggest_turn.cause.startswith("Prompt 2: Look at this trace")


def test_a_jump_that_the_text_cannot_explain_is_blamed_with_a_doubt(machine):
    log = ClaudeLog(machine).tool("Read", {"file_path": "shot.png"}, "", 100).answer(5000)
    turn = sessions.of_path(log.path).biggest_turn
    assert turn.cause == "Read: shot.png" and "explains little" in turn.cause_doubt
    assert sessions.of_path(spiking(machine, "s2").path).biggest_turn.cause_doubt is None


def test_carrying_cost_is_size_times_later_requests_until_a_compaction(machine):
    log = spiking(machine).compact().answer(0, 10, 0, 1500).answer(0, 10, 1500, 10)
    report = sessions.of_path(log.path)
    assert report.compactions == [6]
    assert report.carrying_cost[0].label == "Bash: cat build.log"
    assert report.carrying_cost[0].cost_usd == pytest.approx(16_000 * 0.3 / 1e6)
    assert carried(report)["Bash: cat build.log"] == (8000, 16_000)
    size, read_again = carried(report)["Read: src/a.py"]
    assert read_again == size == pytest.approx(100, rel=0.2)
    assert report.cache_breaks == []


def test_what_a_compaction_keeps_is_not_blamed_on_the_system_prompt(machine):
    log = ClaudeLog(machine).answer(1000).answer(1000).compact().answer(5000).answer(5000)
    found = carried(sessions.of_path(log.path))
    assert found["System prompt and tools"][1] == pytest.approx(2000, abs=5)
    assert found["Kept through a compaction"][1] == pytest.approx(4000, abs=5)


def test_a_long_path_keeps_its_file_name(machine):
    log = ClaudeLog(machine).tool("Read", {"file_path": "deep/" * 30 + "culprit.py"}, "x" * 32_000, 100)
    printed = machine.somtum("tokens", log.answer(8100).answer(8100).answer(10).path).stdout
    assert [line.endswith("/culprit.py") for line in printed.splitlines() if "Read: …" in line] == [True, True]


def test_somtums_own_text_is_ranked_with_the_rest_however_low(machine):
    log = ClaudeLog(machine).user("Hi").added(fence.wrap("memories", "", "m" * 362))
    for number in range(12):
        log.tool("Bash", {"command": f"job {number}"}, "x" * 8000, 1000 + number * 2000)
    own = sessions.of_path(log.answer(25_000).path).carrying_cost[-1]
    assert (own.label, own.kind, own.tokens, own.carried_tokens) == ("Somtum's memories", "somtum", 100, 1200)
    assert own.rank > 10


def test_a_cache_break_shows_what_was_written_again_and_the_extra_cost(machine):
    log = ClaudeLog(machine).answer(0, 1, 0, 50_000).answer(0, 1, 50_000, 100)
    log.at += 1200
    [broken] = sessions.of_path(log.answer(0, 1, 10_100, 40_500).path).cache_breaks
    assert (broken.step, broken.tokens, broken.reason) == (3, 40_000, "after 20 minutes idle")
    assert broken.cost_usd == pytest.approx(40_000 * (3.75 - 0.3) / 1e6)


def test_a_subagent_inside_the_file_has_a_context_of_its_own(machine):
    log = ClaudeLog(machine).answer(0, 0, 0, 9000).answer(0, 0, 0, 2000, isSidechain=True).answer(0, 0, 9000, 0)
    report = sessions.of_path(log.path)
    assert (report.totals.requests, report.subagent_share, report.cache_breaks) == (3, 0.1, [])


def test_requests_that_only_the_running_total_shows_are_reported(machine):
    log = ClaudeLog(machine).answer(10, 5)
    ClaudeLog(machine, subagent="a1").answer(20, 5)
    log.line("cost-state", modelUsage={"a": {"inputTokens": 30, "outputTokens": 10}})
    assert sessions.of_path(log.path).unlogged is None
    log.line("cost-state", modelUsage={"a": {"inputTokens": 130, "outputTokens": 17}})
    assert "shows 107 more tokens" in machine.somtum("tokens", log.path).stdout


def test_savings_join_the_agents_own_with_somtums_net(machine, project):
    log = GptmeLog(machine).say("user", "Count").answer(10, 1)
    row = {"source": "shell", "original_tokens": 900, "kept_tokens": 100, "saved_tokens": 800}
    (log.path.parent / "context-savings.jsonl").write_text(json.dumps(row) + "\n")
    event = Event(agent="gptme", session="chat", directory=str(machine.project))
    for kind, size in (("withheld", 5000), ("added", 300), ("reread", 1000)):
        ledger.note(event, project.id, "large_outputs", kind, size)
    ledger.note(event, project.id, "gating", "withheld", 77)
    assert machine.json("tokens", log.path.parent)["context_savings"] == {"count": 1, "tokens": 800}
    assert machine.json("tokens", "chat")["context_savings"] == {"count": 2, "tokens": 4500}


def test_a_path_is_read_and_nothing_is_stored(machine):
    log = spiking(machine)
    ClaudeLog(machine, subagent="a1").answer(5, 6)
    report = machine.json("tokens", log.path)
    assert (counts(report["totals"]), counts(report["subagents"])) == ([5, 0, 50, 20_190, 9160], [1, 5, 6, 0, 0])
    assert not machine.somtum_home.exists()
    assert machine.json("tokens") == report


def test_a_long_session_is_folded_and_fits_80_columns(machine):
    log = spiking(machine, command="cat " + "long/" * 40)
    for number in range(60):
        log.answer(0, 10, 1000, 100 + number)
    folded, whole = (machine.somtum("tokens", "s1", *flag).stdout for flag in ([], ["--all"]))
    assert "Biggest Turn: request #5 — 9,160 in (6.1x avg)" in folded
    assert (folded.count("claude-sonnet-4-5"), whole.count("claude-sonnet-4-5")) == (10, 65)
    # Prose is wrapped only on a terminal, and a directory never.
    unwrapped = ("Largest jump", str(machine.project))
    assert max(len(line) for line in whole.splitlines() if not any(text in line for text in unwrapped)) <= 80


def test_the_default_is_the_latest_session_here_and_an_id_may_be_shortened(machine):
    assert "No agent has worked in this project" in machine.refused("tokens")
    for place, name in enumerate(["abc-new", "abd-old"]):
        ClaudeLog(machine, name, at=1_700_000_000 - place).answer(1)
    ClaudeLog(machine, "elsewhere", cwd=machine.repository("other")).answer(1)
    assert machine.json("tokens")["session"]["id"] == "abc-new"
    (machine.project / "abd").mkdir()
    assert machine.json("tokens", "abd")["session"]["id"] == "abd-old"
    assert "Several sessions" in machine.refused("tokens", "ab")
    assert "No transcript or session" in machine.refused("tokens", "zz")
    assert "not a transcript" in machine.refused("tokens", "README.md")


def test_the_worker_keeps_a_redacted_report_that_outlives_the_transcript(machine):
    log = spiking(machine, command=f"fetch {'-' * 60} {SECRET}")
    live = machine.json("tokens", log.path)
    machine.somtum("worker")
    log.path.unlink()
    kept = machine.json("tokens", "s1")
    for part in ("totals", "steps", "biggest_turn"):
        assert kept[part] == live[part]
    assert kept["biggest_turn"]["cause"].endswith("[redacted]")
    assert kept["session"]["path"] is None
    assert not any(text in machine.stored_bytes() for text in (b"ghp_", b"build fail", b"xxxxxxxx"))


def test_the_steps_outlive_a_transcript_that_only_a_scan_saw(machine, project):
    log = spiking(machine)
    worker.run(wait=True)
    log.answer(7)
    counting.scan()
    log.path.unlink()
    worker.run(wait=True)
    assert [step.context for step in sessions.of_session(sessions.find("s1")).steps][-2:] == [9160, 7]
    assert not registry.call("somtum_work_due")


@pytest.mark.parametrize("how", ["disabled session", "disabled project", "reset"])
def test_a_private_session_keeps_numbers_and_no_labels(machine, project, how):
    log = spiking(machine)
    if how == "disabled session":
        queue.mark_disabled(SessionEnd(agent="claude-code", session="s1", directory=str(machine.project)))
    elif how == "disabled project":
        with config.editing(project.id) as settings:
            settings["enabled"] = False
    worker.run(wait=True)
    if how == "reset":
        machine.somtum("reset", "-y")
        worker.run(wait=True)
    assert b"build.log" not in machine.stored_bytes()
    log.path.unlink()
    largest = sessions.of_session(sessions.find("s1")).carrying_cost[0]
    assert (largest.label, largest.tokens) == ("Bash", 8000)


def test_a_flat_session_still_names_its_largest_jump_and_costliest_step(machine):
    log = ClaudeLog(machine).tool("Bash", {"command": "cat log"}, "x" * 8000, 0, 10, 50_000)
    log.answer(0, 9000, 50_000, 2000).answer(0, 10, 52_000, 100)
    report = machine.json("tokens", log.path)
    assert report["biggest_turn"] is None
    assert report["largest_jump"] == {"step": 2, "tokens": 2000, "cause": "Bash: cat log", "doubt": None}
    assert report["costliest_step"] == {"step": 2, "cost_usd": 0.1575, "reason": "9,000 tokens of output"}
    assert all(words in machine.somtum("tokens", log.path).stdout for words in ("Largest jump", "Costliest step"))


def test_a_model_with_no_price_still_has_a_costliest_step(machine):
    log = ClaudeLog(machine).answer(0, 10, 90_000, model="mystery").answer(0, 9000, 50_000, model="mystery")
    found = machine.json("tokens", log.path)["costliest_step"]
    assert found == {"step": 2, "cost_usd": None, "reason": "9,000 tokens of output"}


def test_a_jump_from_parallel_reads_is_not_blamed_on_one_file(machine):
    log = ClaudeLog(machine)
    calls = [{"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"file_path": f"{n}.py"}} for n in range(8)]
    results = [{"type": "tool_result", "tool_use_id": f"t{n}", "content": "x" * (4000 + n * 9)} for n in range(8)]
    log.answer(1000, content=calls).line("user", message={"role": "user", "content": results}).answer(9200)
    report = sessions.of_path(log.path)
    assert report.largest_jump.cause == report.biggest_turn.cause == "8 Read results: the largest is 7.py"


@pytest.mark.parametrize(("size", "cut"), [(286_513, False), (60_000, True)])
def test_a_transcript_that_starts_midway_does_not_blame_the_system_prompt(machine, size, cut):
    log = ClaudeLog(machine).user("An earlier prompt").user("Go on").answer(0, 1, size).answer(0, 1, size, 10)
    log.path.write_bytes(b"".join(log.path.read_bytes().splitlines(keepends=True)[cut:]))
    found = carried(sessions.of_path(log.path))
    assert "System prompt and tools" not in found
    assert found["From before this transcript starts"][0] == pytest.approx(size, abs=10)


@pytest.mark.parametrize("command", ["usage", "stats", "tokens"])
def test_a_report_outlives_its_transcript_with_no_worker(machine, command):
    log = spiking(machine).compact().answer(0, 10, 0, 8000).answer(0, 10, 8000, 10)
    live = machine.json("tokens", log.path)
    machine.somtum(command)
    log.path.unlink()
    kept = machine.json("tokens", "s1")
    for part in ("compactions", "cache_breaks", "biggest_turn", "largest_jump"):
        assert kept[part] == live[part]
    assert kept["carrying_cost"][0] == live["carrying_cost"][0]


def test_a_compaction_that_only_a_scan_saw_is_no_cache_break(machine, project):
    log = spiking(machine)
    worker.run(wait=True)
    log.compact().answer(0, 10, 0, 3000)
    counting.scan()
    log.path.unlink()
    report = sessions.of_session(sessions.find("s1"))
    assert (report.compactions, report.cache_breaks, report.largest_jump.cause) == ([6], [], "Bash: cat build.log")


@pytest.mark.parametrize("own_file", [True, False])
def test_a_sessions_overall_cost_is_the_one_that_lists_show(machine, own_file):
    log = ClaudeLog(machine).answer(100_000)
    ClaudeLog(machine, subagent="a1").answer(200_000)
    if not own_file:
        log.path.unlink()
    report, [row] = machine.json("tokens", "s1"), machine.json("usage", "--by", "session")["rows"]
    assert report["overall"]["cost_usd"] == row["cost_usd"] == (0.9 if own_file else 0.6)
    assert [step["subagent"] for step in report["steps"]] == [not own_file]
