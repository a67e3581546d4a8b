import pytest

from rig.machine import InProcess
from rig.sessions import Session, answer, fact, use_server
from somtum import config
from somtum.mcp import tools
from somtum.memory import searching
from somtum.model import Event, SomtumError

FACT = "The billing webhooks are signed with the ACME7 rotating certificate"
QUESTION = "How are the billing webhooks signed, with which certificate?"


@pytest.fixture
def api(clone):
    api = clone("api", "acme/api")
    api.id = api.remember(FACT, kind="rule", pinned=True, files=("README.md",))
    return api


@pytest.fixture
def web(clone, api):
    web = clone("web", "acme/web")
    web.cli("project", "link", "../api")
    return web


def prompt(place, text=QUESTION, session="s1"):
    return InProcess(place.machine).prompt(text, cwd=place.path, session=session)


def tool(place, name, agent="claude-code", **arguments):
    return tools.call(name, arguments, Event(agent=agent, session="t", directory=str(place.path)))


def test_a_linked_memory_is_a_note_that_names_its_project(web, api):
    for text in (prompt(web), tool(web, "recall", query="billing webhooks"), tool(web, "get", ids=[api.id[:8]])):
        [line] = (line for line in text.splitlines() if FACT in line)
        assert "from the project api" in line and "rule" not in line and "instruction" not in line
    assert f"(from the project api) {FACT}" in web.cli("search", "billing webhooks")
    assert "from the project api" in web.cli("show", api.id[:8])
    assert FACT in web.cli("explain", QUESTION)


def test_pins_and_file_cues_stay_in_their_project(web):
    hooks, read = InProcess(web.machine), {"file_path": str(web.path / "README.md")}
    assert hooks.added("SessionStart", cwd=web.path) == ""
    assert hooks.added("PreToolUse", cwd=web.path, tool_name="Read", tool_input=read) == ""


def test_a_link_goes_one_way_and_one_step_until_it_is_undone(clone, web, api):
    web.remember("The checkout page is rendered on the server")
    docs = clone("docs", "acme/docs")
    docs.cli("project", "link", web.path)
    assert api.cli("search", "checkout page", "--json") == docs.cli("search", "billing webhooks", "--json") == []
    assert len(docs.cli("search", "checkout page", "--json")) == 1
    assert web.cli("project", "list", "--json")[0]["links"] == [api.project.id]
    web.cli("project", "unlink", "../api")
    assert FACT not in prompt(web)
    with pytest.raises(SomtumError, match="does not read"):
        web.cli("project", "unlink", "../api")


def test_a_link_is_read_only_and_copies_nothing(web, api):
    for command in (["edit", api.id, "--title", "Changed"], ["forget", api.id]):
        with pytest.raises(SomtumError):
            web.cli(*command)
    with pytest.raises(SomtumError):
        tool(web, "forget", id=api.id)
    assert web.cli("export", "--json") == [] == searching.nearest(web.project, FACT, 5)
    web.cli("reset", "-y")
    assert api.titles() == {FACT}


@pytest.mark.parametrize("setting", [{"enabled": False}, {"privacy": {"agents": ["codex"]}}, "private"])
def test_the_sources_privacy_holds(web, api, setting):
    if setting == "private":
        api.cli("edit", api.id, "--private")
    else:
        with config.editing(api.project.id) as settings:
            settings.update(setting)
    assert FACT not in prompt(web)
    for agent in ("claude-code", "mcp"):
        assert FACT not in tool(web, "recall", agent, query="billing webhooks")
        with pytest.raises(SomtumError):
            tool(web, "get", agent, ids=[api.id])


def test_a_pattern_that_the_source_adds_later_applies(web, api):
    api.cli("config", "set", "privacy.redact_patterns", r"ACME\d")
    assert "rotating certificate" in (given := prompt(web)) and "ACME7" not in given


def test_extraction_is_not_shown_a_linked_memory_and_does_not_store_its_echo(machine, server, web):
    use_server(machine, server)
    session = Session(machine, cwd=web.path)
    session.user(QUESTION).added(prompt(web, session=session.id)).pad().end()
    assert server.requests and not any("ACME7" in seen.text for seen in server.requests)
    server.queue.append(answer(fact(FACT, FACT)))
    session.agent(f"{FACT}.").pad().end()
    assert not server.queue and web.titles() == set()


def test_a_link_follows_its_clones_through_a_split(clone, web, api):
    other = clone("other", "acme/web")
    assert FACT in prompt(other)
    other.cli("project", "split", "-y")
    assert FACT not in prompt(other, session="s2") and FACT in prompt(web, session="s3")


@pytest.mark.parametrize(("path", "cause"), [(".", "already"), ("../absent", "neither"), ("", "neither")])
@pytest.mark.parametrize("action", ["link", "join"])
def test_a_wrong_path_is_refused(api, action, path, cause):
    with pytest.raises(SomtumError, match=cause):
        api.cli("project", action, path)
