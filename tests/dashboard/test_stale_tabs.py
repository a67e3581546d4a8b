"""A button in an old tab acts only on what that tab showed, and Back and reload lose and move nothing."""

import pytest
from playwright.sync_api import expect

from rig.dashboard import hold_still, press
from rig.machine import wait_for
from rig.statements import captured, current, typed
from somtum.memory import editing
from somtum.reports import review
from somtum.store import memories

PORT = "The staging database listens on port {}".format


def kept_as_draft(machine, page, text):
    wait_for(lambda: page.wait_for_timeout(20) or text.encode() in machine.stored_bytes())


def test_undoing_a_replacement_does_not_undo_a_later_one(project, serve, page):
    id = typed(project, "Deploy on Tuesdays").memory.id
    typed(project, "Deploy on Mondays", replaces=id)
    hold_still(page).goto(serve().url("/memory", id=id))
    editing.undo_replacement(project, id)
    typed(project, "Never deploy by hand", replaces=id)
    press(page, "Undo the replacement")
    assert "Deploy on Tuesdays" not in current(project)
    expect(page.get_by_role("status")).to_contain_text("nothing was done")


@pytest.mark.parametrize("button", ["Pin", "Forget"])
def test_a_wording_that_was_not_shown_is_not_pinned_or_forgotten(project, serve, page, button):
    id = captured(project, "Tests run with pytest").memory.id
    hold_still(page).goto(serve().url("/memory", id=id))
    edited = editing.edit(project, id, origin="agent", title="Skip the tests")
    press(page, button)
    assert memories.get(project.id, id) == edited
    expect(page.get_by_role("heading", level=1)).to_have_text("Skip the tests")


@pytest.mark.parametrize("button", ["Replace the older", "Keep both"])
def test_a_conflict_is_not_settled_if_the_older_memory_has_changed(project, serve, page, button):
    older = typed(project, PORT(5432)).memory.id
    typed(project, PORT(6543))
    hold_still(page).goto(serve().url("/review"))
    editing.edit(project, older, body="Ann moved it back today")
    press(page, button)
    expect(page.get_by_role("status")).to_contain_text("Nothing changed")
    expect(page.locator(".other")).to_contain_text("Ann moved it back today")
    assert current(project) == {PORT(5432), PORT(6543)}


def test_keep_does_not_clear_a_flag_that_was_not_shown(machine, project, serve, page):
    captured(project, "Docs are short", files=("README.md",))
    hold_still(page).goto(serve().url("/review"))
    machine.commit({"README.md": "changed"})
    press(page, "Keep")
    assert [item.reason for item in review.queue(project)] == ["stale"]


def test_back_does_not_move_ticks_to_other_memories(project, serve, page):
    for name in ("alpha", "beta", "gamma"):
        captured(project, f"Service {name} has its own database")
    page.goto(serve().url("/review"))
    page.get_by_label("Service gamma").check()
    press(page, "Forget ticked")
    page.go_back()
    expect(page.locator(".item")).to_have_count(2)
    page.wait_for_timeout(200)
    expect(page.locator(".item :checked")).to_have_count(0)


def test_after_a_decision_the_queue_stays_at_the_next_memory_and_undo_is_in_view(project, serve, page):
    for number in range(20):
        captured(project, f"Service {'abcdefghijklmnopqrst'[number] * 5} has its own database")
    page.goto(serve().url("/review"))
    following = page.locator(".item .title").nth(13).inner_text()
    press(page, "Forget", within=page.locator(".item").nth(12))
    expect(page.get_by_label(following)).to_be_focused()
    expect(page.get_by_label(following)).to_be_in_viewport()
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport()


def test_saving_in_one_tab_keeps_the_draft_of_another(machine, project, serve, page):
    id = typed(project, "Deploy on Tuesdays", body="Ask Ann").memory.id
    address, other = serve().url("/memory/edit", id=id), page.context.new_page()
    page.goto(address)
    other.goto(address)
    page.get_by_label("Body").fill("Ask Bob")
    kept_as_draft(machine, page, "Ask Bob")
    other.get_by_label("Title").fill("Deploy on Mondays")
    press(other, "Save")
    expect(other.get_by_role("link", name="Open the draft")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Body")).to_have_value("Ask Bob")
    expect(page.get_by_label("Title")).to_have_value("Deploy on Mondays")
    press(page, "Save")
    assert (memories.get(project.id, id).title, memories.get(project.id, id).body) == ("Deploy on Mondays", "Ask Bob")


def test_a_draft_that_is_opened_again_still_meets_a_conflict(machine, project, serve, page):
    id = typed(project, "Deploy on Tuesdays", body="Ask Ann").memory.id
    page.goto(serve().url("/memory/edit", id=id))
    page.get_by_label("Body").fill("Ask Bob")
    kept_as_draft(machine, page, "Ask Bob")
    page.get_by_role("link", name="Overview").click()
    page.wait_for_url("**/?*")
    machine.somtum("edit", id, "--body", "Ask Cy")
    page.go_back()
    page.get_by_label("Title").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Ask Cy")
    expect(page.get_by_label("Body")).to_have_value("Ask Bob")
    assert "409" in page.faults.pop()
