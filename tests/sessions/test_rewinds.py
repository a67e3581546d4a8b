"""What the user took back is not learned from, and still counts as usage."""

import json
from pathlib import Path
from unittest import mock

import pytest

from rig.logs import CodexLog
from rig.programs import REPOSITORY
from rig.sessions import Session, use_server
from rig.statements import current
from somtum import Request, Turn, registry
from somtum.memory import editing
from somtum.sessions import reader
from somtum.sessions.reader import Reading
from somtum.store import memories

RULE = "Never run the migrations locally"


def texts(reading):
    return [each.text for each in reading if isinstance(each, Turn)]


def read(session, bookmark=None):
    return Reading("claude-code", session.path, bookmark)


def three(machine):
    return Session(machine).user("one").agent("1").user("two").agent("2").user("three").agent("3")


@pytest.mark.parametrize(("count", "kept"), [(1, ["one", "1", "two", "2"]), (2, ["one", "1"]), (3, [])])
@pytest.mark.parametrize("held", [10**6, 0], ids=["small", "too large to hold"])
def test_a_prompt_that_branches_off_earlier_takes_back_what_lies_between(machine, count, kept, held):
    session = three(machine).rewind(count).added("a hook's text").user("four")
    with mock.patch.object(reader, "_MAX_CACHED_CHARS", held):
        assert [text for text in texts(read(session)) if "hook" not in text] == [*kept, "four"]
        assert sum(isinstance(each, Request) for each in read(session)) == 3


def test_a_rewound_rule_is_not_stored(machine, project):
    Session(machine).user("Always use pnpm").agent("OK.").user(RULE).agent("OK.").rewind().user("Go on").end()
    assert [memory.title for memory in memories.listed(project.id)] == ["Always use pnpm"]


def test_parallel_results_and_compactions_take_nothing_back(machine):
    session = Session(machine).user("one").agent("1")
    earlier = session._last
    session.user("two").line("user", parentUuid=earlier, message={"content": [{"type": "tool_result"}]})
    session.user("three").line("system", subtype="compact_boundary", parentUuid=None).user("four")
    assert texts(read(session)) == ["one", "1", "two", "", "three", "four"]


def test_real_sessions_lose_no_turn():
    paths = [*(REPOSITORY / "core/somtum/demo/examples/claude").rglob("*.jsonl")]
    paths += (REPOSITORY.parent / "shared/sessions/claude_code").rglob("*.jsonl")
    for path in paths:
        whole = [each.key for each in registry.harness("claude-code").read(path) if isinstance(each, Turn)]
        assert [each.key for each in Reading("claude-code", path) if isinstance(each, Turn)] == whole


def test_a_waiting_turn_is_dropped_when_a_later_reading_finds_it_rewound(machine, project, server):
    use_server(machine, server, more="budget: {daily_tokens: 1}")
    session = Session(machine).user("Always use pnpm").pad().user(RULE).agent("OK.").end()
    assert RULE.encode() in machine.stored_bytes()
    use_server(machine, server)
    session.rewind().user("Always use ruff").agent("OK.").end()
    [request] = server.requests
    assert "pnpm" in request.text and "ruff" in request.text and RULE not in request.text


def test_a_waiting_turn_is_not_sent_if_its_open_session_has_rewound_it(machine, project, server):
    use_server(machine, server, more="budget: {daily_tokens: 1}")
    session = Session(machine).user("Always use pnpm").pad().user(RULE).agent("OK.").end(compacting=True)
    session.rewind().user("Go on")
    use_server(machine, server)
    Session(machine).end()
    [request] = server.requests
    assert "pnpm" in request.text and RULE not in request.text


def test_a_cached_answer_goes_with_its_rewound_question(machine, project):
    session = Session(machine).user("What does README.md say about this project?").read("README.md", "# project")
    session.agent("It has only the name of the project.").end()
    assert machine.json("cache", "list")
    session.rewind().user("Go on").agent("OK.").end()
    assert machine.json("cache", "list") == []


def event(log, type, **fields):
    return log.write({"type": "event_msg", "payload": {"type": type, **fields}})


def exchange(log, prompt):
    event(log, "task_started", turn_id=log.new_id(log.at))
    event(event(log, "user_message", message=prompt), "agent_message", message=prompt.upper())
    return event(log, "task_complete")


def test_codex_takes_back_as_many_messages_as_it_rolls_back(machine):
    log = exchange(exchange(exchange(CodexLog(machine), "a"), "b"), "c")
    exchange(event(log, "thread_rolled_back", num_turns=1), "d")
    assert texts(Reading("codex", log.path)) == ["a", "A", "b", "B", "d", "D"]
    event(log, "thread_rolled_back", num_turns=2)
    assert texts(Reading("codex", log.path)) == ["a", "A"]


def test_a_rollback_before_the_bookmark_names_the_turns_to_drop(machine):
    log = exchange(exchange(CodexLog(machine), "a"), "b")
    list(first := Reading("codex", log.path))
    assert texts(Reading("codex", exchange(log, "c").path, first.bookmark)) == ["c", "C"]
    second = Reading("codex", event(log, "thread_rolled_back", num_turns=2).path, first.bookmark)
    assert texts(second) == ["a", "A"] and len(second.dropped) == 4


def test_a_rollback_in_a_recorded_rollout_keeps_its_requests(machine):
    lines = (REPOSITORY / "tests/plugins/codex/rollouts/interactive.jsonl").read_text(encoding="utf-8")
    (path := Path(machine.folder / "rollout.jsonl")).write_text(lines, encoding="utf-8")
    before = list(Reading("codex", path))
    rollback = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    path.write_text(f"{lines}{json.dumps(rollback)}\n", encoding="utf-8")
    after = list(Reading("codex", path))
    gone = [each for each in before if each not in after]
    assert [each.kind for each in gone if each.kind in ("prompt", "prose")] == ["prompt", "prose"]


def test_a_memory_goes_with_its_rewound_turn_and_may_be_learned_again(machine, project):
    session = Session(machine).user("Always use pnpm").agent("OK.").user(RULE).agent("OK.").end()
    assert current(project) == {"Always use pnpm", RULE}
    session.rewind().user("Go on").agent("OK.").end()
    assert current(project) == {"Always use pnpm"}
    session.user(RULE).agent("OK.").end()
    assert current(project) == {"Always use pnpm", RULE}


def test_a_rule_that_was_taken_from_a_waiting_session_goes_when_that_rewinds_it(machine, project, server):
    use_server(machine, server, more="budget: {daily_tokens: 1}")
    session = Session(machine).user("Go").pad().user(RULE).agent("OK.").end(compacting=True)
    assert current(project) == {RULE}
    session.rewind().user("Go on")
    use_server(machine, server)
    Session(machine).end()
    assert current(project) == set()


@pytest.mark.parametrize("how", ["retyped", "said elsewhere", "pinned", "restored"])
def test_a_rewound_memory_stays_if_something_else_speaks_for_it(machine, project, how):
    session = Session(machine).user("Go").agent("OK.").user(RULE).agent("OK.").end()
    [memory] = memories.listed(project.id)
    if how == "said elsewhere":
        Session(machine).user(RULE).end()
    if how == "pinned":
        editing.edit(project, memory.id, pinned=True)
    session.rewind().user(f"{RULE}. Go on." if how == "retyped" else "Go on").end()
    if how == "restored":
        editing.restore(project, memory.id)
        session.rewind().user("Go further").end()
    assert [each.id for each in memories.listed(project.id)] == [memory.id]
