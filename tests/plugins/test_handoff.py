"""Work moves between the real agents. Each talks to the scripted server, which counts as a gateway of its own."""

import pytest

from rig import codex, gptme
from rig.model_server import Say

TASK = "Move the invoice export from CSV to Parquet"
FAILING = "ls no-such-schema.json"
HEADLESS = {"claude-code": ("-p", "go on"), "codex": ("exec", "go on"), "gptme": ("--non-interactive", "go on")}


@pytest.fixture
def agents(machine, drivers):
    machine.configure("extraction: {enabled: false}\nhistory: {enabled: true, across_routes: true}")
    machine.somtum("init", "-y")
    return {driver.name: driver for driver in drivers}


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("codex", "claude-code"), ("codex", "gptme")])
def test_a_half_done_task_reaches_the_next_agents_first_request_only_if_it_is_to_continue(agents, first, second):
    agents["codex"].approve_hooks()
    agents[first].ask(TASK, running=FAILING)
    request = agents[second].ask("Continue where I left off")[0].text
    note = request.partition("<somtum-handoff")[2].partition("</somtum-handoff>")[0]
    assert TASK in note and FAILING in note and request.count(TASK) == 1
    unrelated = agents[second].ask("Why is the logo blurry?")[0].text
    assert "There is a recent session here" in unrelated and "Parquet" not in unrelated and FAILING not in unrelated


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("codex", "claude-code"), ("codex", "gptme")])
def test_to_starts_the_agent_with_the_note_though_history_is_off(machine, server, agents, first, second):
    machine.configure("extraction: {enabled: false}")
    agents["codex"].approve_hooks()
    agents[first].ask(TASK, running=FAILING)
    machine.wait_until_idle()
    before, server.script = len(server.requests), lambda seen: f"Done.\n{gptme.COMPLETE}"
    done = machine.somtum("handoff", "--to", second, "--", *HEADLESS[second])
    assert any(TASK in seen.text.partition("<somtum-handoff")[2] for seen in server.requests[before:][:2])
    assert "did not get" not in done.stderr
    machine.wait_until_idle()
    assert TASK.encode() not in machine.stored_bytes()


def test_codex_with_untrusted_hooks_gets_the_note_only_through_the_tool(machine, server, agents):
    machine.configure("extraction: {enabled: false}")
    agents["claude-code"].ask(TASK)
    before = len(server.requests)
    assert "did not get the note" in machine.somtum("handoff", "--to", "codex", "--", "exec", "go on").stderr
    server.queue = [codex.shell("sleep 3"), codex.script("text(await tools.mcp__somtum__history({}))")]
    [session] = agents["claude-code"].harness.transcripts()
    machine.somtum("handoff", session.stem, "--to", "codex", "--", "exec", "go on")
    assert [TASK in seen.text for seen in server.requests[before:]] == [False, False, False, True]


def test_each_agent_finds_an_old_fix_after_its_transcript_was_deleted(machine, server, agents):
    agents["claude-code"].ask("The queue tests are flaky", running="echo Fixed by starting Redis on port 6380")
    machine.wait_until_idle()
    for path in list(agents["claude-code"].harness.transcripts()):
        path.unlink()
    query = "flaky queue tests"
    server.queue = [Say(tools=[("mcp__somtum__history", {"query": query})])]
    agents["claude-code"].agent.ask("How did we fix it?", "--allowedTools", "mcp__somtum__history")
    assert "port 6380" in server.requests[-1].text
    server.queue = [
        codex.shell("sleep 3"),
        codex.script(f'text(await tools.mcp__somtum__history({{query: "{query}"}}))'),
    ]
    agents["codex"].agent.ask("How did we fix it?")
    assert "port 6380" in server.requests[-1].text
    server.queue = [gptme.block("somtum history", query), gptme.COMPLETE]
    agents["gptme"].agent.ask("How did we fix it?")
    assert "port 6380" in server.requests[-1].text


@pytest.mark.parametrize("name", ["claude-code", "codex", "copilot", "gemini", "opencode", "pi"])
def test_each_agent_marks_the_commands_that_it_runs(machine, new_driver, name):
    driver, seen = new_driver(name), machine.project / "variables"
    driver.ask("List the variables", running=f"sh -c 'env > {seen}'")
    assert f"\n{driver.harness.shell_variable}=" in f"\n{seen.read_text()}"
