import json

import pytest

from rig import gemini
from rig.model_server import Say
from rig.terminal import Terminal
from somtum import BackendError, Call, Turn, Usage, registry
from somtum.llm import payers
from somtum.settings import Settings

RULE = "Always round invoices half even"
KNOWN = "Never commit to main"


@pytest.fixture
def agent(machine, server):
    return gemini.Gemini(machine, server)


def test_in_a_terminal_the_user_sees_what_was_added_and_their_prompt_is_their_own(machine, server, agent):
    machine.configure("extraction: {enabled: false}")
    agent.settings.write_text("// Mine\n" + agent.settings.read_text())
    machine.somtum("init", "-y")
    machine.somtum("remember", RULE, "--kind", "rule")
    helper = Say(tools=[("invoke_agent", {"agent_name": "generalist", "prompt": "Read it"})])
    done = Say(tools=[("complete_task", {"result": {"response": "Read."}})])
    server.queue = [helper, Say(tools=[("read_file", {"file_path": "README.md"})]), done, "Finished"]
    with Terminal(machine, machine.bin / "gemini", "--yolo") as terminal:
        terminal.wait_for("Typeyourmessage")
        terminal.type("Explain the readme")
        terminal.wait_for("Explainthereadme")
        terminal.type("\r")
        terminal.wait_for("Finished")
        assert "Somtumadded" in terminal.text and "Policy" not in terminal.text
    assert [seen.text.count(RULE) for seen in server.requests] == [1, 0, 1, 1]  # The subagent has a context of its own.
    harness = registry.harness("gemini")
    [main] = (each for each in map(harness.describe, harness.transcripts()) if not each.subagent)
    said = [
        [(turn.kind, turn.text) for turn in harness.read(path) if isinstance(turn, Turn) and turn.kind != "boilerplate"]
        for path in (main.path, *harness.subagents(main))
    ]
    assert [turns[0] for turns in said] == [("prompt", "Explain the readme"), ("relayed", "Read it")]
    assert said[0][1][0] == "added" and said[0][1][1].startswith("<somtum-rules")


def test_a_failed_prompt_takes_no_brief_away_and_what_the_user_rewinds_is_not_learned(machine, server, agent):
    machine.configure("extraction: {backend: local, min_new_tokens: 0}")
    machine.somtum("init", "-y")
    machine.somtum("remember", KNOWN, "--kind", "rule")
    server.queue = [Say("Try later", status=400), "Understood", "Certainly", "Reworded"]
    with Terminal(machine, machine.bin / "gemini") as terminal:
        terminal.wait_for("Typeyourmessage")
        terminal.send("Why is the logo blurry", until="Trylater")
        terminal.send(f"{RULE}.", until="Understood")
        machine.somtum("remember", "Money is stored in cents, not floats")
        terminal.send("Never use floats for money.", until="Certainly")
        terminal.send("/rewind", until="●Stayatcurrent")
        terminal.type("\x1b[A")
        terminal.wait_for("●Neveruse")
        terminal.type("\r")
        terminal.wait_for("ConfirmRewind")
        terminal.type("\r")
        terminal.wait_for(">Neverusefloatsformoney.[^>]*workspace[^>]*$")
        terminal.type("\x15")
        terminal.send("How is money stored", until="Reworded")
    counts = [(seen.text.count(KNOWN), seen.text.count("in cents")) for seen in server.requests]
    assert counts == [(1, 0), (1, 0), (1, 1), (1, 1)] and "Certainly" not in server.requests[-1].text
    machine.somtum("backfill", "-y")
    assert [each["title"] for each in machine.json("list") if each["agent"]] == [RULE]
    assert machine.json("usage")["totals"]["output"] == sum(seen.answer.output for seen in server.requests[1:])


def test_a_call_is_bare_and_capped_and_reports_its_cost_or_its_refusal(machine, server, agent):
    (agent.folder / "GEMINI.md").write_text("My own instructions")
    backend, call = payers.backend("gemini-cli"), Call(system="Be brief.", prompt="/help a@b.c", max_output=300)
    payer = backend.payer(Settings(), machine.environ)
    server.queue = [Say(json.dumps("a\\@b.c"), input=900, cache_read=100, output=12), Say("Overloaded", status=500)]
    answer = backend.complete(call, backend.default_model, payer, machine.environ)
    assert (answer.text, answer.usage) == ('"a@b.c"', Usage(input=900, cache_read=100, output=12))
    with pytest.raises(BackendError, match="Overloaded") as failure:
        backend.complete(call, backend.default_model, payer, machine.environ)
    seen, _ = server.requests
    assert failure.value.usage == Usage() and seen.body["generationConfig"]["maxOutputTokens"] == 300
    assert "/help a" in seen.text and "My own" not in seen.text and seen.size / 4 < backend.overhead
    assert not (agent.folder / "tmp").exists() and not list(machine.folder.glob("tmp/somtum*"))
