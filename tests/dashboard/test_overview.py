import time
from datetime import date, timedelta

from playwright.sync_api import expect

from rig.dashboard import cells
from rig.logs import ClaudeLog, CodexLog
from somtum.llm import limits
from somtum.model import Limit


def test_it_has_its_dates_each_agent_the_causes_the_advice_and_the_limits(machine, serve, page):
    now = time.time()
    log = ClaudeLog(machine, at=now - 400_000).user("Go")
    for step in range(40):
        log.answer(0, 10, 0, 400_000 + step * 100).answer(0, 10, 400_000 + step * 100, 50)
        log.at += 5000
    CodexLog(machine, at=now - 600).turn(70_000)
    limits.record("codex", [Limit(window_minutes=300, used_percent=62, resets_at=now + 7000, at=now)])
    why = machine.json("usage", "--why", "--here")
    page.goto(serve().url(days=7))
    first, last = date.today() - timedelta(6), date.today()
    expect(page.locator("#dates")).to_have_text(f"{first.day} {first:%b %Y} to {last.day} {last:%b %Y}")
    agents = machine.json("usage", "--by", "agent")["rows"]
    assert [row[2:] for row in cells(page, "#by-agent")] == [
        [f"{r['total']:,}", f"${r['cost_usd']:.2f}"] for r in agents
    ]
    assert [row[0] for row in cells(page, "#causes")] == [each["label"] for each in why["causes"] if each["cost_usd"]]
    assert cells(page, "#causes")[0][-1] == f"${why['causes'][0]['cost_usd']:.2f}"
    expect(page.locator("#advice")).to_contain_text(why["advice"][0]["text"])
    expect(page.locator("#limits")).to_contain_text("62%")


def test_namesakes_are_told_apart_tiny_costs_are_plain_and_the_menu_closes(machine, serve, page):
    for number, folder in enumerate(("work/api", "home/api")):
        ClaudeLog(machine, f"s{number}", at=time.time() - 60, cwd=machine.repository(folder)).answer(5 + number)
    site = serve()
    page.goto(site.url(project="all"))
    expect(page.locator("#costliest small")).to_contain_text(["home/api", "work/api"])
    labels = page.get_by_role("img", name="Cost by day").locator(".axis.y text").all_text_contents()
    assert "$0.00001" in labels and not any("e" in label for label in labels)
    page.keyboard.press("p")
    expect(page.locator(".menu")).to_be_visible()
    assert {"home/api", "work/api"} < {text.split("\n")[0] for text in page.locator(".menu a").all_inner_texts()}
    for _ in range(page.locator(".menu a").count() + 1):
        page.keyboard.press("Tab")
    expect(page.locator(".menu")).to_be_hidden()


def test_cost_is_in_view_in_every_table_at_both_widths(machine, serve, page):
    log = ClaudeLog(machine, "0" * 36, at=time.time() - 9000, cwd=machine.repository("a-very-long-name-" * 8)).user(
        "Go"
    )
    log.tool("Bash", {"command": "cat " + "folder/" * 30}, "x" * 32_000, 0, 10, 0, 100_000).answer(0, 10, 100_000, 9000)
    log.at += 5000
    log.answer(0, 10, 0, 110_000).answer(12_345_678, 1_234_567, 123_456_789, 12_345_678)
    site = serve()
    for path in ("/", "/sessions", "/session"):
        page.goto(site.url(path, project="all", id=log.id))
        page.locator("main details").evaluate_all("all => all.forEach(each => each.open = true)")
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            edges = page.locator("tr > :last-child").evaluate_all(
                "all => all.map(c => c.getBoundingClientRect().right)"
            )
            assert 0 < max(edges) <= width, (path, width)
