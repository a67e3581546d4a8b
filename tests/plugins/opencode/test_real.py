from rig import opencode
from rig.machine import wait_for
from rig.model_server import Say
from rig.terminal import Terminal
from somtum import Turn, registry

RULE = "Always round invoices half even"
UNDONE = "Never use floats for money"
KNOWN = "Never commit to main"
CODE = "".join(f"def step_{n}(cents):\n" + f"    cents = cents * {n} + 1  # the body\n" * 20 for n in range(10))


def test_a_session_in_a_terminal_with_a_subagent_and_an_undo_and_file_gating_in_the_next(machine, server):
    agent, harness = opencode.OpenCode(machine, server), registry.harness("opencode")
    machine.commit({"steps.py": CODE})
    machine.configure("extraction: {backend: local}\nfile_gating: {enabled: true}")
    machine.somtum("init", "-y")
    machine.somtum("remember", KNOWN, "--kind", "rule")
    task = Say(tools=[("task", {"description": "Look", "prompt": "Never skip a line", "subagent_type": "explore"})])
    steps = [agent.read("steps.py"), task, "Looked.", "Understood.", "Certainly.", "Fresh.", "Reworded."]
    server.script = lambda seen: steps.pop(0) if seen.body.get("tools") else "A title"
    with Terminal(machine, machine.bin / "opencode") as terminal:
        terminal.wait_for("gpt-5.4")
        terminal.send(f"{RULE}.", until="Somtum.*Understood")
        terminal.send(f"{UNDONE}.", until="Certainly")
        terminal.send("/undo", until="reverted")
        terminal.type("\x03")  # The undone prompt is back in the editor.
        terminal.send("/new", until="Askanything")
        terminal.send("Hello again", until="Fresh")
        terminal.send("/undo", until="reverted")
        terminal.send(" please", until="Reworded")  # Its brief went with the first prompt.
        wait_for(lambda: len(machine.json("list")) > 1)  # The new session ended the first.
        terminal.type("\x04")
        machine.wait_until_idle()
    asked = [seen for seen in server.requests if seen.body.get("tools")]
    assert [seen.text.count(KNOWN) for seen in asked] == [1] * 7
    assert {each["title"]: each["verified"] for each in machine.json("list") if each["agent"]} == {RULE: True}
    [helper] = (each for each in map(harness.describe, harness.transcripts()) if each.subagent)
    main = harness.describe(helper.path.with_name(helper.session))
    assert harness.subagents(main) == [helper.path]
    kinds = [[each.kind for each in harness.read(one.path) if isinstance(each, Turn)][:2] for one in (main, helper)]
    assert kinds == [["prompt", "added"], ["relayed", "added"]]
    totals, paid = machine.json("usage")["totals"], sum(seen.answer.total for seen in asked)
    # OpenCode has deleted one request, perhaps before it was counted.
    assert totals["input"] + totals["output"] in (paid, paid - asked[-2].answer.total)

    steps += [agent.read("steps.py"), agent.read("steps.py"), "Done."]
    agent.ask("Look again")
    gated, whole = (seen.text for seen in server.requests[-2:])
    assert "step_9" in gated and "# the body" not in gated and "# the body" in whole
