"""What a rewind takes out of the real Claude Code's context is given again."""

import time

import pytest

from rig.machine import InProcess, wait_for
from rig.model_server import Say
from rig.sessions import Session
from somtum import Turn
from somtum.sessions.reader import Reading

FIRST, SECOND = "Invoices are numbered by year", "Thumbnails are stored as avif"
PINNED = "Never commit to main"


def rewind(terminal, prompts):
    terminal.send("/rewind", until=r"\(current\)")
    terminal.press("\x1b[A" * prompts + "\r", until="Restoreconversation")
    terminal.press("\r", until="❯How")


@pytest.mark.parametrize(("mode", "pins"), [("--resident", 1), ("--one-shot", 0)])
def test_a_reworded_prompt_gets_its_memories_at_the_next_event(machine, claude, server, mode, pins):
    """With no pin, the session starts with no text, and its transcript shows a rewind to the start in another way."""
    machine.configure("extraction: {enabled: false}\ninjection: {brief_tokens: 0}")
    machine.somtum("init", "-y", mode)
    for memory in ([FIRST], [SECOND], *[[PINNED, "--pin"]] * pins):
        machine.somtum("remember", *memory)
    tool = Say(tools=[("Bash", {"command": "echo hi"})])
    steps = ["Alpha.", "Bravo.", tool, tool, "Charlie.", "Delta.", "Echo.", "Foxtrot."]

    def script(seen):
        if not seen.body.get("tools"):
            return "A title"
        if steps[0] is tool:  # Claude Code writes the prompt a moment after sending it, and no model is that fast.
            wait_for(lambda: "? Again" in claude.transcript("*").read_text())
        return steps.pop(0)

    server.script = script
    with claude.terminal("--permission-mode", "default") as terminal:
        terminal.wait_for("forshortcuts")
        terminal.send("How are invoices numbered?", until="Alpha.*done")
        terminal.send("How are thumbnails stored?", until="Bravo.*done")
        rewind(terminal, 1)
        terminal.send(" Again", until="Charlie.*done")
        rewind(terminal, 2)
        terminal.send(" Anew", until="Delta.*done")
        terminal.send("Go ahead", until="Echo.*done")
        terminal.send("So how are invoices numbered?", until="Foxtrot")
    asked = [seen.text for seen in server.requests if seen.body.get("tools")]
    assert [text.count(SECOND) for text in asked] == [0, 1, 0, 1, 1, 0, 0, 0]
    assert [text.count(FIRST) for text in asked] == [1, 1, 1, 1, 1, 0, 1, 1]
    assert {text.count(PINNED) for text in asked} == {pins}
    kept = [record.text for record in Reading("claude-code", claude.transcript("*")) if isinstance(record, Turn)]
    assert "Delta." in kept and not {"Alpha.", "Bravo.", "Charlie."} & set(kept)


def test_a_rewind_to_the_first_prompt_brings_the_rest_of_the_brief_again_and_only_once(machine, project):
    machine.configure("extraction: {enabled: false}")
    machine.somtum("remember", PINNED, "--pin")
    session, hooks = Session(machine), InProcess(machine)
    where = {"session": session.id, "transcript_path": str(session.path)}
    session.added(hooks.added("SessionStart", **where))
    machine.somtum("remember", FIRST)

    def ask(prompt):
        session.user(prompt).agent("OK.")
        time.sleep(0.002)  # A transcript's times are in milliseconds.
        return hooks.prompt(prompt, **where)

    assert FIRST in ask("Tidy the footer") and not ask("Tidy the header")
    session.rewind(2)
    assert FIRST in (again := ask("Tidy the menu")) and PINNED not in again and not ask("Tidy the sidebar")
