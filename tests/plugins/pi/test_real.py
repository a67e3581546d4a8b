import contextlib
import threading

from rig import pi
from rig.machine import wait_for
from rig.terminal import Terminal
from somtum import BackendError, Call, Turn, registry
from somtum.settings import Settings

RULE = "Always round invoices half even"
CODE = "".join(f"def step_{n}(cents):\n" + f"    cents = cents * {n} + 1  # the body\n" * 20 for n in range(10))


def test_a_session_in_a_terminal_and_the_savers_in_the_next(machine, server):
    agent, harness = pi.Pi(machine, server), registry.harness("pi")
    machine.commit({"steps.py": CODE})
    machine.configure("extraction: {backend: local}\nfile_gating: {enabled: true}\nlarge_outputs: {enabled: true}")
    machine.somtum("init", "-y")
    known = machine.json("remember", "Invoices are numbered by year")["id"]
    server.queue = [agent.read("steps.py"), "Understood."]
    with Terminal(machine, machine.bin / "pi") as terminal:
        terminal.wait_for("gpt-5.4")
        terminal.send(f"{RULE}.", until="Somtumadded.*Understood")
        terminal.send(f"/somtum pin {known[:8]}", until="(?i)pinned")
        terminal.type("\x04")
        machine.wait_until_idle()
    [path] = harness.transcripts()
    said = [each.kind for each in harness.read(path) if isinstance(each, Turn) and each.kind != "boilerplate"]
    assert said == ["prompt", "added", "call", "result", "prose"] and len(server.requests) == 2
    memories = {each["title"]: each for each in machine.json("list")}
    assert memories[RULE]["verified"] and memories["Invoices are numbered by year"]["pinned"]

    server.queue = [agent.read("steps.py"), agent.read("steps.py"), agent.shell("seq 10001 11900")]
    agent.ask("Look again")
    gated, whole, shortened = (seen.text for seen in server.requests[-3:])
    assert "step_9" in gated and "the body" not in gated and "the body" in whole
    assert "\n10001\n" in shortened and "\n11000\n" not in shortened and ".somtum/outputs" in shortened


def test_a_queued_prompt_gets_its_matches_and_a_tree_jump_to_the_start_brings_the_brief_back(machine, server):
    pi.Pi(machine, server)
    machine.configure("extraction: {enabled: false}")
    machine.somtum("init", "-y")
    machine.somtum("remember", RULE, "--kind", "rule")
    queued, answers = threading.Event(), ["First.", "Second.", "Third."]
    server.script = lambda seen: queued.wait(90) and answers.pop(0)
    with Terminal(machine, machine.bin / "pi") as terminal:
        terminal.wait_for("gpt-5.4")
        terminal.send("Why is the logo blurry?", until="Somtumadded")
        wait_for(lambda: server.requests)
        machine.somtum("remember", "Thumbnails are stored as avif")
        terminal.send("How are thumbnails stored?", until="Steering")
        queued.set()
        terminal.wait_for("Second")
        terminal.send("/tree", until="SessionTree")
        terminal.type("logo")
        terminal.send(" blurry", until="(?i)summar")
        terminal.type("\r")
        terminal.wait_for("Navigated")
        terminal.send(" Say", until="Third")
    counts = [(seen.text.count(RULE), seen.text.count("as avif")) for seen in server.requests]
    assert counts[:2] == [(1, 0), (1, 1)] and [rules for rules, _ in counts[2:]] == [1]
    assert "First." not in server.requests[2].text


def test_a_session_whose_address_an_extension_set_is_not_extracted_elsewhere(machine, server):
    agent = pi.Pi(machine, server)
    machine.configure("extraction: {min_new_tokens: 0}")
    machine.somtum("init", "-y")
    machine.somtum("config", "set", "extraction.backend", "agent", "--global")
    proxy = f'export default (pi) => pi.registerProvider("mock", {{ baseUrl: "{server.url}/proxy/v1" }});'
    (agent.folder / "extensions/proxy.js").write_text(proxy)
    agent.ask("Why is the logo blurry?")
    machine.wait_until_idle()
    assert [seen.path for seen in server.requests] == ["/proxy/v1/chat/completions"]
    assert "an extension sets its address" in machine.somtum("routes").stdout.replace("\n", " ")


def test_a_call_never_goes_to_another_provider_that_has_the_model(machine, server):
    agent, backend = pi.Pi(machine, server), registry.backends()["pi-cli"]
    other = agent.provider(server) | {"baseUrl": f"{server.url}/other/v1", "models": [{"id": "small"}]}
    agent.providers(mock=agent.provider(server), other=other)
    (agent.folder / "settings.json").unlink()
    payer = backend.payer(Settings(), machine.environ)
    for model in (payer.model, "small", "other/small"):
        with contextlib.suppress(BackendError):
            backend.complete(Call(system="Be brief", prompt="Hello", max_output=50), model, payer, machine.environ)
    assert {seen.path for seen in server.requests} == {"/v1/chat/completions"}
