import time

from playwright.sync_api import expect

from rig.logs import ClaudeLog


def test_a_past_session_is_found_and_read_at_its_turn_and_titles_the_lists(machine, serve, page):
    machine.configure("history: {enabled: true}")
    log = ClaudeLog(machine, at=time.time() - 3000).user("Speed up the invoice export")
    for number in range(210):
        log.agent(f"Part {number} went as planned.")
    log.agent("The cause was a deadlock in the ledger table.")
    ClaudeLog(machine, "s2", at=time.time() - 20 * 86_400).user("Rename the webhooks module").agent("Renamed.")
    site = serve()
    page.goto(site.url("/history"))
    listed = page.locator(".memory strong")
    expect(listed).to_have_text(["Speed up the invoice export", "Rename the webhooks module"])
    page.get_by_label("7 days").check()
    expect(listed).to_have_count(1)
    page.get_by_role("searchbox").fill("deadlock")
    expect(page.locator("mark")).to_have_text(["deadlock"])
    listed.click()
    expect(page.locator(".turns")).to_contain_text("a deadlock in the ledger table")
    expect(page.locator(".turns [aria-current]")).to_be_in_viewport()
    page.locator(".back").click()
    expect(page.get_by_role("searchbox")).to_have_value("deadlock")
    page.goto(site.url("/history/session", id="s1"))
    page.get_by_role("link", name="Later").first.click()
    expect(page.locator(".turns li").last).to_contain_text("deadlock")

    page.goto(site.url("/sessions"))
    expect(page.locator("#sessions a")).to_have_text(["Speed up the invoice export", "Rename the webhooks module"])
    machine.configure("history: {enabled: false}")
    expect(page.locator("#sessions a")).to_have_text(["s1", "s2"])
    assert "deadlock" not in site.fetch(site.path("/history/session", id="s1")).text
