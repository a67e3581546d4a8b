"""A page gives the true reason for having no memories, and the command that it advises works when pasted."""

import shutil

import pytest
from playwright.sync_api import expect

from rig.dashboard import follow_advice
from rig.sessions import Session, answer, fact, use_server

RULE = "Always use pnpm"


def never_captured(machine, server):
    return Session(machine).user(RULE), "not captured when it ended"


def capture_off(machine, server):
    machine.configure("extraction: {enabled: false}")
    return Session(machine).user(RULE).end(), "Capture is off"


def queued(machine, server):
    return Session(machine).user(RULE).enqueue(), "queued for capture"


def capture_off_while_it_waited(machine, server):
    use_server(machine, server, more="budget: {daily_tokens: 1}")
    session = Session(machine).agent(RULE).pad().end()
    use_server(machine, server, more="  enabled: false")
    server.queue.append(answer(fact(RULE, RULE)))
    return session, "Capture is off"


def only_local_read_it(machine, server):
    session = Session(machine).agent(RULE).pad().end()
    use_server(machine, server)
    server.queue.append(answer(fact(RULE, RULE)))
    return session, "No model read it"


def in_another_project(machine, server):
    other = machine.repository("it's other")
    machine.somtum("config", "set", "extraction.enabled", "false", cwd=other)
    return Session(machine, cwd=other).user(RULE).pad(), "Capture is off"


def folder_gone(machine, server):
    session = Session(machine, cwd=machine.repository("gone")).user(RULE).pad()
    shutil.rmtree(session.cwd)
    return session, "is gone, so its project is not known"


def known_project_gone(machine, server):
    session = Session(machine, cwd=machine.repository("gone")).user(RULE).pad()
    machine.somtum("remember", "Deploy on Tuesdays", cwd=session.cwd)
    machine.somtum("usage")
    shutil.rmtree(session.cwd)
    return session, "is gone"


def before_a_reset(machine, server):
    session = Session(machine).user(RULE).end()
    machine.somtum("reset", "-y")
    return session, "before this project was reset"


@pytest.mark.parametrize(
    "case",
    [
        never_captured,
        capture_off,
        queued,
        capture_off_while_it_waited,
        only_local_read_it,
        in_another_project,
        folder_gone,
        known_project_gone,
        before_a_reset,
    ],
)
def test_the_advised_command_gets_memories_from_the_session(machine, project, server, serve, page, case):
    session, reason = case(machine, server)
    page.goto(serve().url("/session", id=session.id))
    expect(page.locator("#captured")).to_contain_text(reason)
    follow_advice(machine, page.locator("#captured pre"))
    page.reload()
    expect(page.locator("#captured a")).to_have_text([RULE])
    expect(page.locator("#captured header .badge")).to_have_text("captured")


def test_where_no_backfill_would_help_none_is_advised(machine, project, server, serve, page):
    use_server(machine, server)
    server.queue.append(answer(fact("Zebras deploy at noon", "made up")))
    rejected = Session(machine).user("hello").pad().end()
    deleted = Session(machine).user("hello").pad()
    machine.somtum("config", "set", "enabled", "false")
    while_off = Session(machine).user(RULE).pad()
    machine.somtum("config", "set", "enabled", "true")
    site = serve()
    deleted.path.unlink()
    for session, words in (
        (rejected, ["1 fact found, and rejected", "Zebras deploy at noon", "not in the session"]),
        (deleted, ["its own transcript is gone"]),
        (while_off, ["while Somtum was off"]),
    ):
        page.goto(site.url("/session", id=session.id, project="all"))
        assert all(each in page.locator("#captured").inner_text() for each in words), words
        expect(page.locator("#captured pre")).to_contain_text("somtum remember")
    follow_advice(machine, page.locator("#captured pre"))
    assert [each["title"] for each in machine.json("list")] == ["TEXT"]


@pytest.mark.parametrize(("path", "shows"), [("/sessions", "captured"), ("/memories", RULE), ("/history", RULE)])
def test_a_lists_advice_acts_on_the_project_that_it_shows(machine, serve, page, path, shows):
    Session(machine, cwd=(other := machine.repository("other"))).user(RULE).pad()
    machine.somtum("config", "set", "extraction.enabled", "false", cwd=other)
    page.goto(serve().url(path))
    page.locator(".switcher summary").click()
    with page.expect_navigation():
        page.locator(".menu").get_by_role("link", name=str(other)).click()
    follow_advice(machine, page.locator("main code").first)
    page.reload()
    expect(page.locator("main").get_by_text(shows, exact=True).first).to_be_visible()


def test_a_short_session_that_gave_memories_is_listed_as_captured(machine, project, server, serve, page):
    use_server(machine, server)
    Session(machine, "short").user(RULE).end()
    Session(machine, "empty").user("hello").end()
    page.goto(serve().url("/sessions"))
    page.get_by_role("link", name="Captured 1").click()
    expect(page.locator("#sessions a")).to_have_text(["short"])
    page.locator("#sessions a").click()
    expect(page.locator("#captured header .badge")).to_have_text("captured")
    assert " ".join(machine.somtum("sessions", "short").stdout.split()).count(
        f"Captured. {page.locator('#captured p').first.inner_text()}"
    )
