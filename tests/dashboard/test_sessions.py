import time

from playwright.sync_api import expect

from rig.dashboard import cells
from rig.logs import ClaudeLog


def test_a_session_costs_the_same_in_the_list_and_on_its_page_with_its_subagents(machine, serve, page):
    ClaudeLog(machine).user("Go").answer(100_000)
    ClaudeLog(machine, subagent="a").user("Look").answer(150_000)
    ClaudeLog(machine, "s2", subagent="b").user("Look").answer(50_000)
    page.goto(serve().url("/sessions", order="cost"))
    assert [row[-1] for row in cells(page, "#sessions")] == ["$0.75", "$0.15"]
    for id, cost in (("s1", "$0.75"), ("s2", "$0.15")):
        page.get_by_role("link", name=id).click()
        expect(page.locator("[data-figure=cost_usd]")).to_have_text(cost)
        expect(page.get_by_role("img", name="Context size")).to_be_visible()
        page.locator(".back").click()


def test_a_long_chart_marks_the_jump_and_the_compaction_at_their_own_steps_and_needs_no_mouse(machine, serve, page):
    log, size = ClaudeLog(machine).user("Go"), 1000
    for step in range(1, 431):
        if step == 303:
            log.compact()
        before, size = (0, 2000) if step == 303 else (size, size + (60_000 if step == 102 else 100))
        log.answer(0, 10, before, size - before)
    page.goto(serve().url("/session", id="s1"))
    chart = page.get_by_role("img", name="Context size by step")
    jump, compaction = (chart.locator(f".bar:has(.mark-{name})").text_content() for name in ("jump", "compaction"))
    assert jump.startswith("Step 102:") and "60,000 new" in jump and "largest of 303 to" in compaction
    chart.focus()
    expect(page.locator("output:visible")).to_contain_text("Step 430")
    for key in ("Home", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("output:visible")).to_contain_text("Step 8 (the largest of 5 to 8)")
    page.set_viewport_size({"width": 375, "height": 700})
    assert chart.bounding_box()["height"] > 180
    assert chart.locator(".bar:has(.mark-jump)").text_content().startswith("Step 102:")


def test_the_list_has_a_period_and_an_order_and_the_way_back_keeps_them(machine, serve, page):
    now = time.time()
    ClaudeLog(machine, "old", at=now - 40 * 86_400).answer(190_000)
    dear = ClaudeLog(machine, "dear", at=now - 40 * 86_400, cwd=machine.repository("other")).answer(100_000)
    dear.at = now - 86_400
    dear.answer(100_000)
    ClaudeLog(machine, "cheap", at=now - 60).answer(10_000)
    page.goto(serve().url("/sessions", project="all"))
    names = page.locator("#sessions a")
    expect(names).to_have_text(["cheap", "dear", "old"])
    page.get_by_role("link", name="7 days").click()
    expect(names).to_have_count(2)
    page.get_by_role("link", name="Costliest").click()
    expect(names).to_have_text(["dear", "cheap"])
    assert cells(page, "#sessions")[0][-1] == "$0.30of $0.60"
    names.first.click()
    page.locator(".back").click()
    expect(names).to_have_text(["dear", "cheap"])
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("main [aria-current]")).to_have_text("7 days")
    expect(page.locator(".switcher summary")).to_have_text("All projects")


def test_an_open_page_shows_its_age_and_says_when_the_server_has_stopped(machine, serve, page):
    site = serve()
    page.clock.install()
    page.goto(site.url("/sessions"))
    expect(page.locator("#age")).to_have_text("Updated just now.")
    site.stop()
    page.clock.fast_forward(30_000)
    expect(page.locator("#age")).to_contain_text("s ago. The dashboard has stopped")
    page.goto("about:blank")
    page.faults[:] = [fault for fault in page.faults if "ERR_CONNECTION_REFUSED" not in fault]
