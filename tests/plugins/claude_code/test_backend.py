import json
import os

import pytest

from rig.claude import KEY
from rig.model_server import Say
from somtum import BackendError, Call, Usage, config
from somtum.llm import budget, payers
from somtum.store import calls

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"], "additionalProperties": False}
LOGIN = {"accessToken": "made-up-login", "refreshToken": "x", "expiresAt": 4e12, "scopes": ["user:inference"]}


@pytest.fixture
def complete(claude, project):
    """Record the payer as things stand, and call through the budget."""

    def complete(prompt="Hello", *, record=True, timeout=90):
        if record:
            payers.record("claude-cli", None)
        call = Call(system="Be brief.", prompt=prompt, max_output=300, schema=SCHEMA, timeout=timeout)
        return budget.complete(call, "claude-cli", project, budget.Purpose("extraction"))

    claude.folder.mkdir()
    return complete


def replace_claude(machine, script):
    (machine.bin / "claude").unlink()
    (machine.bin / "claude").write_text(f"#!/bin/sh\n{script}\n")
    (machine.bin / "claude").chmod(0o755)


def test_a_call_is_one_small_request_that_fires_no_hook_and_leaves_no_transcript(machine, claude, server, complete):
    fired, secret = machine.home / "fired", machine.home / "secret.txt"
    secret.write_text("the secret")
    (claude.folder / "CLAUDE.md").write_text("the instructions")
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"echo > {fired}"}]}]}
    own = {"hooks": hooks, "env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "64000"}}
    (claude.folder / "settings.json").write_text(json.dumps(own))
    server.queue.append(Say("Here:", tools=[("StructuredOutput", {"a": "ข้าว"})], input=700, output=30))

    completion = complete(f"/compact @{secret}")

    assert (json.loads(completion.text), completion.usage) == ({"a": "ข้าว"}, Usage(input=700, output=30))
    [seen] = server.requests
    assert seen.size < 3000 and seen.body["max_tokens"] == 300 and "haiku" in seen.body["model"]
    assert "the secret" not in seen.text and "the instructions" not in seen.text
    assert not fired.exists() and not list(claude.folder.rglob("*.jsonl"))


@pytest.mark.parametrize("say", [Say('{"a":', stop="max_tokens"), Say("No JSON here.")])
def test_a_bad_answer_is_handed_back_and_not_asked_for_again(server, complete, say):
    server.script = lambda seen: say
    assert complete().text == say.text
    assert [seen.answer.total for seen in server.requests] == [calls.spent_today()]


@pytest.mark.parametrize("status", [401, 529])
def test_a_refusal_is_a_failure_that_costs_nothing_and_is_not_retried(server, complete, status):
    server.script = lambda seen: Say("Not now", status=status)
    with pytest.raises(BackendError, match=str(status)):
        complete()
    assert (len(server.requests), calls.spent_today()) == (1, 0)


def test_being_logged_out_is_a_failure(complete, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(BackendError, match="Not logged in"):
        complete()
    assert calls.spent_today() == 0


@pytest.mark.parametrize("status", [0, 1])
def test_a_notice_in_place_of_an_answer_is_not_taken_for_one(machine, complete, status):
    replace_claude(machine, f"echo 'Usage limit reached'; exit {status}")
    with pytest.raises(budget.NotNowError, match="Usage limit reached"):
        complete()


def test_a_hang_is_ended_with_its_child_and_stays_charged(machine, complete):
    replace_claude(machine, "sleep 600 & sleep 600")
    with pytest.raises(BackendError, match="no answer"):
        complete(timeout=0.5)
    machine.wait_until_idle()
    assert calls.spent_today() > 300


def test_a_subscriber_whose_shell_holds_a_key_pays_with_the_login(machine, server, complete, monkeypatch):
    folder = machine.home / "work-account"
    folder.mkdir()
    (folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": LOGIN}))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    assert "your login" in payers.record("claude-cli", None)

    # A worker has the environment of whichever project woke it.
    os.environ.update(CLAUDE_CONFIG_DIR=str(machine.home / "other"), ANTHROPIC_BASE_URL=f"{server.url}/other")
    complete(record=False)
    [seen] = server.requests
    assert (seen.path, seen.headers["authorization"]) == ("/v1/messages", "Bearer made-up-login")
    assert "x-api-key" not in seen.headers


def test_without_its_key_a_call_waits_though_there_is_now_a_login(claude, server, complete, monkeypatch):
    (claude.folder / ".credentials.json").write_text(json.dumps({"mcpOAuth": {"tracker": {}}}))
    payers.record("claude-cli", None)
    assert KEY not in repr(config.load().payers)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    (claude.folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": LOGIN}))
    with pytest.raises(budget.NotNowError, match="ANTHROPIC_API_KEY"):
        complete(record=False)
    assert not server.requests


def test_a_key_added_to_claude_codes_settings_is_not_used_until_confirmed(claude, server, complete):
    payers.record("claude-cli", None)
    (claude.folder / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": "made-up-other"}}))
    with pytest.raises(budget.NotNowError, match=r"another provider or account.*config set"):
        complete(record=False)
    complete()
    assert [seen.headers["x-api-key"] for seen in server.requests] == ["made-up-other"]
