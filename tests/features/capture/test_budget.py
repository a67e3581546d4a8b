"""The budget holds, the payer never changes, and a failure loses nothing."""

import os
import time
from unittest import mock

import pytest

from rig.model_server import Say
from rig.sessions import KEY, Session, answer, fact, use_server
from somtum import registry
from somtum.features.capture import receipts, runner
from somtum.runtime import worker
from somtum.store import calls, database, memories, notices, stored_sessions
from somtum.text import tokens

REDIS = answer(fact("Redis was chosen", "We chose Redis"))


def states(project):
    return [each.state for each in receipts.sessions(project)]


def titles(project):
    """What `local` took while a session waited is replaced by the model's wording."""
    return [memory.title for memory in memories.listed(project.id) if not memory.superseded_by]


def next_day():
    database.execute("UPDATE model_call SET at = at - 86400")


def work_is_due():
    return bool(registry.call("somtum_work_due"))


def test_two_hundred_sessions_at_once_stay_under_the_budget_and_are_done_on_later_days(machine, project, server):
    use_server(machine, server, more="budget:\n  daily_tokens: 50000")
    for number in range(200):
        Session(machine).user(f"topic {number}").pad().enqueue()
    worker.run(wait=True)

    assert 40_000 < calls.spent_today() == sum(request.answer.total for request in server.requests) <= 50_000
    waiting = [each for each in receipts.sessions(project) if each.state == "waiting"]
    assert len(waiting) == 200 - len(server.requests) and all("budget" in each.reason for each in waiting)
    assert not work_is_due() and len(notices.take_new()) == 1
    for _ in range(8):
        next_day()
        assert work_is_due() == ("waiting" in states(project))
        worker.run(wait=True)
        assert calls.spent_today() <= 50_000
    assert states(project) == ["captured"] * 200 and len(server.requests) == 200


