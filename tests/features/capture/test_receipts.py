"""`sessions`, `capture` and capture's part of `doctor`."""

import os
import shlex
import time

import pytest

from rig.model_server import Say
from rig.sessions import KEY, Session, answer, fact, use_server
from somtum import SomtumError
from somtum.features.capture import doctor, runner


def test_each_session_shows_what_became_of_it(machine, paid, server, cli):
    server.script = lambda seen: (
        Say("no", status=400) if "doomed" in seen.text else answer(fact("Redis", "chose Redis"))
    )
    Session(machine, "captured").user("We chose Redis").pad().end()
    Session(machine, "too_small").user("hello").end()
    Session(machine, "not_backfilled").user("hello")
    Session(machine, "failed").user("doomed").pad().end()
    for _ in range(runner.MAX_FAILURES):
        cli("capture")
    Session(machine, "waiting").user("doomed").pad().end()
    Session(machine, "disabled").user("hello").hook("SessionStart", source="startup", env={"SOMTUM_DISABLE": "1"})
    Session(machine, "elsewhere", cwd=machine.repository("other")).user("hello").end()

    rows = cli("sessions", "--json")
    assert len(rows) == 6 and all(row["id"] == row["state"] for row in rows)
    assert {row["id"]: row["memories"] for row in rows if row["memories"] or not row["reason"]} == {"captured": 1}
    assert "HTTP 400: no" in cli("sessions") and max(map(len, cli("sessions").splitlines())) <= 80


def test_a_receipt_shows_what_was_added_what_was_captured_and_through_whom(machine, paid, server, cli):
    cli("remember", "The staging database listens on port 6543")
    session = Session(machine).user("Which port has the staging database? We chose Redis.").pad()
    added = session.hook("UserPromptSubmit", prompt="Which port has the staging database?")
    server.queue.append(answer(fact("Redis was chosen \x1b[31m", "We chose Redis")))
    session.end()

    receipt = cli("sessions", session.id[:6], "--json")
    [occasion] = receipt["added"]
    assert added and occasion["tokens"] == cli("stats", "--json")["ledger"]["injected"]["tokens"]
    assert [item["title"] for item in occasion["items"]] == ["The staging database listens on port 6543"]
    assert [memory["title"] for memory in receipt["captured"]] == ["Redis was chosen"]
    assert [call["input"] for call in receipt["calls"]] == [server.requests[0].answer.input]
    shown = cli("sessions", session.id)
    assert "port 6543" in shown and "Redis was chosen" in shown and "through openai" in shown


def test_an_unknown_or_ambiguous_id_is_refused(machine, cli):
    for id in ("ab1", "ab2"):
        Session(machine, id).user("hello")
    with pytest.raises(SomtumError, match="Several sessions"):
        cli("sessions", "ab")
    with pytest.raises(SomtumError, match="No session"):
        cli("sessions", "x")


def test_capture_says_what_it_did(machine, cli):
    assert cli("capture") == "No session was waiting.\n"
    Session(machine).user("Always use pnpm").enqueue()
    assert cli("capture") == "Read 1 session: 1 new memory, 0 tokens.\n"


def test_capture_fails_when_a_plugin_does_and_the_session_is_not_lost(machine, cli, monkeypatch):
    Session(machine).user("Always use pnpm").enqueue()
    with monkeypatch.context() as patch:
        patch.setattr("somtum.features.capture.runner.take", lambda *arguments, **options: 1 / 0)
        with pytest.raises(SomtumError, match=r"capture\.plugin failed"):
            cli("capture")
    assert cli("capture", "--json")["memories"] == 1


def trouble(project):
    return [finding for finding in doctor.findings(project) if finding.level != "ok"]


def mend(cli, finding, *more):
    for program, *arguments in map(shlex.split, finding.fix.split(" && ")):
        assert program == "somtum"
        cli(*arguments, *more)


def test_doctor_says_who_pays_without_spending(machine, paid, server, cli):
    said = f"openai is paid for with no key, at {server.url}/v1. The model is gpt-6-luna."
    assert said in [each.message for each in doctor.findings(paid)]
    assert trouble(paid) == [] and server.requests == []


def test_doctor_finds_a_backend_with_no_recorded_payer(machine, project, server, cli):
    machine.configure(f"extraction:\n  backend: openai\n  base_url: {server.url}/v1\n")
    [finding] = trouble(project)
    mend(cli, finding)
    assert finding.level == "fault" and trouble(project) == []


def test_doctor_finds_a_missing_key_and_the_sessions_that_wait_for_it(machine, project, server, cli):
    use_server(machine, server, "anthropic")
    Session(machine).user("hello").pad().end()
    backend, sessions = trouble(project)
    assert (backend.level, sessions.level) == ("fault", "advice") and "ANTHROPIC_API_KEY" in sessions.message

    os.environ["ANTHROPIC_API_KEY"] = KEY
    mend(cli, backend)
    assert trouble(project) == []


def test_doctor_finds_sessions_that_wait_for_budget(machine, project, server, cli):
    use_server(machine, server, more="budget:\n  daily_tokens: 5000")
    for _ in range(3):
        Session(machine).user("hello").pad(9000).end()
    [finding] = trouble(project)
    mend(cli, finding)
    assert finding.level == "advice" and "3 sessions" in finding.message and trouble(project) == []


@pytest.mark.parametrize("failures", [1, runner.MAX_FAILURES])
def test_doctor_finds_sessions_that_fail(machine, paid, server, cli, failures):
    server.queue += [Say("overloaded", status=529)] * failures
    Session(machine).user("hello").pad().enqueue()
    for _ in range(failures):
        cli("capture")
    [finding] = trouble(paid)
    mend(cli, finding)
    assert finding.level == "fault" and "overloaded" in finding.message and trouble(paid) == []


def test_doctor_finds_sessions_that_the_agent_will_soon_delete(machine, project, cli):
    for days, text in ((1, "recent"), (26, "Always use pnpm"), (27, "")):
        session = Session(machine).user(text)
        os.utime(session.path, (time.time() - days * 86_400,) * 2)
    [finding] = trouble(project)
    mend(cli, finding, "-y")
    assert "delete 2 of" in finding.message and trouble(project) == []
