import json
import time

import pytest

from rig.model_server import Say

INIT = ("init", "-y", "--agent", "claude-code", "--backend", "local")


@pytest.fixture
def settings(machine):
    (machine.home / ".claude").mkdir(exist_ok=True)
    return machine.home / ".claude" / "settings.json"


def test_the_real_claude_code_shows_it_and_its_limits_are_recorded(machine, claude, server):
    machine.somtum(*INIT, "--statusline")
    resets_at = int(time.time()) + 7200
    server.headers = {
        "anthropic-ratelimit-unified-5h-utilization": "0.42",
        "anthropic-ratelimit-unified-5h-reset": resets_at,
    }
    server.headers["anthropic-ratelimit-unified-status"] = "allowed"
    server.script = lambda seen: Say("Done.", input=0, cache_write=100_000, output=0)
    with claude.terminal("--model", "claude-sonnet-4-6", "Hello") as terminal:
        terminal.wait_for(r"100Kcontext·\$0\.38session·\$0\.38today·5h42%")
    [window] = machine.json("limits")
    assert (window["agent"], window["used_percent"], window["resets_at"]) == ("claude-code", 42, resets_at)


def test_it_is_added_only_when_asked_for_and_stays_until_uninstall(machine, settings):
    settings.write_text("{}\n")
    machine.somtum(*INIT)
    assert "statusLine" not in json.loads(settings.read_text())
    machine.somtum(*INIT, "--statusline")
    machine.somtum(*INIT)
    command = json.loads(settings.read_text())["statusLine"]["command"]
    assert machine.run("sh", "-c", command, stdin='{"session_id": "s"}').stdout == "$0.00 session · $0.00 today\n"
    machine.somtum("uninstall")
    assert json.loads(settings.read_text()) == {}


@pytest.mark.parametrize("command", ["~/line.sh", "tee log | python -P -m somtum statusline"])
def test_the_users_own_is_never_replaced_or_removed(machine, settings, command):
    own = {"statusLine": {"type": "command", "command": command}}
    settings.write_text(json.dumps(own))
    for _ in range(2):
        assert "Your own status line was left alone" in machine.somtum(*INIT, "--statusline").stdout
    machine.somtum("uninstall")
    assert json.loads(settings.read_text()) == own


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_init_says_when_a_projects_status_line_hides_it(machine, settings, name):
    own = json.dumps({"statusLine": {"type": "command", "command": "./line.sh"}})
    machine.commit({f".claude/{name}": own})
    assert f"left alone, in {machine.project}/.claude/{name}" in machine.somtum(*INIT, "--statusline").stdout
    assert (machine.project / ".claude" / name).read_text() == own
    assert "somtum statusline" in json.loads(settings.read_text())["statusLine"]["command"]
