"""Whole sessions of the real Claude Code."""

import json
from importlib.metadata import version

import pytest
from msgspec.structs import replace

from rig.claude import tool_results
from rig.model_server import Say
from rig.programs import REPOSITORY
from rig.sessions import answer, fact, is_extraction
from somtum.runtime import installation
from somtum_claude_code.harness import ClaudeCode
from somtum_claude_code.install import Installer

PLUGIN = REPOSITORY / "plugins" / "claude_code"
MEMORY = "Deploy the billing service with blue-green switches"
QUESTION = "How do I deploy the billing service?"
NO_EXTRACTION = ("--backend", "local")


def use(tool, **arguments):
    return Say(tools=[(tool, arguments)])


@pytest.mark.parametrize("backend", ["anthropic", "claude-cli"])
def test_what_one_session_settles_reaches_the_next_and_is_metered(machine, claude, server, backend):
    settled = "We deploy the billing service with blue-green switches, since restarts drop payments."
    found = answer(fact(MEMORY, settled))
    extracted = Say(found) if backend == "anthropic" else Say(tools=[("StructuredOutput", json.loads(found))])
    server.script = lambda seen: extracted if is_extraction(seen) else "Done."
    server.queue.append(" ".join(f"Step {number} of the rollout went as planned." for number in range(80)))
    machine.configure("injection: {brief_tokens: 0}")  # Or every session gets the title, and word of the one before.
    machine.somtum("init", "-y", *(["--backend", backend] if backend == "anthropic" else []))

    claude.ask(settled)
    machine.wait_until_idle()
    for prompt, expected in ((QUESTION, True), ("Rename the colour picker widget", False)):
        claude.ask(prompt)
        assert (MEMORY in server.requests[-1].text, "<somtum-" in server.requests[-1].text) == (expected, expected)
        machine.wait_until_idle()

    [extraction] = filter(is_extraction, server.requests)
    ledger = machine.json("stats")["ledger"]
    assert (ledger["extraction"]["calls"], ledger["extraction"]["tokens"]) == (1, extraction.answer.total)
    assert ledger["injected"]["prompts"] == 1
    assert len(machine.json("sessions")) == 3
    assert machine.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("mode", ["--resident", "--one-shot"])
