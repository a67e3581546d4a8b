import json
import time
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from rig.dashboard import cells
from rig.logs import ClaudeLog, CodexLog, GptmeLog

HOSTILE = '<img src=x onerror=alert(1)></script></textarea>"><b>{{ 7*7 }} [bold]=1+1'
COLUMNS = ("requests", "input", "output", "cache_read", "cache_write")


def figures(page):
    return {each.get_attribute("data-figure"): each.get_attribute("value") for each in page.locator("data").all()}


def long_session(machine, command="cat build.log"):
    log = ClaudeLog(machine, at=time.time() - 600).user("From now on, always use pnpm to install packages.")
    log.tool("Bash", {"command": "ls"}, "a b", 0, 10, 0, 1000)
    log.tool("Bash", {"command": command}, "x" * 32_000, 0, 10, 1000, 20)
    return log.answer(0, 10, 1020, 8010).answer(0, 10, 9030, 110).compact().answer(0, 10, 0, 1200).answer(0, 9, 1200, 9)


def test_a_memory_is_found_edited_pinned_forgotten_and_restored(machine, serve, page):
    id = machine.json("remember", "Install packages with pnpm", "--kind", "rule")["id"]
    machine.json("remember", "The queue runs on Redis", "--file", "README.md")
    site = serve()
    page.goto(site.url("/memories"))
    listed = page.locator(".memory strong")
    expect(listed).to_have_count(2)
    page.get_by_role("searchbox").fill("redis queues")
    expect(listed).to_have_text(["The queue runs on Redis"])
    page.get_by_role("searchbox").fill("pnp")
    expect(listed).to_have_text(["Install packages with pnpm"])
    listed.click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Title").fill("ใช้ bun ติดตั้ง")
    page.get_by_label("Body").fill("One\nTwo")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#history")).to_contain_text("Install packages with pnpm")
    page.get_by_role("button", name="Pin").click()
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    stored = machine.json("show", id)
    assert (stored["title"], stored["body"], stored["pinned"]) == ("ใช้ bun ติดตั้ง", "One\nTwo", True)

    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("status")).to_contain_text("forgotten")
    assert machine.json("show", id)["deleted_at"]
    page.goto(site.url("/memories"))
    expect(listed).to_have_text(["The queue runs on Redis"])
    page.get_by_label("Forgotten").check()
    expect(listed).to_have_text(["ใช้ bun ติดตั้ง"])
    listed.click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("button", name="Forget")).to_be_visible()
    assert machine.json("show", id)["deleted_at"] is None

    page.goto(site.url("/memories"))
    page.locator(".files").get_by_role("link", name="README.md").click()
    expect(listed).to_have_text(["The queue runs on Redis"])


def test_an_edit_that_is_refused_keeps_what_was_typed(machine, serve, page):
    id = machine.json("remember", "Deploy on Tuesdays")["id"]
    page.goto(serve().url("/memory", id=id, edit=1))
    page.get_by_label("Body").fill("A long explanation")
    page.get_by_label("Files").fill("../outside.txt")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("not inside this project")
    expect(page.get_by_label("Body")).to_have_value("A long explanation")
    assert machine.json("show", id)["body"] == ""
    assert "400" in page.faults.pop()


def test_the_overview_equals_the_command_lines_json(machine, serve, page):
    long_session(machine)
    CodexLog(machine, at=time.time() - 3 * 86_400).turn(70_000)
    GptmeLog(machine, at=time.time() - 40 * 86_400).answer(500, 5)
    ClaudeLog(machine, "far", cwd=machine.repository("other"), at=time.time() - 60).answer(123_456)
    machine.json("remember", "Deploy on Tuesdays", "--pin")
    assert machine.prompt("Hello there")
    page.goto(serve().url())
    since = ["--since", str(date.today() - timedelta(29))]
    for project, here, everywhere in (("project", ["--here"], []), ("All projects", [], ["--all-projects"])):
        page.locator(".switcher summary").click()
        with page.expect_navigation():
            page.locator(".menu").get_by_role("link", name=project).filter(has_not_text="other").last.click()
        expect(page.locator(".switcher summary")).to_have_text(project)
        usage, stats = machine.json("usage", *since, *here), machine.json("stats", *since, *everywhere)
        wanted = {name: usage["totals"][name] for name in ("total", "cost_usd", "cache_hit_rate")}
        assert figures(page) == {name: str(value) for name, value in (wanted | {"share": stats["share"]}).items()}
        expect(page.locator("[data-figure=total]")).to_have_text(f"{wanted['total']:,}")
        expect(page.locator("[data-figure=injected]")).to_have_text(f"{stats['ledger']['injected']['tokens']:,}")
        assert cells(page, "#by-day") == [
            [row["key"], *(f"{row[name]:,}" for name in COLUMNS), f"${row['cost_usd']:,.2f}"]
            for row in reversed(usage["rows"])
        ]
    assert "codex: 70,000 tokens" in page.get_by_role("img", name="Tokens by day").text_content()


