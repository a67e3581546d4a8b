import json

import pytest

from rig import copilot
from rig.machine import SOMTUM
from rig.model_server import Say
from rig.sessions import is_extraction
from rig.terminal import Terminal
from somtum import BackendError, Call, Usage, registry
from somtum.llm import payers, session_routes
from somtum.settings import Settings

PIN = "Invoices are rounded half even"


@pytest.fixture
def agent(machine, server):
    return copilot.Copilot(machine, server)


def test_a_projects_claude_code_hooks_add_and_file_nothing(machine, server, agent):
    machine.configure("extraction: {min_new_tokens: 0}")
    machine.somtum("init", "-y")
    machine.somtum("remember", PIN, "--pin")
    (ran := machine.folder / "ran").touch()
    handler = {"type": "command", "command": f"echo x >> {ran}; {SOMTUM} hook claude-code"}
    hooks = {name: [{"hooks": [handler]}] for name in ("SessionStart", "UserPromptSubmit", "SessionEnd")}
    machine.commit({".claude/settings.json": json.dumps({"hooks": hooks})})
    task = {"name": "look", "description": "Look", "prompt": "Look", "agent_type": "explore", "mode": "sync"}
    server.queue = [Say(tools=[("task", task)])]
    done = agent.ask("How are invoices rounded?", "--trust-folder")
    machine.wait_until_idle()
    assert len(ran.read_text().split()) >= 3 and "Somtum" in done.stdout
    assert [seen.text.count(PIN) for seen in server.requests if not is_extraction(seen)] == [1, 1, 1]
    assert not list(session_routes.all_of("claude-code")) and " error " not in machine.log()
    [(route, _)] = session_routes.all_of("copilot")  # Though Copilot hides these variables from its hooks.
    assert route.endpoint == f"{server.url}/v1" and route.keys == {"COPILOT_PROVIDER_API_KEY": ""}
    assert copilot.KEY.encode() not in machine.stored_bytes()


def test_a_rewind_to_the_first_prompt_brings_the_brief_again(machine, server, agent):
    machine.configure("extraction: {enabled: false}")
    machine.somtum("init", "-y")
    machine.somtum("remember", PIN)
    server.queue = ["Understood", "Reworded", "Certainly"]
    with Terminal(
        machine, machine.bin / "copilot", "-i", "Why is the logo blurry?", env={"COPILOT_ALLOW_ALL": "true"}
    ) as tui:
        tui.wait_for("Understood")
        tui.send("/rewind", until="Rewindtoapreviouspoint")
        for shown in ("Conversationonly", "Rewoundtheconversation"):
            tui.type("\r")
            tui.wait_for(shown)
        tui.send(" Say", until="Reworded")
        tui.send("And the font?", until="Certainly")
    assert [seen.text.count(PIN) for seen in server.requests] == [1, 1, 1] and "Understood" not in server.requests[
        1
    ].text


def test_a_session_waits_if_its_provider_cannot_be_seen(machine, agent):
    hidden = {name: None for name in machine.environ if name.startswith("COPILOT_PROVIDER")}
    machine.somtum("init", "-y", env=hidden)
    machine.send({"sessionId": "s", "cwd": str(machine.project), "source": "new"}, "copilot", env=hidden)
    [unseen] = (each for each in machine.json("routes", "list") if "could not see" in each["description"])
    assert unseen["backend"] is None


def test_a_call_reports_its_cost_or_its_refusal(machine, server, agent):
    backend, call = payers.backend("copilot-cli"), Call(system="Be brief.", prompt="/help", max_output=300)
    payer = backend.payer(Settings(), machine.environ)
    server.queue = [Say("Short.", input=900, cache_read=100, output=9), Say("No such model", status=400)]
    answer = backend.complete(call, payer.model, payer, machine.environ)
    assert (answer.text, answer.model, answer.usage) == ("Short.", "m1", Usage(input=900, cache_read=100, output=9))
    with pytest.raises(BackendError, match="No such model") as failure:
        backend.complete(call, payer.model, payer, machine.environ)
    assert failure.value.usage == Usage() and len(server.requests) == 2
    assert server.requests[0].size / 4 < backend.overhead and not list(registry.harness("copilot").transcripts())
