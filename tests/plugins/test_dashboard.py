"""The dashboard, in Chromium, beside the real agents."""

import pytest
from playwright.sync_api import expect

from rig.dashboard import Dashboard, chromium, follow_advice
from rig.sessions import answer, fact
from somtum.kit import fence

PROMPT = "Why is the invoice queue on Redis slow?"
TITLES = ("Always use pnpm, never npm", "The invoice queue runs on Redis streams", "Thumbnails are stored as avif")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


def test_the_recall_page_shows_what_the_agent_then_gets(machine, driver, page):
    machine.somtum("init", "--agent", driver.name, "--backend", "local", "-y")
    driver.approve_hooks()
    machine.somtum("remember", "Deploy on Tuesdays")
    machine.somtum("suggest-claude-md", "--to", "CLAUDE.md", "-y")
    machine.somtum("remember", TITLES[0], "--kind", "rule")
    machine.somtum("remember", TITLES[1], "--body", "One stream for each tenant")
    machine.somtum("remember", TITLES[2], "--pin")
    (lessons := machine.project / ".somtum/lessons").mkdir(parents=True)
    (lessons / "queues.md").write_text("---\nmatch: {keywords: [invoice queue]}\n---\n# Queues\nDrain it first.\n")
    site = Dashboard(machine)
    page.goto(site.url("/explain", agent=driver.name))
    page.get_by_label("What would a prompt get?").fill(PROMPT)
    expect(page.locator("#at-prompt")).to_contain_text("One stream for each tenant")
    shown = "\n".join(page.locator("#explanation pre").all_text_contents())
    site.stop()
    given = driver.ask(PROMPT)[0].text
    if driver.name == "gemini":  # It escapes what any hook adds.
        given = given.replace("&lt;", "<").replace("&gt;", ">")
    assert all(title in shown for title in TITLES)
    assert blocks(shown) == blocks(given)


def blocks(text):
    return sorted(block.strip() for _, block in fence.split(text)[1])


@pytest.mark.parametrize("agent", ["claude-code", "opencode"])  # One appends to a file, the other to a database.
def test_an_open_page_follows_a_session_as_it_grows(machine, new_driver, page, agent):
    driver = new_driver(agent)
    total = sum(driver.say("Hello"))
    site = Dashboard(machine)
    page.goto(site.url("/sessions"))
    page.locator("#sessions a").click()
    expect(page.locator("[data-figure=total]")).to_have_text(f"{total:,}")
    page.get_by_text("Every step").click()
    steps = page.locator("#steps tbody tr").count()
    more = driver.say("Go on")
    expect(page.locator("[data-figure=total]")).to_have_text(f"{total + sum(more):,}")
    expect(page.locator("#steps tbody tr")).to_have_count(steps + len(more))
    expect(page.locator("#steps")).to_be_visible()
    site.stop()


def test_the_advice_for_a_session_that_only_local_read_has_the_agents_model_read_it(machine, server, new_driver, page):
    new_driver("claude-code").ask("What does the queue need? " + " ".join(f"Part {n} went well." for n in range(300)))
    machine.somtum("init", "--agent", "claude-code", "--backend", "local", "-y")
    machine.somtum("backfill", "-y")
    site = Dashboard(machine)
    page.goto(site.url("/session", id=machine.json("sessions")[0]["id"]))
    expect(page.locator("#captured")).to_contain_text("No model read it")
    server.script = lambda seen: answer(fact("Part 7 went well", "Part 7 went well"))
    follow_advice(machine, page.locator("#captured pre"))
    expect(page.locator("#captured a")).to_have_text(["Part 7 went well"])
    site.stop()
