import json
import os
import time

import pytest

from rig import programs
from rig.sessions import KEY, Session, answer, fact, use_server
from somtum import SomtumError
from somtum.store import memories
from somtum.text import tokens

DAY = 86_400


def past(machine, days, text, **options):
    session = Session(machine, at=time.time() - days * DAY, **options).user(text).pad()
    os.utime(session.path, (session.at, session.at))
    return session


def size(request):
    texts = [message["content"] for message in request.body["messages"]]
    return sum(map(tokens.count, [*texts, json.dumps(request.body["response_format"]["json_schema"]["schema"])]))


def test_the_estimate_is_what_is_sent(machine, project, server, cli):
    use_server(machine, server, more="budget:\n  daily_tokens: 30000")
    cli("remember", "Apples are stored in the cellar")
    parent = past(machine, 3, "about apples").pad(9000)
    parent.fork().user("about pears").pad()
    Session(machine).user("too little to pay for")

    plan = cli("backfill", "--dry-run", "--json")
    assert server.requests == [] and b"pears" not in machine.stored_bytes()
    cli("backfill", "-y")

    assert [each["requests"] for each in plan["sessions"]] == [2, 1, 0] and "cellar" in server.requests[0].text
    assert sum(each["input_tokens"] for each in plan["sessions"]) == sum(map(size, server.requests))
    assert plan["tokens"] == sum(map(size, server.requests)) + 3000


def test_it_takes_the_latest_five_of_this_project_and_costs_nothing_the_second_time(machine, paid, server, cli):
    (machine.project / "sub").mkdir()
    for days in range(1, 8):
        past(machine, days, f"topic {days}", cwd=machine.project / "sub" if days == 2 else None)
    past(machine, 0, "topic 0", cwd=machine.repository("other"))

    assert "Read 5 sessions" in cli("backfill", "-y")
    assert "Nothing to do" in cli("backfill")
    assert [request.text.partition("USER: topic ")[2][0] for request in server.requests] == list("54321")
    cli("backfill", "--all", "-y")
    assert len(server.requests) == 7


def test_it_asks_first(machine, server):
    use_server(machine, server)
    past(machine, 1, "about apples")
    assert "add -y" in machine.refused("backfill") and server.requests == []


def test_again_redoes_sessions_with_the_current_backend_and_doubles_nothing(machine, project, server, cli):
    past(machine, 1, "Always use pnpm")
    cli("backfill", "-y")
    use_server(machine, server)
    server.queue += [answer(fact(title, "Always use pnpm", kind="rule")) for title in ("Use pnpm", "We must use pnpm")]
    cli("backfill", "--again", "-y")
    cli("backfill", "--again", "-y")

    assert len(server.requests) == 2
    assert [memory["title"] for memory in cli("list", "--json")] == ["Use pnpm"]


def test_an_old_session_never_supersedes_something_newer(machine, paid, server, cli):
    newer = cli("remember", "Never squash merges", "--kind", "rule", "--json")["id"]
    past(machine, 9, "Always squash merges")
    server.queue.append(answer(fact("Always squash merges", "Always squash merges", kind="rule", replaces=newer[:8])))
    cli("backfill", "-y")

    by_title = {memory.title: memory.superseded_by for memory in memories.listed(paid.id)}
    assert by_title == {"Never squash merges": None, "Always squash merges": newer}


def test_a_folder_may_hold_anything_and_sessions_go_to_their_own_project(machine, project, cli):
    other = machine.repository("other")
    folder = past(machine, 1, "Always use pnpm", cwd=other).path.parents[1]
    past(machine, 1, "Always use uv", cwd=machine.folder / "deleted")
    for name, content in {
        "notes.txt": b"hello",
        "data.jsonl": b'{"a": 1}\n[]\n',
        "blob.jsonl": os.urandom(999),
    }.items():
        (folder / name).write_bytes(content)

    assert "add --here" in cli("backfill", folder, "-y")
    assert cli("list", "--json") == [] and len(machine.json("list", cwd=other)) == 1
    cli("backfill", folder, "--here", "-y")
    assert len(cli("list", "--json")) == 2
    with pytest.raises(SomtumError, match="not a transcript"):
        cli("backfill", folder / "notes.txt")
    with pytest.raises(SomtumError, match="No agent is called"):
        cli("backfill", "--agent", "nobody")


def test_what_does_not_fit_today_waits_and_says_so(machine, project, server, cli):
    use_server(machine, server, more="budget:\n  daily_tokens: 6000")
    for days in range(5):
        past(machine, days, f"topic {days}")
    said = " ".join(cli("backfill", "-y").split())
    assert "The rest will wait" in said and "sessions waiting. The daily budget" in said


REAL = programs.REPOSITORY.parent / "shared"


@pytest.mark.skipif(not REAL.exists(), reason="no folder of real sessions")
@pytest.mark.parametrize("folder", ["sessions/claude_code", "sessions/codex", "harnesses/gptme"])
def test_real_sessions_are_backfilled_by_local_and_by_a_model(machine, project, server, cli, folder):
    assert cli("backfill", REAL / folder, "--here", "-y", "--json")["outcome"]["unfinished"] == []
    use_server(machine, server, "anthropic", more="  min_new_tokens: 0")
    os.environ["ANTHROPIC_API_KEY"] = KEY
    said = lambda seen: seen.text.rpartition("\nAGENT: ")[2].partition("\n")[0]  # noqa: E731
    server.script = lambda seen: answer(fact(f"Zebra: {said(seen)}", said(seen)))

    assert cli("backfill", REAL / folder, "--here", "--again", "-y", "--json")["outcome"]["unfinished"] == []
    assert cli("search", "zebra", "--json") and "error" not in machine.log()
