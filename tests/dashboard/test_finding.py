from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from rig.embedding import with_model
from rig.statements import typed
from somtum.memory import editing, literal
from somtum.model import Memory
from somtum.store import memories


def store(project, *rows):
    now = datetime.now(UTC)
    common = {"project": project.id, "created_at": now, "updated_at": now}
    memories.save(Memory(id=f"m{number}", **common, **row) for number, row in enumerate(rows))


def test_the_very_letters_come_first_and_are_marked_and_nonsense_finds_nothing(machine, project, serve, page):
    with_model(machine)
    loose = [{"title": f"An idea about the identity of item {number}"} for number in range(70)]
    store(project, {"title": "Webhooks carry an Idempotency key"}, {"title": "Платежи идут через Сбербанк"}, *loose)
    machine.somtum("reindex")
    page.goto(serve().url("/memories"))
    for query, title, mark in (("idem", "Webhooks", "Idem"), ("сберб", "Платежи", "Сберб")):
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#listed mark")).to_have_text([mark])
        expect(page.locator(".memory").first).to_contain_text(title)
        assert title in machine.json("search", query)[0]["title"]
    page.get_by_role("searchbox").fill("callbacks for webhooks")
    expect(page.locator("#related .memory").first).to_contain_text("Idempotency")
    page.get_by_role("searchbox").fill("zzxqv plorf")
    expect(page.locator("#results")).to_contain_text("No memory matches")


@pytest.mark.parametrize(
    ("query", "text", "marks"),
    [
        ("STRASS", "Die Straße", ["Straß"]),
        ("cafe", "Un cafe\u0301 noir", ["cafe\u0301"]),
        ("οδοσ", "ΟΔΟΣ οδός", ["ΟΔΟΣ", "οδός"]),
        ("istanbul", "İstanbul", ["İstanbul"]),
        ("ติดตั้", "ใช้ติดตั้ง", ["ติดตั้"]),
        ("a.b (", "aXb a.b(", ["a.b("]),
    ],
)
def test_letters_match_in_any_case_and_script(query, text, marks):
    typed = literal.Query(query)
    assert typed.closeness(text, "") and [piece for piece, matches in typed.marked(text) if matches] == marks


def test_an_excerpt_starts_near_its_match():
    pieces = literal.Query("needle").marked("hay " * 200 + "needle", 300)
    assert pieces[0] == ("…", False) and pieces[-1] == ("needle", True) and len(pieces[1][0]) <= 30


def test_filters_combine_and_outlast_a_visit_to_a_memory(project, serve, page):
    for title, kind in (("Lint the docs", "rule"), ("Docs are built nightly", "other")):
        typed(project, title, kind=kind, files=("README.md",))
    editing.forget(project, [typed(project, "Spell docs in British", kind="rule", files=("README.md",)).memory])
    page.goto(serve().url("/memories"))
    listed = page.locator(".memory strong")
    page.get_by_label("Kind").select_option("rule")
    page.get_by_role("searchbox").fill("docs")
    page.wait_for_url("**q=docs&kind=rule**")
    with page.expect_navigation():
        page.locator(".files a").click()
    expect(listed).to_have_text(["Lint the docs"])
    page.get_by_label("Forgotten").check()
    expect(listed).to_have_text(["Spell docs in British"])
    listed.click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("button", name="Forget")).to_be_visible()
    page.locator(".back").click()
    expect(page.get_by_role("searchbox")).to_have_value("docs")
    expect(page.get_by_label("Kind")).to_have_value("rule")
    expect(page.locator("#results")).to_contain_text("Only those about README.md")
    expect(page.locator("#results")).to_contain_text("No memory matches")


def test_a_long_list_of_files_says_where_it_stops(project, serve, page):
    store(project, *({"title": f"About {number}", "files": (f"src/{number}.py",)} for number in range(205)))
    page.goto(serve().url("/memories"))
    page.get_by_role("link", name="200 of 205: show all").click()
    expect(page.locator(".files a")).to_have_count(205)


def test_a_linked_projects_memory_is_found_and_cannot_be_changed(machine, serve, page):
    machine.somtum("remember", "Webhooks are retried five times", cwd=(source := machine.repository("api")))
    machine.somtum("project", "link", source)
    page.goto(serve().url("/memories", q="webhooks"))
    page.get_by_role("link", name="from api").click()
    expect(page.get_by_role("status")).to_contain_text("It is from the project api")
    expect(page.locator("main button")).to_have_count(0)
