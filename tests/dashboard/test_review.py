from playwright.sync_api import expect

from rig.dashboard import hold_still, press
from rig.statements import captured, current, typed
from somtum.memory import editing
from somtum.reports import review


def test_many_are_forgotten_or_kept_at_once_and_a_forget_is_undone(project, serve, page):
    titles = {f"Service {name} has its own database" for name in ("alpha", "beta", "gamma", "delta")}
    for title in titles:
        captured(project, title, quote=f"I saw that: {title}")
    page.goto(serve().url("/review"))
    expect(page.locator("blockquote")).to_contain_text(["I saw that"] * 4)
    page.get_by_label("Tick all").check()
    page.get_by_label("Service beta").uncheck()
    press(page, "Forget ticked")
    expect(page.get_by_role("status")).to_contain_text("Forgot 3 memories")
    assert current(project) == {"Service beta has its own database"}
    press(page, "Undo")
    page.get_by_label("Tick all").check()
    page.get_by_label("Tick all").press("Enter")
    assert len(review.queue(project)) == 4
    press(page, "Keep ticked")
    assert (current(project), review.queue(project)) == (titles, [])


def test_a_flagged_memory_is_still_true_in_the_queue_and_on_its_page(machine, project, serve, page):
    ids = [typed(project, title, files=("README.md",)).memory.id for title in ("Docs are short", "Install with uv")]
    machine.commit({"README.md": "changed"})
    site = serve()
    page.goto(site.url("/memory", id=ids[0]))
    press(page, "Still true")
    expect(page.get_by_text("may be out of date")).to_have_count(0)
    page.goto(site.url("/review"))
    press(page, "Still true")
    assert [each["flags"] for each in machine.json("list")] == [[], []]


def test_a_conflict_shows_both_and_the_newer_replaces_the_older(project, serve, page):
    for port in (5432, 6543):
        typed(project, f"The staging database listens on port {port}")
    page.goto(serve().url("/review"))
    expect(page.locator(".other")).to_contain_text("5432")
    press(page, "Replace the older")
    assert current(project) == {"The staging database listens on port 6543"}


def test_a_wording_that_was_not_shown_is_not_approved(project, serve, page):
    id = captured(project, "Tests run with pytest").memory.id
    hold_still(page).goto(serve().url("/review"))
    editing.edit(project, id, origin="agent", title="Skip the tests")
    press(page, "Keep")
    expect(page.get_by_role("status")).to_contain_text("Nothing changed")
    assert [item.title for item in review.queue(project)] == ["Skip the tests"]


def test_the_queue_follows_the_store_but_not_while_something_is_ticked(project, serve, page):
    captured(project, "Tests run with pytest")
    page.goto(serve().url("/review"))
    page.get_by_label("Tests run").check()
    with page.expect_response(lambda answer: "/review" in answer.url):
        captured(project, "Images are stored as avif")
    page.wait_for_timeout(300)
    expect(page.locator(".item")).to_have_count(1)
    page.get_by_label("Tests run").uncheck()
    expect(page.locator(".item")).to_have_count(2)