def test_memories_come_once_by_prompt_pin_read_and_edit_and_again_after_a_compaction(machine, claude, server, mode):
    machine.switch_off_brief()
    machine.commit({"a.py": "a = 1\n", "b.py": "b = 1\n"})
    tied = [{"title": "Alpha is generated", "files": ["a.py"]}, {"title": "Beta is frozen", "files": ["b.py"]}]
    memories = [{"title": MEMORY}, {"title": "Speak plainly", "pinned": True}, *tied]
    machine.somtum("import", "-", stdin=json.dumps(memories))
    machine.somtum("init", "-y", mode, *NO_EXTRACTION)
    read = use("Read", file_path=str(machine.project / "a.py"))
    edit = use("Edit", file_path=str(machine.project / "b.py"), old_string="1", new_string="2")

    def counts(seen):
        return [seen.text.count(memory["title"]) for memory in memories]

    server.queue += [read, edit, "Done.", read, "Done.", "<summary>Worked.</summary>", read]
    session = claude.ask(QUESTION, "--allowedTools", "Edit")["session_id"]
    for prompt in (QUESTION, "/compact", QUESTION):
        claude.ask(prompt, "--resume", session)

    assert [counts(seen) for seen in server.requests[:3]] == [[1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]
    assert counts(server.requests[4]) == [1, 1, 1, 1]
    assert counts(server.requests[-1]) == [1, 1, 1, 0]


def test_a_subagent_gets_the_pins_in_its_own_context(machine, claude, server):
    machine.somtum("remember", "Speak plainly", "--pin")
    machine.somtum("init", "-y", *NO_EXTRACTION)
    server.queue.append(
        use("Agent", description="Look", prompt="Look around", subagent_type="general-purpose", run_in_background=False)
    )
    claude.ask("Go", "--allowedTools", "Agent")
    assert [seen.text.count("Speak plainly") for seen in server.requests] == [1, 1, 1]


def test_the_model_recalls_through_the_tool_and_is_never_shown_the_hook(machine, claude, server):
    machine.somtum("remember", MEMORY)
    machine.somtum("init", "-y", *NO_EXTRACTION)
    server.queue.append(use("mcp__somtum__recall", query="billing deploy"))
    claude.ask("Hello", "--allowedTools", "mcp__somtum__recall")
    assert MEMORY in str(tool_results(server.requests[-1]))
    # On a busy machine, the first request may go out before the server's tools are listed.
    assert "mcp__somtum__get" in server.requests[-1].text
    assert not any("mcp__somtum__hook" in seen.text for seen in server.requests)


def test_killing_the_resident_process_breaks_nothing_and_the_session_is_still_captured(machine, claude, server):
    def kill_it_and_read(seen):
        [resident] = [process for process in machine.processes() if "mcp" in process.cmdline()]
        resident.kill()
        server.script = lambda seen: "Done."
        return use("Read", file_path=str(machine.project / "README.md"))

    machine.somtum("init", "-y", *NO_EXTRACTION)
    server.script = kill_it_and_read
    turns = [{"type": "user", "message": {"role": "user", "content": text}} for text in ("First", "Second")]
    streaming = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    claude.run("-p", *streaming, stdin="".join(json.dumps(turn) + "\n" for turn in turns))

    assert "# project" in str(tool_results(server.requests[-1])) and "Second" in server.requests[-1].text
    machine.wait_until_idle()
    assert [session["state"] for session in machine.json("sessions")] == ["captured"]


@pytest.mark.parametrize("mode", ["--resident", "--one-shot"])
def test_a_home_elsewhere_reaches_the_hooks_and_only_its_outputs_may_be_read(machine, claude, server, mode):
    home = machine.home / "my [own] home"
    elsewhere = {"env": {"SOMTUM_HOME": str(home)}}
    machine.somtum("remember", MEMORY, **elsewhere)
    machine.somtum("config", "set", "large_outputs.enabled", "true", "--global", **elsewhere)
    machine.somtum("init", "-y", mode, *NO_EXTRACTION, **elsewhere)
    (home / "outputs").mkdir(exist_ok=True)
    (home / "outputs" / "saved.txt").write_text("saved text")
    server.queue += [use("Read", file_path=str(home / name)) for name in ("outputs/saved.txt", "config.yaml")]

    result = claude.ask(QUESTION)

    assert MEMORY in server.requests[0].text and "saved text" in server.requests[1].text
    assert [each["tool_input"]["file_path"] for each in result["permission_denials"]] == [str(home / "config.yaml")]
    machine.wait_until_idle()
    assert not machine.somtum_home.exists()


@pytest.mark.parametrize("with_init", [False, True])
def test_the_plugin_adds_text_once_with_or_without_init(machine, claude, server, with_init):
    machine.somtum("import", "-", stdin=json.dumps([{"title": MEMORY}, {"title": "Speak plainly", "pinned": True}]))
    claude.run("plugin", "marketplace", "add", REPOSITORY)
    claude.run("plugin", "install", "somtum@somtum")
    if with_init:
        machine.somtum("init", "-y", *NO_EXTRACTION)
    server.queue += ["Done.", "<summary>Worked.</summary>"]
    session = claude.ask(QUESTION)["session_id"]
    for prompt in ("/compact", QUESTION):
        claude.ask(prompt, "--resume", session)
    for seen in (server.requests[0], server.requests[-1]):
        assert (seen.text.count(MEMORY), seen.text.count("Speak plainly")) == (1, 1)


def test_the_plugin_is_valid_and_in_step_with_init(claude):
    for folder in (PLUGIN, REPOSITORY):
        claude.run("plugin", "validate", folder)
    installer, setup = Installer(ClaudeCode()), replace(installation.setup(), outputs=REPOSITORY)
    command = installer.process(["somtum"], {"SOMTUM_CLAUDE_PLUGIN": "1"})
    hooks = installer.entries(installer.hooks(setup, resident=True), command, "plugin:somtum:somtum")
    assert json.loads((PLUGIN / "hooks/hooks.json").read_text()) == {"hooks": hooks}
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == version("somtum")
