import time

import pytest

from rig.machine import SOMTUM
from rig.sessions import Session
from rig.terminal import Terminal
from somtum.store import history

SAID = "The walrus importer needs a retry"


def is_on(machine):
    return machine.json("config", "get", "history.enabled")


def test_a_first_init_with_yes_lists_the_projects_and_starts_indexing(machine, project):
    session = Session(machine).user(SAID)
    shown = machine.somtum("init", "-y", "--backend", "local").stdout
    assert f"{machine.project}: 1 session, {time.strftime('%Y-%m-%d')}" in shown and "any of your agents" in shown
    machine.wait_until_idle()
    assert history.get("claude-code", session.id).title == SAID


def test_yes_does_not_agree_in_a_later_init(machine):
    (machine.home / ".claude").mkdir()
    machine.somtum("init", "-y", "--backend", "local")
    machine.somtum("config", "unset", "history.enabled", "--global")
    machine.somtum("uninstall")
    assert "It is off" in machine.somtum("init", "-y").stdout
    (machine.somtum_home / "history.asked").unlink()  # As after an upgrade.
    machine.somtum("init", "-y")
    assert not is_on(machine)


@pytest.mark.parametrize("scope", [["--global"], []])
def test_yes_never_reverses_an_explicit_off(machine, project, scope):
    Session(machine).user(SAID)
    machine.somtum("config", "set", "history.enabled", "false", *scope)
    assert str(machine.project) not in machine.somtum("init", "-y", "--backend", "local").stdout
    machine.wait_until_idle()
    assert not is_on(machine) and history.listed(None) == []


@pytest.mark.parametrize(("reply", "on"), [("y", True), ("", False)])
def test_init_asks_about_history_separately(machine, reply, on):
    with Terminal(machine, SOMTUM, "init", "--backend", "local") as terminal:
        terminal.wait_for("Setthisup")
        terminal.type("y\n")
        terminal.wait_for("Turnhistoryon")
        terminal.type(f"{reply}\n")
        terminal.wait_for("Itison|Itstaysoff")
    assert is_on(machine) == on


def test_switching_it_off_offers_to_erase_it(machine, on, found):
    Session(machine).user(SAID)
    assert found("walrus")
    assert "somtum history forget --all" in machine.somtum("config", "set", "history.enabled", "false").stdout
    assert history.listed(None) and found("walrus") == []
    with Terminal(machine, SOMTUM, "config", "set", "history.enabled", "false") as terminal:
        terminal.wait_for("Erasethemforgood")
        terminal.type("y\n")
        terminal.wait_for("Erased1session")
    machine.somtum("config", "set", "history.enabled", "true")
    assert found("walrus") == [] and history.listed(None) == []
