import json
import os
import shutil
import sys

import pytest

from rig.codex import KEY_VARIABLE
from rig.model_server import Say
from somtum import BackendError, Call, Settings, SomtumError, Usage
from somtum.llm import budget, payers
from somtum.store import calls
from somtum_codex import backend
from somtum_codex.harness import CodexCli

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
CALL = Call(system='Be "brief".', prompt="สวัสดี", max_output=100, schema=SCHEMA)


@pytest.fixture
def complete(codex, machine, project):
    """Records the payer at the first call, and then calls through the budget."""
    os.environ.update(machine.environ)

    def run(call=CALL):
        if "codex-cli" not in project.settings.payers:
            payers.record("codex-cli", None)
        return budget.complete(call, "codex-cli", project, budget.Purpose("extraction"))

    return run


def stand_in(machine, body):
    (machine.bin / "codex").unlink()
    (machine.bin / "codex").write_text(f"#!/bin/sh\n{body}\n")
    (machine.bin / "codex").chmod(0o755)


def test_one_small_request_is_made_and_charged_as_the_server_reported(codex, server, complete):
    (codex.home / "AGENTS.md").write_text("Some global instructions. " * 400)
    server.queue = [Say("{}", cache_read=50, cache_write=5)]
    completion = complete()
    (seen,) = server.requests
    assert completion.text == "{}" and CALL.system in seen.text and CALL.prompt in seen.text
    assert (seen.body["model"], seen.body["text"]["format"]["schema"]) == ("gpt-6-luna", SCHEMA)
    assert completion.usage == Usage(input=seen.answer.input, output=20, cache_read=50, cache_write=5)
    assert calls.spent_today() == seen.answer.total
    assert seen.size < 23_000 and seen.answer.input < budget.reservation(CALL, "codex-cli").input


def test_the_child_runs_nothing_of_the_users_and_leaves_no_transcript(codex, machine, server, complete):
    mark = ["-c", f"open({str(machine.folder / 'ran')!r}, 'w')"]
    hook = {"type": "command", "command": f": > {machine.folder}/ran"}
    codex.hooks.write_text(json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}))
    codex.config.write_text(
        f'developer_instructions = "MINE"\nnotify = {json.dumps([sys.executable, *mark])}\n{codex.config.read_text()}'
        f"[mcp_servers.their-server]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(mark)}\n"
    )
    codex.trust()
    settings = codex.config.read_text()
    complete()
    machine.wait_until_idle()
    assert not (machine.folder / "ran").exists() and not codex.rollouts()
    assert "MINE" not in server.requests[0].text and codex.config.read_text() == settings


@pytest.mark.parametrize(("status", "free"), [(401, True), (500, False)])
def test_a_failure_is_not_retried_and_is_free_only_if_it_was_a_refusal(server, complete, status, free):
    server.script = lambda seen: Say("no", status=status)
    with pytest.raises(BackendError):
        complete()
    assert len(server.requests) == 1 and (calls.spent_today() == 0) is free


@pytest.mark.parametrize("status", [0, 1])
def test_a_notice_is_not_taken_for_an_answer(machine, complete, status):
    stand_in(machine, f"echo You have hit your usage limit; exit {status}")
    with pytest.raises(budget.NotNowError, match="usage limit"):
        complete()


def test_a_deadline_ends_a_hung_child_and_its_own(machine, complete):
    stand_in(machine, "sleep 600 & sleep 600")
    with pytest.raises(BackendError, match="no answer"):
        complete(Call(system="", prompt="hi", max_output=10, timeout=0.5))
    machine.wait_until_idle()
    assert calls.spent_today() > 0


def test_a_setting_that_this_codex_does_not_know_is_left_out(server, complete, monkeypatch):
    monkeypatch.setitem(backend._SETTINGS, "features.long_gone", "false")
    assert complete().text == "Done." and len(server.requests) == 1


def test_another_vendors_provider_is_asked_for_its_own_model(codex, server, complete):
    codex.config.write_text(codex.config.read_text().replace("gpt-6.2-sol", "llama3"))
    assert complete().model == server.requests[0].body["model"] == "llama3"


def test_the_recorded_home_is_used_whatever_the_worker_inherits(codex, machine, server, complete):
    os.environ["CODEX_HOME"] = str(shutil.move(codex.home, machine.home / "work-account"))
    complete()
    os.environ["CODEX_HOME"] = str(machine.home / "elsewhere")
    complete()
    assert [seen.headers["authorization"] for seen in server.requests] == ["Bearer made-up-codex-key"] * 2


def test_a_missing_key_or_a_new_endpoint_stops_the_call(codex, server, complete):
    complete()
    codex.config.write_text(codex.config.read_text().replace("/v1", "/other/v1"))
    with pytest.raises(budget.NotNowError, match="another provider"):
        complete()
    del os.environ[KEY_VARIABLE]
    with pytest.raises(budget.NotNowError):
        complete()
    assert len(server.requests) == 1


def test_a_subscribers_spare_key_does_not_pay(codex, machine):
    def payer():
        return CodexCli().payer(Settings(), machine.environ | {"CODEX_API_KEY": "made-up"})

    codex.config.write_text("")
    assert payer().key_variable == "CODEX_API_KEY"
    stand_in(machine, "echo Logged in using ChatGPT >&2")
    subscription = payer()
    assert (subscription.auth, subscription.key_variable) == ("login", None)
    stand_in(machine, "echo Logged in using an API key >&2")
    with pytest.raises(budget.NotNowError, match="another provider or key"):
        CodexCli().complete(CALL, None, subscription, machine.environ)


def test_without_codex_nobody_is_recorded_as_paying(machine):
    with pytest.raises(SomtumError, match="not on the PATH"):
        CodexCli().payer(Settings(), machine.environ)
