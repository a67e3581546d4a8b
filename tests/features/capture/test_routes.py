"""Which sessions may be sent, and with which variables. A script stands in for `claude`, so no cloud is called."""

import json
import math
import os
import shutil
from unittest import mock

import pytest
from msgspec.structs import replace

from rig.sessions import Session, use_server
from somtum import config, registry
from somtum.features.capture import doctor, receipts
from somtum.llm import budget, payers, session_routes
from somtum.model import Call
from somtum.runtime import dispatch
from somtum.store import notices, stored_sessions

ANSWER = json.dumps({"memories": [], "summary": "It counts sheep.", "numbers": []})
PRINTED = [{"type": "assistant", "message": {"content": [{"type": "text", "text": ANSWER}]}}, {"type": "result"}]
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "mine"}
GATEWAY = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1/acme"}


@pytest.fixture
def calls(machine, project):
    """Returns the environment, and under `text` the input, of each call so far."""
    folder = machine.home / "calls"
    folder.mkdir()
    (machine.home / "printed").write_text("\n".join(map(json.dumps, PRINTED)))
    script = "n=$(ls ~/calls | wc -l); (env; echo \"text=$(tr -d '\\n')\") > ~/calls/$n; cat ~/printed"
    (machine.bin / "claude").write_text(f"#!/bin/sh\n{script}\n")
    (machine.bin / "claude").chmod(0o755)
    return lambda: [
        dict(line.split("=", 1) for line in file.read_text().splitlines()) for file in sorted(folder.iterdir())
    ]


@pytest.fixture
def agree(cli, calls):
    def run(environ=None, backend="agent"):
        with mock.patch.dict(os.environ, environ or {}):
            return cli("config", "set", "extraction.backend", backend, "--global")

    return run


def start(session, environ):
    payload = {"session_id": session.id, "cwd": session.cwd, "transcript_path": str(session.path)}
    with mock.patch.dict(os.environ, environ), mock.patch("somtum.sessions.queue.wake_worker"):
        dispatch.handle("claude-code", payload | {"hook_event_name": "SessionStart"}, math.inf)
    return session


def held(machine, environ, text="the zebra"):
    return start(Session(machine), environ).user(text).pad()


def advice():
    return stored_sessions.unfinished()[0].reason.rpartition(": somtum ")[2].split()


@pytest.mark.parametrize(
    ("environ", "kind"),
    [
        (GATEWAY, "gateway"),
        (BEDROCK, "cloud"),
        ({"CLAUDE_CODE_USE_MANTLE": "1"}, "cloud"),
        ({"CLAUDE_CODE_USE_ANTHROPIC_AWS": "true"}, "cloud"),
        ({"CLAUDE_CODE_USE_NEXT_CLOUD": "1"}, "unknown"),
        ({"ANTHROPIC_NEXT_BASE_URL": "http://127.0.0.1:1"}, "unknown"),
        ({"CLAUDE_CODE_ENTRYPOINT": "claude-desktop-3p"}, "unknown"),
        ({"ANTHROPIC_API_KEY": "made-up-client-key"}, "vendor"),
        ({"CLAUDE_CONFIG_DIR": "/nowhere/work"}, "vendor"),
    ],
)
def test_a_session_on_another_route_waits_and_the_user_is_told_once(machine, agree, calls, cli, environ, kind):
    agree()
    session = held(machine, environ).end()
    assert [route.kind for route in session_routes.of("claude-code", session.id)] == [kind]
    [notice] = notices.take_new()
    held(machine, environ, "the yak").end()
    cli("capture", "--retry")
    assert "somtum routes allow" in notice and notices.take_new() == calls() == []

    with mock.patch.dict(os.environ, environ):
        cli(*advice())
        cli("capture")
    assert len(calls()) == 2
    own = {name: calls()[0].get(name) for name in environ}
    assert own == (dict.fromkeys(environ) if kind == "unknown" else environ)
    assert b"made-up" not in machine.stored_bytes()


