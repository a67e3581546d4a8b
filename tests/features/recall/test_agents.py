"""Recall through the real agents."""

import json

import pytest

from rig import codex, gptme
from rig.claude import Claude
from rig.machine import wait_for
from rig.model_server import Say
from rig.terminal import Terminal
from somtum.kit import fence

RULE, FIX = "Always use pnpm, never npm", "Run make db first"
FAILS = "sh fail.sh"


def set_up(machine, agent, *flags):
    machine.commit({"fail.sh": "echo 'connect ECONNREFUSED 127.0.0.1:5433' >&2; exit 3\n"})
    machine.somtum("init", "--agent", agent, "--backend", "local", *flags, "-y")
    machine.somtum("remember", "The test database is off", "--body", FIX, "--error", "ECONNREFUSED 127.0.0.1:5433")
    return machine.json("remember", RULE, "--kind", "rule")["id"]


def assert_each_came_in_time(server):
    first, second = (seen.text for seen in server.requests[:2])
    assert [RULE in block for name, block in fence.split(first)[1] if name == "rules"] == [True]
    assert FIX not in first and FIX in second
    assert not any("Somtum added" in seen.text for seen in server.requests)


def shown(claude, prompt, *flags):
    return claude.run("-p", "--output-format", "stream-json", "--verbose", *flags, stdin=prompt).stdout


@pytest.mark.parametrize("flags", [(), ("--one-shot",)])
def test_claude_code(machine, server, flags):
    claude = Claude(machine, server)
    set_up(machine, "claude-code", *flags)
    server.queue.append(Say(tools=[("Bash", {"command": FAILS})]))
    session = claude.ask("Add a GET endpoint", "--allowedTools", "Bash")["session_id"]
    assert_each_came_in_time(server)
    lines = claude.transcript(session).read_text().splitlines()
    assert sum("hook_system_message" in line and "Somtum added" in line for line in lines) == 2


def test_codex(machine, server):
    agent = codex.Codex(machine, server)
    set_up(machine, "codex")
    agent.trust()
    server.queue.append(codex.shell(FAILS))
    agent.ask("Add a GET endpoint")
    assert_each_came_in_time(server)


def test_codex_shows_the_users_line(machine, server):
    agent = codex.Codex(machine, server)
    set_up(machine, "codex")
    agent.trust()
    with agent.config.open("a") as config:
        config.write(f'\n[projects."{machine.project}"]\ntrust_level = "trusted"\n')
    with Terminal(machine, machine.bin / "codex", "--no-daemon", "Add a GET endpoint") as terminal:
        wait_for(lambda: 'Somtumadded"Alwaysusepnpm' in terminal.text)


def test_a_failure_in_codex_is_matched_by_words(machine, server):
    agent = codex.Codex(machine, server)
    set_up(machine, "codex", "--one-shot")
    machine.switch_off_brief()
    machine.somtum("remember", "The kiosk printer jams on glossy paper")
    agent.trust()
    server.queue += [codex.shell(f"echo 'error: kiosk printer jams'; exit {status}") for status in (0, 3)]
    agent.ask("Add a GET endpoint")
    assert ["glossy" in seen.text for seen in server.requests] == [False, False, True]


def test_gptme(machine, server):
    agent = gptme.Gptme(machine, server)
    set_up(machine, "gptme")
    server.queue += [gptme.block("shell", FAILS), gptme.block("complete")]
    done = agent.ask("Add a GET endpoint")
    assert_each_came_in_time(server)
    assert "Somtum added" in done.stdout + done.stderr


def test_the_somtum_command_answers_the_user_alone(machine, server):
    claude = Claude(machine, server)
    id = set_up(machine, "claude-code")[:8]
    assert f"{id}  {RULE} (in the brief: your rule)" in shown(claude, "/somtum why")
    assert "No memory starts with" in shown(claude, "/somtum pin it's $(odd)")
    assert f"Pinned {id}" in shown(claude, f"/somtum pin {id}") and machine.json("show", id)["pinned"]
    assert f"Forgot {id}" in shown(claude, f"/somtum forget {id}") and RULE not in json.dumps(machine.json("list"))
    assert not any("your rule)" in seen.text for seen in server.requests)
    machine.somtum("uninstall", "-y")
    assert not (claude.folder / "commands").exists()
