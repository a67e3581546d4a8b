"""With the real agents: a session's text goes only through a route that the user agreed to for it."""

import json
import re
import shutil

import pytest

from rig import claude as claude_rig
from rig import codex as codex_rig
from rig import gptme as gptme_rig
from rig.model_server import Say
from rig.sessions import answer, is_extraction

LOGIN = {"accessToken": "made-up-login", "refreshToken": "x", "expiresAt": 4e12, "scopes": ["user:inference"]}
LONG = "The zebra crossing needs paint. " + " ".join(f"Part {step} went as planned." for step in range(120))


@pytest.fixture
def sent(machine, server):
    """The extraction requests so far, once the worker is done."""
    machine.configure("retrieval: {strategy: bm25, embeddings: {enabled: false}}")
    server.script = lambda seen: answer() if is_extraction(seen) else f"Done.\n{gptme_rig.COMPLETE}"

    def requests():
        machine.wait_until_idle()
        return list(filter(is_extraction, server.requests))

    return requests


@pytest.fixture
def claude(machine, server):
    agent = claude_rig.Claude(machine, server)
    agent.folder.mkdir()
    del machine.environ["ANTHROPIC_API_KEY"]
    return agent


def log_in(claude):
    (claude.folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": LOGIN}))


def follow_the_advice(machine, *more):
    [session] = [each for each in machine.json("sessions") if each["state"] == "waiting"]
    machine.somtum(*session["reason"].rpartition(": somtum ")[2].split(), *more)
    machine.somtum("capture")


def test_a_projects_gateway_is_not_extracted_with_the_personal_login(machine, server, claude, sent):
    log_in(claude)
    machine.somtum("init", "-y")
    work = machine.project
    (work / ".claude").mkdir()
    gateway = {"ANTHROPIC_BASE_URL": f"{server.url}/acme", "ANTHROPIC_AUTH_TOKEN": "made-up-gateway-token"}
    gateway["ANTHROPIC_CUSTOM_HEADERS"] = "X-Team: made-up-team"
    (work / ".claude/settings.local.json").write_text(json.dumps({"env": gateway}))
    claude.ask(LONG)
    assert sent() == []

    claude.ask(f"At home. {LONG}", cwd=machine.repository("hobby"))
    [personal] = sent()
    assert (personal.path, personal.headers["authorization"]) == ("/v1/messages", "Bearer made-up-login")
    assert "At home" in personal.text and "x-team" not in personal.headers

    follow_the_advice(machine)
    _, company = sent()
    assert (company.path, company.headers["authorization"]) == ("/acme/v1/messages", "Bearer made-up-gateway-token")
    assert company.headers["x-team"] == "made-up-team" and b"made-up-" not in machine.stored_bytes()


def test_haiku_replaced_by_a_dearer_model_is_paid_for_once(machine, claude, sent):
    log_in(claude)
    (claude.folder / "settings.json").write_text('{"availableModels": ["opus"]}')
    machine.somtum("init", "-y")
    for topic in ("One", "Two"):
        claude.ask(f"{topic}. {LONG}")
        [only] = sent()
    assert "haiku" not in only.body["model"]
    follow_the_advice(machine)
    assert len(sent()) == 2


def test_a_hidden_login_token_gets_advice_that_works(machine, claude, sent):
    machine.environ["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up-token"
    assert "SOMTUM_CLAUDE_CODE_OAUTH_TOKEN" in machine.somtum("init", "-y").stdout
    claude.ask(LONG)
    assert sent() == []
    reason = machine.json("sessions")[0]["reason"]
    [line] = re.findall("`(export .*)`", reason)
    machine.run("sh", "-c", f"{line}; claude -p", stdin=f"Again. {LONG}")
    assert [seen.headers["authorization"] for seen in sent()] == ["Bearer made-up-token"] * 2


def test_a_login_token_in_claude_codes_settings_just_works(machine, claude, sent):
    (claude.folder / "settings.json").write_text('{"env": {"CLAUDE_CODE_OAUTH_TOKEN": "made-up-token"}}')
    assert "SOMTUM_CLAUDE" not in machine.somtum("init", "-y").stdout
    claude.ask(LONG)
    assert [seen.headers["authorization"] for seen in sent()] == ["Bearer made-up-token"]


def test_a_plans_reset_time_is_honoured(machine, server, claude, sent):
    log_in(claude)
    machine.somtum("init", "-y")
    reset = {"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": "4000000000"}
    reset["anthropic-ratelimit-unified-representative-claim"] = "five_hour"
    server.script = lambda seen: Say("limit", status=429, headers=reset) if is_extraction(seen) else "Done."
    claude.ask(LONG)
    assert len(sent()) == 1
    machine.somtum("capture")
    assert len(sent()) == 1 and "usage limit" in machine.json("sessions")[0]["reason"]


def test_an_editors_own_copy_is_used_and_followed_when_it_moves(machine, claude, sent):
    log_in(claude)
    (machine.bin / "claude").unlink()
    old, new = (machine.home / f".vscode/extensions/anthropic.claude-code-{each}" for each in ("1", "2"))
    (old / "resources/native-binary").mkdir(parents=True)
    (old / "resources/native-binary/claude").symlink_to(claude.program)
    machine.somtum("init", "-y")
    old.rename(new)
    claude.ask(LONG)
    assert len(sent()) == 1


def test_an_apps_copy_anywhere_is_learned_from_the_hook_that_it_runs(machine, server, sent):
    codex = codex_rig.Codex(machine, server)
    machine.somtum("init", "-y", "--agent", "codex", "--backend", "local")
    codex.trust()
    (machine.bin / "codex").unlink()
    machine.somtum("config", "set", "extraction.backend", "agent", "--global")
    machine.run(codex_rig.binary(), "exec", "--json", LONG)
    assert len(sent()) == 1


@pytest.mark.parametrize("flags", [["--profile", "local"], ["-c", 'model_provider="mine"', "-m", "llama"]])
def test_codex_on_a_local_model_is_not_sent_to_the_default_provider(machine, server, sent, flags):
    codex = codex_rig.Codex(machine, server)
    provider = f'\n[model_providers.mine]\nname = "Mine"\nbase_url = "{server.url}/local/v1"\nwire_api = "responses"\n'
    codex.config.write_text(codex.config.read_text() + provider * (flags[0] == "-c"))
    if flags[0] == "--profile":
        (codex.home / "local.config.toml").write_text(f'model = "llama"\nmodel_provider = "mine"\n{provider}')
    machine.somtum("init", "-y")
    codex.trust()
    codex.ask(LONG, *flags)
    assert sent() == []
    follow_the_advice(machine)
    [seen] = sent()
    assert (seen.path, seen.body["model"]) == ("/local/v1/responses", "llama") and "authorization" not in seen.headers


def test_a_rollout_from_another_provider_is_not_backfilled_to_the_default_one(machine, server, sent):
    codex = codex_rig.Codex(machine, server)
    codex.ask(f"Usual. {LONG}")
    codex.ask(f"Other. {LONG}")
    other = codex.rollouts()[-1]
    other.write_text(other.read_text().replace('"scripted"', '"ollama"'))
    machine.somtum("init", "-y")
    assert "1 session will not be sent" in machine.somtum("backfill", "-y").stdout
    assert ["Usual." in seen.text for seen in sent()] == [True]


def test_codex_sends_its_gateways_own_headers_and_asks_azure_for_the_deployed_model(machine, server, sent):
    codex = codex_rig.Codex(machine, server)
    settings = codex.config.read_text().replace("scripted", "azure")
    codex.config.write_text(settings.replace("wire_api", 'env_http_headers = {X-Gate = "GATE_API_KEY"}\nwire_api'))
    machine.environ["GATE_API_KEY"] = "made-up-gate"
    assert "gpt-6.2-sol" in machine.somtum("init", "-y").stdout
    codex.trust()
    codex.ask(LONG)
    [seen] = sent()
    assert (seen.headers["x-gate"], seen.body["model"]) == ("made-up-gate", "gpt-6.2-sol")


def test_gptme_on_another_provider_waits_and_is_then_read_there(machine, server, sent):
    gptme = gptme_rig.Gptme(machine, server)
    machine.somtum("init", "-y")
    gptme.ask(LONG, "-m", "local/mine", env={"OPENAI_BASE_URL": f"{server.url}/local/v1"})
    assert sent() == []
    shutil.rmtree(gptme.logs)
    follow_the_advice(machine)
    [seen] = sent()
    assert (seen.path, seen.body["model"]) == ("/local/v1/chat/completions", "mine")
