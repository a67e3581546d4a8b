import psutil

from rig.logs import ClaudeLog
from rig.machine import wait_for


def test_a_request_needs_the_token_our_host_and_our_origin(machine, serve):
    memory = machine.json("remember", "Deploy on Tuesdays")
    site = serve()
    forget = site.path("/memory/change", id=memory["id"])
    for path in ("/", "/memories", "/static/style.css", "/nowhere", "/?token=", "/?token=wrong", "/?token=%E0%B8%81"):
        assert site.fetch(path).status == 403, path
    assert site.fetch(f"/memory/change?id={memory['id']}", {"action": "forget"}).status == 403
    foreign = [
        {"Host": "example.invalid"},
        {"Host": f"example.invalid:{site.port}"},
        {"Origin": "http://example.invalid"},
        {"Origin": f"http://127.0.0.1:{site.port + 1}"},
        {"Origin": "null"},
    ]
    for headers in foreign:
        assert site.fetch(site.path("/memories"), headers=headers).status == 403, headers
        assert site.fetch(forget, {"action": "forget"}, headers).status == 403, headers
    assert site.fetch(forget).status != 303
    page = site.fetch(site.path("/memories"), headers={"Host": f"localhost:{site.port}"})
    assert "Deploy on Tuesdays" in page.text
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy
    assert site.fetch(forget, {"action": "forget"}, {"Origin": f"http://127.0.0.1:{site.port}"}).status == 303
    assert machine.json("list") == []


def test_it_listens_on_loopback_alone_and_names_a_port_that_is_taken(machine, serve):
    site = serve()
    assert [each.laddr.ip for each in psutil.Process(site.process.pid).net_connections()] == ["127.0.0.1"]
    assert f"Port {site.port} is taken" in machine.refused("serve", "--no-open", "--port", site.port)


def test_the_browsers_command_line_holds_a_ticket_that_works_once(machine, serve):
    opened, browser = machine.folder / "opened", machine.bin / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o755)
    site = serve(command=["serve"], env={"BROWSER": str(browser)})
    address = wait_for(lambda: opened.exists() and opened.read_text().strip())
    assert site.token not in address
    path = address.removeprefix(f"http://127.0.0.1:{site.port}")
    assert site.fetch(path).headers["Location"] == site.path("/")
    assert site.fetch(path).status == 403


def test_a_bad_address_gets_a_message_and_never_a_crash(serve):
    site = serve()
    for path, query, status, words in [
        ("/nowhere", {}, 404, "no such page"),
        ("/memory", {"id": "zz"}, 400, "No memory starts with"),
        ("/session", {}, 400, "No session is called"),
        ("/", {"days": "-1", "project": "zz"}, 200, "No agent has worked here"),
        ("/sessions", {"offset": "x"}, 200, "somtum init"),
        ("/sessions", {"state": "failed"}, 200, "No session matches"),
        ("/sessions", {"order": "x", "back": "//example.invalid"}, 200, "No sessions here yet"),
        ("/history", {}, 200, "history.enabled true"),
        ("/history/session", {"id": "zz"}, 400, "History is off"),
        ("/review", {"reason": "zz", "done": "forget", "ids": "zz"}, 200, "Nothing to review"),
        ("/explain", {"agent": "zz"}, 400, "claude-code"),
        ("/memory/edit", {"id": "zz"}, 400, "No memory starts with"),
        ("/memories", {}, 200, "somtum backfill"),
        ("/memories", {"q": '"NOT \0 %', "kind": "zz", "offset": "9" * 30}, 200, "No memory matches"),
    ]:
        page = site.fetch(site.path(path, **query))
        assert (page.status, words in page.text) == (status, True), path
    for path in ("/", "/memories", "/sessions", "/review", "/history", "/explain"):
        assert site.fetch(site.path(path) + "&path=x&self=x&query=x&changes=x").status == 200, path


def test_a_mistake_in_the_settings_is_named_on_every_page(machine, serve):
    ClaudeLog(machine).answer(100)
    site = serve()
    machine.configure("injection: {kk: 3}")
    for path in ("/", "/memories", "/sessions", "/session", "/review", "/history", "/explain"):
        page = site.fetch(site.path(path, id="s1"))
        assert page.status == 400 and "kk" in page.text and "No session is called" not in page.text, path
