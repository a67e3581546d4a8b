"""Limits, dearer models and small contexts make work wait or shrink, and what the user stated never waits."""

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


def states(project):
    return sorted(each.state for each in receipts.sessions(project))


def titles(project):
    return sorted(memory.title for memory in memories.listed(project.id) if not memory.superseded_by)


def work_after(seconds):
    with mock.patch("time.time", return_value=time.time() + seconds):
        due = bool(registry.call("somtum_work_due"))
        worker.run(wait=True)
    return due


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
def test_retry_after_holds_every_session_until_then(machine, project, server, cli, backend):
    use_server(machine, server, backend)
    os.environ["ANTHROPIC_API_KEY"] = KEY
    server.queue.append(Say("slow down", status=429, headers={"Retry-After": "7200"}))
    for number in range(3):
        Session(machine).user(f"topic {number}").pad().end()
    cli("capture")
    assert not work_after(7000) and (len(server.requests), calls.spent_today()) == (1, 0)
    [notice] = notices.take_new()
    assert "has to wait" in notice and "usage limit" in notice
    assert work_after(7300) and states(project) == ["captured"] * 3


def test_limits_never_add_up_to_a_failure(machine, paid, server, cli):
    server.script = lambda seen: Say("slow down", status=429)
    Session(machine).user("topic").pad().end()
    for _ in range(runner.MAX_FAILURES + 2):
        cli("capture")
    [session] = stored_sessions.unfinished()
    assert (session.state, session.failures, len(server.requests)) == ("waiting", 0, runner.MAX_FAILURES + 3)


def test_a_limit_that_comes_as_an_answer_is_waited_out(machine, paid, server):
    server.queue.append("You have hit your limit. Try again in 2 hours.")
    Session(machine).user("topic").pad().end()
    assert not work_after(7000) and len(server.requests) == 1
    assert work_after(7300) and states(paid) == ["captured"]


@pytest.mark.parametrize("cause", ["budget", "limit", "failure"])
def test_stated_rules_are_stored_at_once_and_not_doubled_later(machine, project, server, cli, cause):
    use_server(machine, server, more="budget:\n  daily_tokens: 0" * (cause == "budget"))
    server.script = lambda seen: Say("no", status=429 if cause == "limit" else 500)
    session = Session(machine).user("Always use pnpm, never npm.").pad().end()
    assert (titles(project), calls.spent_today()) == (["Always use pnpm, never npm"], 0)
    session.user("Never push to main.").end()
    assert titles(project) == ["Always use pnpm, never npm", "Never push to main"]

    use_server(machine, server)
    server.queue.append(answer(fact("Use pnpm, never npm", "Always use pnpm, never npm.", kind="rule")))
    cli("capture")
    assert states(project) == ["captured"] and len(titles(project)) == 2
    assert not any(memory.confirmations for memory in memories.listed(project.id))


def test_capture_takes_an_open_session_and_its_end_pays_only_for_the_rest(machine, paid, server, cli):
    session = Session(machine).user("the zebra").pad()
    session.hook("UserPromptSubmit", prompt="hello")
    cli("capture", "--ended")
    assert not server.requests
    cli("capture")
    session.user("the yak").pad().end()
    assert [("zebra" in seen.text, "yak" in seen.text) for seen in server.requests] == [(True, False), (False, True)]


def test_what_was_done_while_the_clock_was_a_year_ahead_blocks_nothing(machine, paid, server):
    server.queue += [Say(answer(), input=290_000), Say("slow down", status=429, headers={"Retry-After": "60"})]
    Session(machine).user("first").pad().end()
    database.execute("UPDATE model_call SET at = at + 365 * 86400")
    assert calls.spent_today() == 0
    Session(machine).user("second").pad().enqueue()
    work_after(365 * 86_400 + 2 * 86_400)
    assert states(paid) == ["captured", "waiting"]
    assert work_after(0) and states(paid) == ["captured"] * 2


@pytest.mark.parametrize(
    ("model", "pauses"), [("claude-opus-4-5", True), ("brand-new", True), ("gpt-6-luna-2026-11-01", False)]
)
def test_after_a_dearer_model_answers_nothing_is_sent_until_the_user_agrees(machine, paid, server, cli, model, pauses):
    server.script = lambda seen: Say(answer(), model=model)
    for number in range(3):
        Session(machine).user(f"topic {number}").pad().end()
    cli("capture")
    assert len(server.requests) == (1 if pauses else 3)
    if pauses:
        [notice] = notices.take_new()
        cli(*notice.partition(" (Nothing")[0].rpartition(": somtum ")[2].split())
        cli("capture")
    assert states(paid) == ["captured"] * 3


@pytest.mark.parametrize("limit", [6000, 60_000])
def test_a_cut_prompt_is_noticed_and_sent_again_in_parts_that_fit(machine, project, server, cli, limit):
    use_server(machine, server, more=f"  max_request_tokens: {limit}")
    server.script = lambda seen: Say(answer(), input=min(tokens.count(seen.text), 4096))
    Session(machine).user("the zebra").pad(9000).user("the yak").end()
    cut, *whole = server.requests
    assert cut.answer.input == 4096 and all(seen.answer.input < 4096 for seen in whole)
    assert "zebra" in whole[0].text and "yak" in whole[-1].text and states(project) == ["captured"]

    Session(machine).user("another").pad(9000).end()
    assert sum(seen.answer.input == 4096 for seen in server.requests) == 1


def test_a_context_too_small_for_any_request_is_a_failure_and_loses_nothing(machine, paid, server):
    server.script = lambda seen: Say(answer(), input=1024)
    Session(machine).user("the zebra").pad(3000).end()
    [session] = stored_sessions.unfinished()
    assert "larger context" in session.reason and len(server.requests) <= 3


def test_a_tokenizer_that_is_better_at_thai_is_not_taken_for_a_cut(machine, paid, server):
    server.script = lambda seen: Say(answer(), input=len(seen.text) // 4)
    Session(machine).user("ส้มตำอร่อยมากและเผ็ดมาก " * 400).end()
    assert len(server.requests) == 1 and states(paid) == ["captured"]
