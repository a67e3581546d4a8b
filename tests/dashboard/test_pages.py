from rig.logs import NOON, ClaudeLog
from somtum.dashboard.request import PAGE


def test_a_session_filed_under_this_project_shows_its_tokens(machine, serve):
    log = ClaudeLog(machine, cwd=machine.repository("other")).user("Always use pnpm.").answer(123_456)
    machine.somtum("backfill", log.path, "--here", "-y")
    site = serve()
    assert "123,456" in site.fetch(site.path("/sessions")).text


def test_the_oldest_session_is_on_the_second_page_with_its_tokens(machine, serve):
    for number in range(PAGE + 1):
        ClaudeLog(machine, f"s{number}", at=NOON + number * 60).answer(700_000 + number)
    site = serve()
    first, second = (site.fetch(site.path("/sessions", offset=offset)).text for offset in (0, PAGE))
    assert ("700,000" in first, "700,001" in first) == (False, True)
    assert ("700,000" in second, "700,001" in second) == (True, False)


def test_an_edit_says_when_it_was_redacted(machine, serve):
    id = machine.json("remember", "Staging needs a login")["id"]
    site = serve()
    for body, told in (("The password is Plum7madeup", True), ("Ask Ann", False)):
        origin = {"Origin": f"http://127.0.0.1:{site.port}", "Content-Type": "application/x-www-form-urlencoded"}
        saved = site.fetch(site.path("/memory/edit", id=id), {"body": body}, origin)
        assert ("was removed from your edit" in site.fetch(saved.headers["Location"]).text) == told
