"""No edit is lost, and a button does what it said, or nothing."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from rig.dashboard import hold_still, press
from rig.machine import wait_for
from rig.statements import captured, current, typed
from somtum.memory import editing
from somtum.reports import explain
from somtum.store import memories


@pytest.fixture
def id(project):
    return typed(project, "Deploy on Tuesdays", body="Ask Ann").memory.id


def refused(page, button="Save"):
    """Returns the alert. The browser logs each answer that is not a success."""
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_role("alert")).not_to_be_empty()
    assert page.faults and all("Failed to load resource" in fault for fault in page.faults)
    page.faults.clear()
    return page.get_by_role("alert")


def test_two_tabs_and_the_command_line_each_keep_their_change(machine, project, id, serve, page):
    address, other = serve().url("/memory/edit", id=id), page.context.new_page()
    page.goto(address)
    other.goto(address)
    page.get_by_label("Body").fill("Ask Bob")
    page.get_by_label("Commands").fill("make deploy")
    page.get_by_label("Errors").fill("deploy window closed")
    press(page, "Save")
    machine.somtum("edit", id, "--kind", "rule", "--tag", "ops", "--file", "README.md", "--pin")
    other.get_by_label("Title").fill("Deploy on Mondays")
    press(other, "Save")
    saved = memories.get(project.id, id)
    assert (saved.title, saved.body, saved.kind, saved.pinned) == ("Deploy on Mondays", "Ask Bob", "rule", True)
    assert (saved.tags, saved.files) == (("ops",), ("README.md",))
    assert (saved.commands, saved.errors) == (("make deploy",), ("deploy window closed",))


def test_a_field_that_both_changed_shows_both_and_can_then_be_saved(project, id, serve, page):
    page.goto(serve().url("/memory/edit", id=id))
    page.get_by_label("Body").fill("Ask Bob")
    editing.edit(project, id, body="Ask Cy", title="Deploy on Mondays")
    expect(refused(page)).to_contain_text("Ask Cy")
    expect(page.get_by_label("Body")).to_have_value("Ask Bob")
    assert memories.get(project.id, id).body == "Ask Cy"
    press(page, "Save")
    assert (memories.get(project.id, id).title, memories.get(project.id, id).body) == ("Deploy on Mondays", "Ask Bob")


def test_a_body_that_a_form_cannot_show_exactly_is_left_alone_or_edited(project, serve, page):
    id = typed(project, "Colours", body="red \x1b[31m\r\nnext").memory.id
    body, address = memories.get(project.id, id).body, serve().url("/memory/edit", id=id)
    for label, text in (("Title", "Colour codes"), ("Body", "plain")):
        assert memories.get(project.id, id).body == body
        page.goto(address)
        page.get_by_label(label).fill(text)
        press(page, "Save")
    assert memories.get(project.id, id).body == "plain"


def test_a_draft_outlasts_the_server_and_holds_no_secret(machine, project, id, serve, page):
    site, secret = serve(), "ghp_" + "a1B2c3" * 6
    hold_still(page).goto(site.url("/memory/edit", id=id))
    page.get_by_label("Body").fill(f"A long explanation {secret}")
    wait_for(lambda: page.wait_for_timeout(20) or list(machine.somtum_home.glob("drafts/[!.]*")))
    site.stop()
    expect(refused(page)).to_contain_text("has stopped")
    expect(page.get_by_label("Body")).to_have_value(f"A long explanation {secret}")
    assert secret.encode() not in machine.stored_bytes()
    editing.edit(project, id, title="Deploy on Mondays")
    page.goto(serve().url("/memory", id=id))
    page.get_by_role("link", name="Open the draft").click()
    press(page, "Save")
    saved = memories.get(project.id, id)
    assert (saved.title, saved.body) == ("Deploy on Mondays", "A long explanation [redacted]")
    assert not list(machine.somtum_home.glob("drafts/*"))


def test_leaving_is_questioned_when_the_tab_has_the_only_copy(id, serve, page):
    site = serve()
    hold_still(page).goto(site.url("/memory/edit", id=id))
    site.stop()
    page.get_by_label("Body").click()
    with page.expect_event("requestfailed"):
        page.keyboard.type("!")
    refused(page)
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()
    page.faults.clear()


def test_cancel_and_purge_erase_a_draft(machine, project, id, serve, page):
    site = serve()
    hold_still(page).goto(site.url("/memory/edit", id=id))  # Or it would poll the server after that has stopped.
    page.get_by_label("Body").fill("Zebras")
    press(page, "Cancel")
    assert b"Zebras" not in machine.stored_bytes()
    site.fetch(site.path("/memory/draft", id=id), {"body": "Zebras"})
    assert b"Zebras" in machine.stored_bytes()
    site.stop()
    editing.purge(project, editing.forget(project, [memories.get(project.id, id)]))
    assert b"Zebras" not in machine.stored_bytes()


def test_a_draft_of_a_memory_that_was_forgotten_meanwhile_can_bring_it_back(project, id, serve, page):
    page.goto(serve().url("/memory/edit", id=id))
    page.get_by_label("Body").fill("Ask Bob")
    editing.forget(project, [memories.get(project.id, id)])
    expect(refused(page)).to_contain_text("was forgotten")
    press(page, "Restore and save")
    assert (memories.get(project.id, id).body, current(project)) == ("Ask Bob", {"Deploy on Tuesdays"})


def test_an_edit_keeps_the_evidence_and_the_session_and_history_dates_each_wording(project, serve, page):
    memory = captured(project, "The queue runs on Redis", quote="we moved the queue to Redis").memory
    memories.save([replace(memory, created_at=datetime(2025, 3, 4, 12, tzinfo=UTC))])
    editing.edit(project, memory.id, pinned=True)
    page.goto(serve().url("/memory", id=memory.id))
    expect(page.locator("#history li")).to_contain_text(["Mar 2025"])
    for title in ("The queue runs on Redis.", "Jobs wait in Valkey"):
        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Title").fill(title)
        press(page, "Save")
        expect(page.locator("#evidence")).to_contain_text("we moved the queue to Redis")
        expect(page.get_by_role("link", name="s1")).to_be_visible()
    expect(page.locator("#evidence")).to_contain_text("for an earlier wording")
    assert ["Mar 2025" in text for text in page.locator("#history li").all_inner_texts()] == [True, False, False]


def test_restore_from_an_old_tab_does_not_undo_a_replacement(project, id, serve, page):
    editing.forget(project, [memories.get(project.id, id)])
    hold_still(page).goto(serve().url("/memory", id=id))
    editing.restore(project, id)
    typed(project, "Deploy on Mondays", replaces=id)
    press(page, "Restore")
    assert current(project) == {"Deploy on Mondays"}
    expect(page.get_by_role("button", name="Undo the replacement")).to_be_visible()


def test_forgetting_a_promoted_memory_says_where_it_still_is_and_removes_that_line_alone(
    machine, project, id, serve, page
):
    other = typed(project, "Lint before a commit").memory
    machine.somtum("suggest-claude-md", "-y")
    editing.forget(project, [other])
    page.goto(serve().url("/memory", id=id))
    expect(page.locator("#promoted")).to_have_count(0)
    press(page, "Forget")
    expect(page.locator("#promoted")).to_contain_text("Agents still read this in CLAUDE.md")
    press(page, "Remove it from CLAUDE.md")
    text = (machine.project / "CLAUDE.md").read_text()
    assert "Tuesdays" not in text and "Lint before" in text
    expect(page.locator("#promoted")).to_have_count(0)


def test_a_pin_that_does_not_fit_says_so(machine, project, serve, page):
    machine.configure("injection: {pins_max_chars: 300, brief_tokens: 0}")
    ids = [
        typed(project, f"{name} {'and so on ' * 18}".strip(), pinned=True).memory.id
        for name in ("Alpha", "Beta", "Gamma")
    ]
    given = machine.added("SessionStart", source="startup")
    left_out = [id for id in ids if id[:8] not in given]
    assert 0 < len(left_out) < 3
    site = serve()
    page.goto(site.url("/memories"))
    expect(page.get_by_text("pin does not fit")).to_have_count(len(left_out))
    page.goto(site.url("/memory", id=left_out[0]))
    expect(page.get_by_role("status")).to_contain_text("pins_max_chars")
    assert "does not fit" in machine.somtum("show", left_out[0]).stdout


def test_a_pin_is_judged_for_each_agent_that_is_set_up(machine, project, serve, page):
    machine.somtum("init", "--agent", "claude-code", "--agent", "codex", "--backend", "local", "-y")
    machine.somtum("config", "set", "injection.pins_max_chars", "300")
    machine.somtum("config", "set", "injection.brief_tokens", "0")
    typed(project, f"Alpha {'and so on ' * 18}".strip(), pinned=True)
    machine.somtum("suggest-claude-md", "--to", "CLAUDE.md", "-y")  # Only Claude Code then has room for another.
    typed(project, f"Beta {'or the like ' * 15}".strip(), pinned=True)
    [(id, _)] = explain.pins_that_do_not_fit(project, memories.listed(project.id)).items()
    page.goto(serve().url("/memory", id=id))
    expect(page.get_by_role("status")).to_contain_text("in Codex, no room")
    assert "in Codex, no room" in machine.somtum("show", id).stdout


def test_an_agents_broken_settings_do_not_break_the_pages(machine, project, serve):
    typed(project, "Deploy on Tuesdays", pinned=True)
    (machine.home / ".claude").mkdir()
    (machine.home / ".claude/settings.json").write_text("{broken")
    site = serve()
    assert [site.fetch(site.path(path)).status for path in ("/", "/memories", "/explain")] == [200] * 3
