"""With the real agents: extraction through a plan waits while its window is over 90% used."""

import base64
import json
import time

import pytest
import tomlkit

from rig.claude import Claude
from rig.codex import Codex
from rig.sessions import answer, is_extraction
from rig.terminal import Terminal

LONG = "The zebra crossing needs paint. " + " ".join(f"Part {step} went as planned." for step in range(120))


@pytest.fixture
def extractions(machine, server):
    machine.configure("retrieval: {strategy: bm25, embeddings: {enabled: false}}")
    server.script = lambda seen: answer() if is_extraction(seen) else "Done."

    def count():
        machine.wait_until_idle()
        return sum(map(is_extraction, server.requests))

    return count


def waiting(machine):
    return [each["reason"] for each in machine.json("sessions") if each["state"] == "waiting"]


def test_claude_codes_login_waits_also_behind_a_gateway_and_a_key_does_not(machine, server, extractions):
    claude, prefix = Claude(machine, server), "anthropic-ratelimit-unified"
    key = machine.environ.pop("ANTHROPIC_API_KEY")
    login = {"accessToken": "made-up-login", "refreshToken": "x", "expiresAt": 4e12, "scopes": ["user:inference"]}
    claude.folder.mkdir()
    (claude.folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    trusted = {str(machine.project): {"hasTrustDialogAccepted": True}}
    (machine.home / ".claude.json").write_text(json.dumps({"hasCompletedOnboarding": True, "projects": trusted}))
    machine.somtum("init", "-y", "--statusline")
    server.headers = {f"{prefix}-status": "allowed", f"{prefix}-5h-reset": int(time.time()) + 7200}
    server.headers[f"{prefix}-5h-utilization"] = "0.95"
    with Terminal(machine, claude.program, "Hello") as terminal:
        terminal.wait_for("5h95%until")
    claude.ask(LONG)
    assert extractions() == 0
    assert "5h window is 95% used" in waiting(machine)[0]

    machine.environ["ANTHROPIC_API_KEY"] = key
    claude.ask(f"With a key. {LONG}")
    assert extractions() == 0
    [advice] = [reason for reason in waiting(machine) if "95% used" not in reason]
    machine.somtum(*advice.rpartition(": somtum ")[2].split())
    machine.somtum("capture")
    assert [seen.headers["x-api-key"] for seen in filter(is_extraction, server.requests)] == [key]


def test_codexs_login_waits_until_a_reading_shows_room(machine, server, extractions):
    codex = Codex(machine, server)
    settings = tomlkit.parse(codex.config.read_text())
    del settings["model_providers"]["scripted"]["env_key"]
    settings["model_providers"]["scripted"]["requires_openai_auth"] = True
    settings["chatgpt_base_url"] = server.url
    codex.config.write_text(tomlkit.dumps(settings))
    claims = base64.urlsafe_b64encode(b'{"email": "test@example.invalid"}').decode().rstrip("=")
    tokens = {"id_token": f"e30.{claims}.x", "access_token": "made-up-login", "refresh_token": "x"}
    refreshed = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    (codex.home / "auth.json").write_text(json.dumps({"tokens": tokens, "last_refresh": refreshed}))
    machine.somtum("init", "-y")
    codex.trust()

    def work_at(percent):
        window = {"used-percent": percent, "window-minutes": 300, "reset-at": int(time.time()) + 7200}
        server.headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
        codex.ask(f"At {percent}. {LONG}")
        return extractions()

    assert work_at(95) == 0
    assert [each["used_percent"] for each in machine.json("limits")] == [95]
    assert "5h window is 95% used" in waiting(machine)[0]
    assert work_at(3) == 1
    machine.somtum("capture")
    assert extractions() == 2
