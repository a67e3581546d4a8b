"""A fork copies its parent's context, so it must not be given the same text again."""

import pytest

from rig.terminal import Terminal
from somtum import Event
from somtum.model import Fork
from somtum.store import ledger

RULE = "Always round invoices half even"
LATER = "Thumbnails are stored as avif"


def fork(machine, driver, session, prompt):
    if driver.name == "claude-code":
        driver.agent.ask(prompt, "--resume", session, "--fork-session")
    elif driver.name == "codex":
        driver.agent.ask(prompt, "fork", session)
    elif driver.name == "copilot":
        driver.server.queue = ["Forked answer"]
        with Terminal(machine, machine.bin / "copilot", "--resume", session, env={"COPILOT_ALLOW_ALL": "true"}) as tui:
            tui.wait_for("Alldone")
            tui.send("/fork", until="Forkedfrom")
            tui.send(prompt, until="Forkedanswer")
    else:
        driver.agent.ask(prompt, *driver.agent.fork(session))
    return driver.server.requests[-1].text


@pytest.mark.parametrize("driver", ["claude-code", "codex", "copilot", "pi", "opencode"], indirect=True)
def test_a_real_fork_has_the_brief_once_and_still_gets_what_is_new(machine, driver):
    machine.configure("extraction: {enabled: false}")
    machine.somtum("init", "-y")
    machine.somtum("remember", RULE, "--kind", "rule")
    driver.approve_hooks()
    driver.ask("Why is the logo blurry?")
    [session] = (driver.harness.describe(path).session for path in driver.harness.transcripts())
    machine.somtum("remember", LATER)
    request = fork(machine, driver, session, "How are thumbnails stored?")
    assert "logo blurry" in request and (request.count(RULE), request.count(LATER)) == (1, 1)
    assert len(list(driver.harness.transcripts())) == 2 and " error " not in machine.log()


def test_a_fork_holds_only_what_came_between_the_compaction_and_its_last_turn(project):
    def context(session):
        return Event(agent="pi", session=session, directory=str(project.root))

    items = [ledger.Item("memories", f"m{at}", "", 30, dropped=at == 4, call="", at=at) for at in range(1, 7)]
    ledger.write_items(project.id, context("parent"), items)
    before = ledger.item_counts(project.id), ledger.uses(project.id)
    copied = Fork(session="parent", since=1.5, until=5.5)
    assert [ledger.copy_to_fork(project.id, context("fork"), copied) for _ in range(2)] == [True, False]
    assert [item.key for item in ledger.in_context(context("fork"))] == ["m2", "m3", "m5"]
    assert (ledger.item_counts(project.id), ledger.uses(project.id)) == before