def test_a_sessions_page_equals_its_json_and_marks_its_chart(machine, serve, page):
    long_session(machine)
    machine.somtum("backfill", "-y")
    machine.json("remember", "Deploy on Tuesdays", "--pin")
    assert machine.prompt("Hello there")
    page.goto(serve().url("/sessions"))
    [receipt], report = machine.json("sessions"), machine.json("tokens", "s1")
    [row] = cells(page, "#sessions")
    assert [row[3].strip(), *row[4:6]] == [receipt["state"], str(receipt["memories"]), f"{report['totals']['total']:,}"]
    with page.expect_navigation():  # Reading a page, unlike `expect`, does not wait for it.
        page.get_by_role("link", name="s1").click()
    chart = page.get_by_role("img", name="Context size by step")
    heights = chart.locator(".fill-cached rect").evaluate_all("bars => bars.map(bar => bar.getBBox().height)")
    assert chart.locator(".fill-cached rect").nth(3).evaluate("bar => getComputedStyle(bar).fill").startswith("rgb")
    cached = [step["cache_read"] for step in report["steps"]]
    assert [height / max(heights) for height in heights] == pytest.approx([n / max(cached) for n in cached], abs=0.01)
    for mark, step in (("biggest", 4), ("jump", 3), ("compaction", 5)):
        assert chart.locator(f".bar:has(.mark-{mark})").text_content().startswith(f"Step {step}:")
    expect(page.locator(".callouts")).to_contain_text(report["biggest_turn"]["cause"])
    assert figures(page)["cost_usd"] == str(report["totals"]["cost_usd"])
    assert [row[2:6] for row in cells(page, "#steps")] == [
        [f"{step[name]:,}" for name in COLUMNS[1:]] for step in report["steps"]
    ]
    assert [row[5] for row in cells(page, "#carried")] == [f"{c['carried_tokens']:,}" for c in report["carrying_cost"]]
    expect(page.locator("#added")).to_contain_text("Deploy on Tuesdays")
    page.locator("#captured a").click()
    expect(page.locator("blockquote")).to_contain_text("always use pnpm")


def test_stored_text_stays_text_on_every_page_and_fits_a_narrow_window(machine, serve, page):
    memory = {"id": "<i>&x=1", "title": HOSTILE, "body": f"{HOSTILE}\x1b[31m{'w' * 500}", "files": [HOSTILE]}
    (machine.folder / "in.json").write_text(json.dumps([memory | {"tags": [HOSTILE]}]))
    machine.somtum("import", machine.folder / "in.json")
    machine.configure("history: {enabled: true}")
    long_session(machine, command=HOSTILE).user(HOSTILE).answer(5, model=HOSTILE)
    machine.somtum("history", "search", "pnpm")
    machine.somtum("remember", f"{HOSTILE} too", "--file", "README.md")
    machine.commit({"README.md": "changed"})
    site = serve()
    page.set_viewport_size({"width": 360, "height": 700})
    for url in (
        site.url(),
        site.url("/session", id="s1"),
        site.url("/memories", q=HOSTILE),
        site.url("/memory", id=memory["id"]),
        site.url("/memory", id=memory["id"], edit=1),
        site.url("/review"),
        site.url("/history", q="onerror alert"),
        site.url("/history/session", id="s1"),
        site.url("/explain"),
    ):
        page.goto(url)
        assert HOSTILE in page.locator("main").text_content(), url
        assert page.locator("main :is(img, b, i, script)").count() == 0, url
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, url


def test_the_keyboard_reaches_everything_and_the_theme_is_remembered(machine, serve, page):
    def background():
        return page.evaluate("() => getComputedStyle(document.body).backgroundColor")

    for title in ("Deploy on Tuesdays", "Lint before a commit"):
        machine.json("remember", title)
    page.goto(serve().url())
    light = background()
    page.keyboard.press("t")
    with page.expect_navigation():
        page.keyboard.press("2")
    assert background() != light
    page.keyboard.type("/t")
    expect(page.get_by_role("searchbox")).to_have_value("t")
    page.wait_for_url("**q=t&**")
    for key in ("Escape", "j", "j"):
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Lint before a commit")


def test_the_demo_fills_it(serve, page):
    page.goto(serve(command=["demo", "--serve", "--no-open"]).url())
    expect(page.locator(".legend").first.locator("li")).to_have_text(["Claude Code", "Codex", "gptme"])
