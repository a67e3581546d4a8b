"""Whole sessions of the real Codex, with Somtum's hooks approved."""

import contextlib
import json

import psutil
import pytest

from rig import programs
from rig.codex import script, shell
from rig.machine import wait_for
from rig.model_server import Say
from rig.sessions import answer, fact, is_extraction

FACT = "The invoice queue runs on Redis streams"
QUESTION = "What does the invoice queue run on?"


def set_up(codex, *flags):
    codex.machine.configure("extraction: {min_new_tokens: 0}")
    codex.machine.somtum("init", "--agent", "codex", "-y", *flags)
    codex.trust()
    codex.server.script = lambda seen: answer() if is_extraction(seen) else "Done."


def running(machine, argument):
    found = []
    for process in machine.processes():
        with contextlib.suppress(psutil.Error):
            found += [process] if argument in process.cmdline() else []
    return found


def asked(server):
    """The agent's own requests."""
    return [seen for seen in server.requests if not is_extraction(seen)]


@pytest.mark.parametrize("mode", ["--resident", "--one-shot"])
def test_a_fact_from_one_session_reaches_the_next_and_is_paid_for_once(codex, machine, server, mode):
    set_up(codex, mode)
    server.queue = [f"{FACT}.", answer(fact(FACT, FACT))]
    codex.ask("Pick a queue")
    machine.wait_until_idle()
    (extraction,) = filter(is_extraction, server.requests)
    assert machine.json("stats")["ledger"]["extraction"]["tokens"] == extraction.answer.total
    assert len(codex.rollouts()) == 1
    codex.ask(QUESTION)
    assert asked(server)[-1].text.count(FACT) == 1
    assert machine.git("status", "--porcelain") == ""


def test_the_agent_recalls_through_its_tool_and_that_is_not_captured(codex, machine, server):
    set_up(codex)
    machine.switch_off_brief()
    machine.somtum("remember", FACT)
    # Codex sends its first request without the tools of a server that took over a second to start.
    server.queue = [shell("ls"), script('text(await tools.mcp__somtum__recall({query: "invoice queue"}))')]
    codex.ask("hello")
    assert [FACT in seen.text for seen in asked(server)] == [False, False, True]
    machine.wait_until_idle()
    assert is_extraction(server.requests[-1])
    assert FACT not in server.requests[-1].text.rpartition("<somtum-digest>")[2]


def test_a_files_memories_come_with_its_first_read_or_edit(codex, machine, server):
    set_up(codex)
    machine.switch_off_brief()
    machine.commit({"src/a.py": "a = 1\n", "src/b.py": "b = 1\n"})
    machine.somtum("remember", "Zebras come first", "--file", "src/a.py")
    machine.somtum("remember", "Yaks come last", "--file", "src/b.py")
    patch = "*** Begin Patch\n*** Update File: src/b.py\n@@\n-b = 1\n+b = 2\n*** End Patch"
    server.queue = [shell("cat src/a.py"), shell("head src/a.py"), script(f"await tools.apply_patch({patch!r})")]
    codex.ask("go on")
    counts = [(seen.text.count("Zebras"), seen.text.count("Yaks")) for seen in asked(server)]
    assert counts == [(0, 0), (1, 0), (1, 0), (1, 1)]


def test_a_pin_comes_again_after_a_compaction(codex, machine, server):
    set_up(codex)
    machine.somtum("config", "set", "extraction.backend", "local")
    machine.somtum("remember", FACT, "--pin")
    server.queue = [Say(tools=shell("ls").tools, input=90_000), "A summary."]
    codex.ask("hello", "-c", "model_auto_compact_token_limit=60000")
    assert "A summary." in server.requests[-1].text
    assert [seen.text.count(FACT) for seen in server.requests] == [1, 1, 1]


def test_killing_the_resident_process_breaks_no_prompt(codex, machine, server):
    set_up(codex)

    def kill_then_read(seen):
        (resident,) = running(machine, "mcp")
        resident.kill()
        server.script = lambda seen: answer() if is_extraction(seen) else "Done."
        return shell("cat README.md")

    server.script = kill_then_read
    assert "turn.completed" in codex.ask("hello").stdout
    assert "# project" in asked(server)[-1].text
    machine.wait_until_idle()
    assert [session["state"] for session in machine.json("sessions")] == ["captured"]


def test_a_disabled_session_gets_nothing_and_gives_nothing(codex, machine, server):
    set_up(codex)
    machine.somtum("remember", FACT, "--pin")
    codex.ask(QUESTION, env={"SOMTUM_DISABLE": "1"})
    machine.somtum("backfill", "-y")
    (seen,) = server.requests
    assert FACT not in seen.text
    assert [session["state"] for session in machine.json("sessions")] == ["disabled"]


def test_each_terminal_has_its_own_somtum_disable_under_the_shared_server(codex, machine, server):
    set_up(codex)
    machine.somtum("remember", FACT)
    machine.put_on_path(programs.system_program("ps"))
    codex.config.write_text(codex.config.read_text() + f'\n[projects."{machine.project}"]\ntrust_level = "trusted"\n')
    tmux = [programs.system_program("tmux"), "-S", machine.folder / "t"]
    machine.run(*tmux, "new-session", "-d", "-s", "idle", "sleep 600")

    def given_the_memory(name, disable):
        prompt = f"{QUESTION} ({name})"
        machine.run(*tmux, "new-session", "-d", "-s", name, "env", f"SOMTUM_DISABLE={disable}", "codex", prompt)
        wait_for(lambda: "Done." in machine.run(*tmux, "capture-pane", "-p", "-t", name).stdout)
        assert running(machine, "--managed-daemon")
        pid = int(machine.run(*tmux, "list-panes", "-t", name, "-F", "#{pane_pid}").stdout)
        terminal = next(process for process in machine.processes() if process.pid == pid)
        terminal.kill()
        wait_for(lambda: terminal not in machine.processes())
        return any(FACT in seen.text for seen in server.requests if prompt in seen.text)

    assert [given_the_memory("first", 1), given_the_memory("second", 0)] == [False, True]
    machine.run(*tmux, "new-session", "-d", "-s", "restart", "codex app-server daemon stop")
    wait_for(lambda: not running(machine, "--managed-daemon"))
    assert [given_the_memory("third", 0), given_the_memory("fourth", 1)] == [True, False]
    sessions = machine.json("sessions")
    assert sum(session["state"] == "disabled" for session in sessions) == 2, json.dumps(sessions)
