import re
import signal
import subprocess
import time

import pytest

from rig.embedding import with_model
from rig.machine import SOMTUM, wait_for
from rig.sessions import Session, answer, fact, use_server
from somtum.features.history import indexing, searching
from somtum.model import SomtumError
from somtum.store import history, stored_sessions
from somtum.text import tokens

ERROR = "ECONNREFUSED 127.0.0.1:6380"
FIX = "The queue tests need Redis on port 6380, so I started it with make redis."


def fixed(machine, **options):
    session = Session(machine, **options).user("The queue tests are flaky, please look")
    return session.ran("pnpm test", f"Error: connect {ERROR}", failed=True).edited("src/jobs/retry_queue.ts").agent(FIX)


@pytest.fixture
def others(machine):
    Session(machine).user("Add a dark theme to the settings page").agent("The tests pass, and the theme is in.")
    Session(machine).user("Why is the invoice total rounded down?").agent("It used floor. The port of it uses round.")


@pytest.mark.parametrize(
    "query", ["how did we fix the flaky queue tests?", "redis port", ERROR, "src/jobs/retry_queue.ts", "retryQueue"]
)
def test_a_question_keywords_an_error_or_a_path_finds_the_session(machine, on, found, others, query):
    session = fixed(machine)
    assert found(query)[0] == session.id


@pytest.mark.parametrize(
    ("said", "query", "marked"),
    [
        ("我们把数据库连接池的大小改成了二十。", "连接池", "**连接池**"),
        ("แก้ปัญหาฐานข้อมูลช้าด้วยดัชนี", "ฐานข้อมูล", "**ฐานข้อมูล**"),
        ("Мы исправили миграции базы данных.", "миграция", "**миграции**"),
        ("Le déploiement échoue sans clé.", "deploiement", "**déploiement**"),
        ("डेटाबेस धीमा है", "डेटाबेस", "**डेटाबेस**"),
    ],
)
def test_any_script_is_found_and_marked(machine, project, on, found, others, said, query, marked):
    session = Session(machine).user(said)
    assert found(query) == [session.id]
    assert marked in searching.search(project, query)[0].marked()


def test_a_scrap_that_is_there_word_for_word_beats_its_words_repeated(machine, on, found):
    exact = Session(machine).user("It printed: column has no table named users").pad(2000)
    Session(machine).user("Users table: named column. Column named users, table users.")
    assert found("column has no table named users")[0] == exact.id


def test_a_named_time_chooses_between_equals(machine, on, found):
    old, new = fixed(machine, at=time.time() - 35 * 86_400), fixed(machine)
    assert found("flaky queue tests") == [new.id, old.id]
    assert found("flaky queue tests last month") == [old.id, new.id]
    assert found("flaky queue tests", since=time.time() - 86_400) == [new.id]
    assert found("what did we do last month?") == [old.id]


def test_the_model_prefers_the_passage_that_means_the_same(machine, on, found):
    meant = Session(machine).user("The app eats gigabytes of RAM until the kernel kills the server")
    other = Session(machine).user("Rename the server")
    assert found("server out of memory") == [other.id, meant.id]
    with_model(machine)
    assert found("server out of memory") == [meant.id, other.id]


def test_the_command_shows_where_and_how_to_resume_and_outlives_the_transcript(machine, on, others):
    session = fixed(machine, branch="fix/queue")
    shown = machine.somtum("history", "search", "redis", "port", "-k", "1").stdout
    for part in (time.strftime("%Y-%m-%d"), "claude-code", "fix/queue", "**Redis** on **port**", "--around 5"):
        assert part in shown
    [hit] = machine.json("history", "search", "redis")
    assert (hit["session"], hit["agent"], hit["resume"]) == (session.id, "claude-code", f"claude --resume {session.id}")
    session.path.unlink()
    [hit] = machine.json("history", "search", "redis")
    assert (hit["snippet"], hit["resume"]) == (FIX, None)
    assert ERROR in machine.somtum("history", "show", session.id[:8], "--around", "5").stdout
    assert "turns 1 to 5" in machine.refused("history", "show", session.id, "--around", "9")
    assert machine.json("history", "search", "redis", "--agent", "codex") == []


def test_a_scrap_may_start_with_a_dash(machine, on):
    session = (
        Session(machine).user("Build it").ran("make", "--- FAIL: C++ with -Wshadow --frozen-lockfile", failed=True)
    )
    for scrap in ("--- FAIL", "-Wshadow", "--frozen-lockfile"):
        assert [hit["session"] for hit in machine.json("history", "search", scrap, "-k1")] == [session.id]
    assert "**C++**" in machine.somtum("history", "search", "c++").stdout
    assert "--json" in machine.refused("history", "search", "build", "--jsn")