@pytest.mark.parametrize(
    "environ",
    [
        {"CLAUDE_CODE_USE_BEDROCK": "0", "AWS_PROFILE": "other", "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"},
        {"ANTHROPIC_BASE_URL": "https://api.anthropic.com/", "CLAUDE_CONFIG_DIR": "~/.claude"},
    ],
)
def test_variables_that_change_nothing_make_no_other_route(machine, agree, calls, environ):
    agree()
    held(machine, environ).end()
    assert len(calls()) == 1


def test_another_key_at_the_same_vendor_is_another_route(machine, agree, calls, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-mine")
    agree()
    held(machine, {"ANTHROPIC_API_KEY": "made-up-clients"}).end()
    held(machine, {}, "the yak").end()
    assert [("yak" in each["text"], each["ANTHROPIC_API_KEY"]) for each in calls()] == [(True, "made-up-mine")]


def test_a_session_is_not_sent_through_a_login_that_was_changed_since(machine, agree, calls):
    def log_in(account):
        (machine.home / ".claude.json").write_text(json.dumps({"oauthAccount": {"accountUuid": account}}))

    log_in("work")
    agree()
    session = held(machine, {})
    log_in("personal")
    session.end()
    assert calls() == []
    log_in("work")
    session.end()
    assert len(calls()) == 1


def test_a_call_gets_only_its_payers_variables(machine, agree, calls):
    own = {"CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_CLIENT_CERT": "/my.pem"}
    agree(own)
    session = held(machine, own)
    theirs = {"AWS_PROFILE": "client", "AWS_ACCESS_KEY_ID": "made-up", "NODE_OPTIONS": "-r x", "DATABASE_URL": "x"}
    os.environ.update(theirs)
    session.end()
    [seen] = calls()
    assert own.items() <= seen.items() and not theirs.keys() & seen.keys() and "HTTPS_PROXY" in seen


def test_a_backend_chosen_by_name_covers_every_route(machine, agree, calls):
    agree(backend="claude-cli")
    held(machine, BEDROCK).end()
    assert ["AWS_PROFILE" in each for each in calls()] == [False]


def test_a_route_can_go_to_another_backend_or_nowhere_and_be_taken_back(machine, project, server, agree, calls, cli):
    use_server(machine, server)
    agree()
    held(machine, GATEWAY).end()
    *_, id = advice()
    assert {each["id"]: each["backend"] for each in cli("routes", "list", "--json")} == {id: None}
    cli("routes", "allow", id, "--through", "openai", "--base-url", f"{server.url}/mine", "--model", "tiny")
    cli("capture")
    assert [(seen.path, seen.body["model"]) for seen in server.requests] == [("/mine/chat/completions", "tiny")]
    cli("routes", "allow", id, "--through", "local")
    held(machine, GATEWAY, "the yak").end()
    cli("routes", "revoke", id)
    held(machine, GATEWAY, "the gnu").end()
    assert sorted(each.state for each in receipts.sessions(project)) == ["captured", "captured", "waiting"]
    assert (len(server.requests), calls()) == (1, [])
    assert "No route" in machine.refused("routes", "allow", "nonesuch")


def test_only_the_routes_of_the_text_that_waits_count(machine, agree, calls, cli):
    agree()
    session = held(machine, GATEWAY).end()
    allow = advice()
    start(session, {}).user("the yak").pad().end()
    assert calls() == []
    cli(*allow)
    cli("capture")
    assert calls() == [] and stored_sessions.unfinished() == []  # Neither route may have all of it.
    start(session, {}).user("the gnu").pad().end()
    assert [("gnu" in each["text"], "zebra" in each["text"]) for each in calls()] == [(True, False)]


def test_files_and_queries_go_only_where_their_session_may(machine, project, agree, calls, cli):
    agree()
    cli("config", "set", "file_gating.enabled", "true")
    machine.commit({"sheep.py": "".join(f"def sheep_{number}():\n    return {number}\n" for number in range(200))})
    held(machine, GATEWAY).read("sheep.py", "...").end()
    search = budget.Purpose("search", "claude-code")
    with pytest.raises(budget.NotNowError, match="routes allow"):
        budget.complete(Call(system="", prompt="a query", max_output=10), "claude-cli", project, search)
    assert calls() == []
    cli(*advice())
    cli("capture")
    assert [("sheep_199" in each["text"], each["ANTHROPIC_BASE_URL"]) for each in calls()] == [
        (is_file, GATEWAY["ANTHROPIC_BASE_URL"]) for is_file in (False, True)
    ]


def test_backfill_names_the_destination_and_spares_a_transcript_that_shows_another(machine, agree, calls, cli):
    agree()
    Session(machine).user("the zebra").pad()
    Session(machine, model="us.anthropic.claude-sonnet-4-5-v1:0").user("the yak").pad()
    gateway = Session(machine).user("the gnu").pad()
    with gateway.path.open("a") as stream:
        stream.write('{"type":"api-request-route","provider":"customEndpoint","credential":"key"}\n')
    plan = " ".join(cli("backfill", "--dry-run").split())
    assert "ran 1 session is not known" in plan and "anthropic (login)" in plan and plan.count("not be sent") == 2
    assert calls() == []
    cli("backfill", "-y")
    assert ["zebra" in each["text"] for each in calls()] == [True]


def test_a_released_payer_still_pays_and_a_session_that_waited_needs_a_yes(machine, calls, cli):
    payer = {"auth": "key", "program": str(machine.bin / "claude"), "environment": BEDROCK}
    machine.configure(json.dumps({"extraction": {"backend": "agent"}, "payers": {"claude-cli": payer}}))
    Session(machine).user("the yak").pad().end()
    held(machine, BEDROCK).end()
    assert [("zebra" in each["text"], each["AWS_PROFILE"]) for each in calls()] == [(True, "mine")]
    cli(*advice())
    cli("capture")
    assert len(calls()) == 2


def test_without_the_program_the_advice_needs_no_program(machine, project, agree, cli):
    (machine.bin / "claude").unlink()
    (machine.home / ".claude").mkdir()
    agree()
    held(machine, {}).end()
    cli(*advice())
    cli("capture")
    assert stored_sessions.unfinished() == [] and config.load().extraction.backend == payers.LOCAL


def test_settings_that_cannot_be_read_make_the_route_unknown(machine, agree, calls):
    agree()
    (machine.project / ".claude").mkdir()
    (machine.project / ".claude/settings.local.json").write_text("{")
    held(machine, {}).end()
    assert calls() == [] and registry.harness("claude-code").title in stored_sessions.unfinished()[0].reason


def test_a_yes_for_sessions_with_no_record_does_not_cover_one_that_shows_a_cloud(machine, agree, calls, cli):
    agree()
    Session(machine).user("the zebra").pad().end()
    allow = advice()
    Session(machine, model="claude-sonnet-4-5@20250929").user("the yak").pad().end()
    shutil.rmtree(machine.somtum_home / "sessions/routes")  # As the released version left them.
    cli(*allow)
    cli("capture")
    assert ["zebra" in each["text"] for each in calls()] == [True]


@pytest.mark.parametrize("ended", [True, False])
def test_a_fork_on_the_agreed_route_does_not_send_what_was_said_on_another(machine, agree, calls, ended):
    agree()
    parent = held(machine, GATEWAY)
    start((parent.end() if ended else parent).fork(), {}).user("the yak").pad().end()
    assert [("zebra" in call["text"], "yak" in call["text"]) for call in calls()] == [(False, True)]


def test_doctors_fix_is_for_the_route_though_the_session_once_waited_for_the_budget(machine, project, agree):
    agree()
    held(machine, GATEWAY).end()
    stored_sessions.save(replace(stored_sessions.unfinished()[0], needs=2000))
    [fix] = (each.fix for each in doctor.findings(project) if "has to wait" in each.message)
    assert fix.startswith("somtum routes allow ")
