"""What the real Codex logs of tiers and of imported sessions."""

import json
import subprocess

import pytest

from rig.machine import wait_for
from rig.sessions import Session
from somtum import Turn
from somtum.sessions.reader import Reading


def test_the_priority_tier_is_not_priced_as_standard(machine, codex):
    codex.ask("Hello", "-c", 'service_tier="fast"')
    codex.ask("Hello")
    rows = machine.json("usage", "--by", "model")["rows"]
    costs = {row["key"]: row["cost_usd"] for row in rows}
    assert costs["gpt-6.2-sol:priority"] == pytest.approx(2 * costs["gpt-6.2-sol"], rel=0.01)


def test_a_session_imported_from_another_agent_is_not_counted_or_learned_from_again(machine, codex):
    Session(machine).user("Always use pnpm, never npm.").agent("Noted.", input=700)
    pipe, command = subprocess.PIPE, [machine.bin / "codex", "app-server"]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=machine.environ, text=True) as server:

        def ask(method, params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            return next(each for each in map(json.loads, server.stdout) if each.get("id") == method)["result"]

        ask("initialize", {"clientInfo": {"name": "test", "version": "1"}})
        found = ask("externalAgentConfig/detect", {"includeHome": True, "cwds": [str(machine.project)]})
        ask("externalAgentConfig/import", {"migrationItems": found["items"]})
        [copy] = wait_for(lambda: [each for each in codex.rollouts() if b"task_complete" in each.read_bytes()])
    assert [(row["key"], row["input"]) for row in machine.json("usage", "--by", "agent")["rows"]] == [
        ("claude-code", 700)
    ]
    codex.ask("Go on with yarn.", "resume", copy.stem[-36:])
    said = [each.text for each in Reading("codex", copy) if isinstance(each, Turn) and each.kind != "boilerplate"]
    assert said == ["Go on with yarn.", "Done."]