@pytest.mark.parametrize("budget", [4000, 20_000])
def test_a_session_larger_than_a_days_budget_is_split_and_its_beginning_is_kept(machine, project, server, budget):
    use_server(machine, server, more=f"budget:\n  daily_tokens: {budget}")
    words = [f"word{number}x" for number in range(budget // 6)]
    Session(machine).user(" ".join(words)).pad(budget // 2).end()
    for _ in range(12):
        assert calls.spent_today() <= budget
        next_day()
        worker.run(wait=True)

    assert states(project) == ["captured"]
    assert [word for request in server.requests for word in request.text.split() if word in set(words)] == words


def test_no_request_passes_its_limit_and_the_memories_are_shared_out(machine, paid, server):
    session = Session(machine)
    for number in range(40):
        session.user(f"Subject number{number} matters.").pad(2000)
    server.script = lambda seen: answer(
        *(fact(f"number{n} matters", f"number{n} matters") for n in range(40) if f"number{n} matters." in seen.text)
    )
    session.end()

    assert len(server.requests) == 2
    assert all(tokens.count(request.text) <= 60_000 for request in server.requests)
    numbers = sorted(int(memory.title.split()[0][6:]) for memory in memories.listed(paid.id))
    assert len(numbers) == 10 and numbers[0] == 0 and numbers[-1] > 25


def test_a_live_session_goes_before_backfill(machine, project, server, cli):
    use_server(machine, server, more="budget:\n  daily_tokens: 0")
    Session(machine, at=time.time() - 9000).user("the old one").pad()
    cli("backfill", "-y")
    Session(machine).user("the live one").pad().end()
    use_server(machine, server)

    worker.run(wait=True)
    assert ["the live one" in request.text for request in server.requests] == [True, False]


def test_a_missing_key_means_waiting_and_no_other_payer(machine, project, server, cli):
    use_server(machine, server, "anthropic")
    os.environ |= {"OPENAI_API_KEY": "another-made-up-key", "OPENAI_BASE_URL": server.url}
    Session(machine).user("We chose Redis").pad().end()
    for _ in range(runner.MAX_FAILURES):
        cli("capture")
    [session] = receipts.sessions(project)
    assert (server.requests, session.state) == ([], "waiting") and "ANTHROPIC_API_KEY is not set" in session.reason

    os.environ |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": f"{server.url}/another-projects-gateway"}
    worker.run(wait=True)
    [request] = server.requests
    assert (request.path, states(project)) == ("/v1/messages", ["captured"]) and KEY in str(request.headers)

    os.environ["ANTHROPIC_API_KEY"] = "another-projects-made-up-key"
    Session(machine).user("We chose Kafka").pad().end()
    assert len(server.requests) == 1 and sorted(states(project)) == ["captured", "waiting"]


def test_the_transcript_of_our_own_call_is_never_captured_or_backfilled(machine, paid, server, cli):
    Session(machine).user("Always use pnpm").pad().end()
    child = Session(machine).user(server.requests[0].body["messages"][1]["content"], headless=True).pad().end()
    cli("backfill", child.path, "--again", "-y")
    assert len(server.requests) == 1 and memories.listed(paid.id) == []


NOTICE = "Your session has expired. Please sign in."


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([Say("try later", status=500)], "HTTP 500: try later"),
        ([NOTICE, NOTICE], NOTICE),
        ([NOTICE, answer()], NOTICE),
        ([""], "not the JSON"),
        (['{"error": "log in first"}', answer()], "not the JSON"),
        ([Say(answer(), stop="length")], "cut off"),
    ],
)
def test_a_notice_is_not_taken_for_no_memories(machine, paid, server, script, reason):
    server.queue += script
    Session(machine).user("We chose Redis").pad().end()
    worker.run(wait=True)

    [session] = receipts.sessions(paid)
    assert session.state == "waiting" and reason in session.reason
    assert len(server.requests) == len(script) == len(calls.listed()) and not work_is_due()
    assert machine.log().count("error extracting") == 1 and NOTICE not in machine.log()

    server.queue.append(REDIS)
    with mock.patch("time.time", return_value=time.time() + 400):
        worker.run(wait=True)
    assert titles(paid) == ["Redis was chosen"] and notices.take_new() == []


def test_failures_back_off_are_told_once_and_stop(machine, paid, server, cli):
    server.script = lambda seen: Say("log in", status=401)
    Session(machine).user("We chose Redis").pad().end()
    assert "log in" in Session(machine).hook("UserPromptSubmit", prompt="hello")["systemMessage"]
    pauses = []
    for _ in range(runner.MAX_FAILURES - 1):
        assert notices.take_new() == []
        pauses.append(stored_sessions.unfinished()[0].retry_at - time.time())
        cli("capture")
    assert pauses == sorted(pauses) and pauses[0] > 60

    assert "1 session failed" in cli("capture") and len(server.requests) == runner.MAX_FAILURES
    assert "given up" in notices.take_new()[0]
    server.queue.append(REDIS)
    assert cli("capture", "--retry", "--json")["memories"] == 1


def test_an_outage_is_not_paid_for_by_every_waiting_session(machine, paid, server, cli):
    server.script = lambda seen: Say("gateway timeout", status=504)
    for number in range(10):
        Session(machine).user(f"topic {number}").pad().enqueue()
    worker.run(wait=True)
    assert len(server.requests) == 2 and not work_is_due()

    server.script = lambda seen: answer()
    cli("capture")
    assert states(paid) == ["captured"] * 10


def test_one_session_that_always_fails_holds_up_no_other(machine, paid, server):
    server.script = lambda seen: Say("no", status=400) if "topic 0" in seen.text else answer()
    for number in range(3):
        Session(machine).user(f"topic {number}").pad().enqueue()
    worker.run(wait=True)
    assert sorted(states(paid)) == ["captured", "captured", "waiting"]


def test_malformed_json_gets_one_retry_that_holds_no_digest(machine, paid, server):
    server.queue += [REDIS.replace('"title"', "title"), REDIS]
    Session(machine).user("We chose Redis. Mind the zebra.").pad().end()

    first, retry = server.requests
    assert "zebra" in first.text and "zebra" not in retry.text and "Redis was chosen" in retry.text
    assert len(memories.listed(paid.id)) == 1


def test_json_in_a_fence_or_after_thoughts_needs_no_retry(machine, paid, server):
    server.queue.append(f"<think>{{hmm}}</think>Here:\n```json\n{REDIS}\n```")
    Session(machine).user("We chose Redis").pad().end()
    assert len(server.requests) == len(memories.listed(paid.id)) == 1


def test_an_answer_that_was_cut_off_gets_more_room_the_next_time(machine, paid, server, cli):
    server.queue += [Say(REDIS[:30], stop="length"), REDIS]
    Session(machine).user("We chose Redis").pad().end()
    cli("capture")

    first, second = (request.body["max_tokens"] for request in server.requests)
    assert second > first and titles(paid) == ["Redis was chosen"]
    assert calls.spent_today() == sum(request.answer.total for request in server.requests)


def test_requests_are_kept_small_for_a_model_with_a_small_context(machine, project, server):
    use_server(machine, server, more="  max_request_tokens: 2000")
    Session(machine).user("hello").pad(3000).end()
    assert states(project) == ["captured"] and max(tokens.count(each.text) for each in server.requests) <= 2000