def test_other_projects_are_searched_only_when_asked(machine, on, found, tool):
    session = fixed(machine, cwd=machine.repository("other place"))
    assert found("redis") == [] and "No session matches" in tool(query="redis")
    with pytest.raises(SomtumError, match="No session starts with"):
        tool(session=session.id, turn=1)
    [hit] = machine.json("history", "search", "redis", "--all-projects")
    assert hit["resume"] == f"cd '{session.cwd}' && claude --resume {session.id}"


def test_a_session_that_grows_is_read_on_and_holds_each_turn_once(machine, on, found):
    session = fixed(machine)
    assert found("zeppelin") == []
    assert history.get("claude-code", session.id).bookmark
    session.user("Now the zeppelin")
    assert found("zeppelin") == found("redis") == [session.id]
    assert history.get("claude-code", session.id).length == 6


def test_indexing_makes_nothing_wait_for_extraction(machine, project, found):
    machine.configure("history: {enabled: true}")
    session = fixed(machine)
    assert found("redis") == [session.id]
    assert stored_sessions.listed(project.id) == []


def test_the_tool_gives_short_results_and_then_a_capped_passage(machine, on, tool):
    session = fixed(machine).agent("Long. " * 5000).pad(4000)
    Session(machine, "asker").user("What was that about the redis port?")
    results = tool(query="redis port")
    assert results.startswith("<somtum-tool note=") and f"{session.id}  turn 5" in results
    assert "asker" not in results and ERROR not in results
    assert ERROR in tool(session=session.id, turn=4)
    assert all(tokens.count(tool(session=session.id, turn=turn)) <= 1500 for turn in (5, 6, 12))
    assert machine.json("stats")["ledger"]["injected"]["tokens"] > 1000


def test_results_are_not_indexed_again(machine, on, found, tool):
    first = fixed(machine)
    again = Session(machine).user("Look it up").tool("mcp__somtum__history", {"query": "redis"}, tool(query="redis"))
    again.ran("somtum -C . history search redis", machine.somtum("history", "search", "redis").stdout)
    again.user(f"Here: {machine.somtum('handoff', first.id).stdout}")
    assert found("redis") == [first.id]


def test_a_memory_leads_to_its_turn(machine, server, project):
    use_server(machine, server, more="history: {enabled: true}")
    server.queue.append(answer(fact("The queue tests need Redis on port 6380", "need Redis on port 6380")))
    session = fixed(machine).pad().end()
    [memory] = machine.json("list")
    assert f"somtum history show {session.id} --around 5" in machine.somtum("show", memory["id"]).stdout


def test_indexing_that_is_killed_goes_on_where_it_stopped(machine, project, on, found):
    made = [Session(machine).user(f"About topic{number}x").pad(3000) for number in range(120)]
    command = [SOMTUM, "history", "search", "topic"]
    with subprocess.Popen(command, cwd=machine.project, env=machine.environ, stderr=subprocess.DEVNULL) as indexer:
        wait_for(lambda: history.listed(project.id))
        indexer.send_signal(signal.SIGKILL)
    machine.wait_until_idle()
    assert len(indexing.due(project)) + len(history.listed(project.id)) == len(made)
    assert sorted(found("planned", k=200)) == sorted(each.id for each in made)


@pytest.mark.parametrize("filler", ["Then step {} is done in the usual way. ", "然后按照通常的方式完成第{}步。"])
def test_the_tool_reads_all_of_a_long_turn_and_finds_its_middle(machine, on, tool, filler):
    steps = [filler.format(number) for number in range(500)]
    plan = "".join([*steps[:250], "Vacuum the zeppelin table. ", *steps[250:]]).strip()
    session = Session(machine).user(plan)
    offset = re.search(r"turn 1 offset (\d+)", tool(query="zeppelin"))[1]
    assert "zeppelin" in tool(session=session.id, turn=1, offset=offset)
    read = ""
    while len(read) < len(plan):
        page = tool(session=session.id, turn=1, offset=len(read))
        read += re.search(r"user: …?(.*?)…?$", page, re.MULTILINE)[1]
        assert tokens.count(page) <= 1500 and (f"offset {len(read)}\n" in page) == (read != plan)
    assert read == plan


def test_a_search_that_indexed_leaves_no_wal_behind(machine):
    machine.configure("history: {enabled: true}")
    session = fixed(machine)
    assert [hit["session"] for hit in machine.json("history", "search", "redis")] == [session.id]
    assert [path.name for path in machine.somtum_home.glob("somtum.db*")] == ["somtum.db"]
