import os
import time

import pytest

from rig.machine import InProcess
from rig.sessions import Session
from somtum.features.history import erasing, handoff
from somtum.model import Event, SomtumError
from somtum.sessions import queue
from somtum.store import history

WORD = "quokkaflange"
SAID = f"The {WORD} service must be restarted after each deploy"


def is_kept(machine, text=WORD):
    """In any file, or in history's compressed turns."""
    import zstandard

    unpacked = b"".join(zstandard.decompress(packed) for _, packed in history.parts("content"))
    return text.encode() in machine.stored_bytes() + unpacked


@pytest.fixture
def session(machine, on, found):
    session = Session(machine).user(SAID).agent("Noted, thanks.").user("Now the kiwi exporter").agent("It exports.")
    assert found(WORD) == [session.id] and is_kept(machine)
    return session


def test_with_history_off_search_says_how_to_turn_it_on_and_nothing_is_kept(machine, project, tool):
    machine.configure("extraction: {enabled: false}")
    Session(machine).user(SAID).agent("Noted.").end()
    assert "somtum config set history.enabled true" in machine.refused("history", "search", WORD)
    with pytest.raises(SomtumError, match="History is off"):
        tool()
    assert SAID in machine.json("handoff")["text"]
    assert InProcess(machine).prompt("continue") == ""
    assert not is_kept(machine) and history.listed(None) == []


def test_secrets_and_file_contents_are_not_kept(machine, on, found):
    secret = "ghp_" + "a1B2" * 9
    session = Session(machine).user(f"Deploy with {secret}").read("notes.txt", WORD).ran("cat notes.txt", WORD)
    session.tool("Write", {"file_path": f"{machine.project}/a.txt", "content": WORD})
    session.tool("TodoWrite", {"todos": [{"content": f"Rotate {secret}", "status": "pending"}]})
    assert found("deploy") == [session.id]
    assert is_kept(machine, "Rotate") and not is_kept(machine) and not is_kept(machine, secret)


def test_file_contents_are_not_kept_however_they_were_printed_or_written(machine, on, found):
    session = Session(machine).user("Deploy it")
    for command in ("git diff", "git -C x show HEAD:a", "git log -p -1", "cd src && cat a | head", "jq . a.json"):
        session.ran(command, f"{WORD} of {command}")
    session.ran('echo "== a"; sed -n 1,9p $A; cat b', f"{WORD}\ncat: b: No such file", failed=True)
    session.ran(f"cat > a.txt <<'EOF'\n{WORD}\nEOF\nmake walrus", "built the kiwi")
    session.tool("mcp__files__read_file", {"path": "a"}, WORD).tool("mcp__files__write_file", {"content": WORD})
    session.ran("make | tail -3", "made the zeppelin").ran("git diff --stat", "1 narwhal changed")
    session.ran("git commit -m \"$(cat <<'EOF'\nMove a -> b for the ocelot\nEOF\n)\"", "1 lemur changed")
    assert found("deploy") == [session.id] and not is_kept(machine)
    for text in ("No such file", "walrus", "kiwi", "zeppelin", "narwhal", "ocelot", "lemur"):
        assert is_kept(machine, text)


def test_forget_erases_a_session_its_forks_copy_and_what_it_says_later(machine, session, found):
    fork = session.fork().user("Only the fork has a walrus")
    assert len(found(WORD)) == 2
    packed = history.part(history.get("claude-code", session.id).number, "content")
    assert "add -y" in machine.refused("history", "forget", session.id)
    assert machine.json("history", "forget", session.id[:8], "-y") == {"erased": 1}
    session.user(f"More on {WORD}")
    assert found(WORD) == [] and found("walrus") == [fork.id]
    assert not is_kept(machine) and packed[20:60] not in machine.stored_bytes()
    assert "erased" in machine.refused("handoff", session.id)


@pytest.mark.parametrize("command", ["history forget {} -y", "history forget --all -y", "reset -y"])
def test_erasing_reaches_usage_labels_and_a_note_that_waits(machine, project, on, command):
    session = Session(machine).user("Restart it").ran(f"systemctl restart {WORD}", "failed", failed=True).pad().end()
    machine.somtum("usage", "--why")
    with handoff.pending(project, "codex", handoff.latest(project)):
        assert is_kept(machine)
        machine.somtum(*command.format(session.id).split())
        assert not is_kept(machine)


def test_a_session_can_be_forgotten_before_it_is_indexed(machine, on, found):
    erasing.forget(erasing.find([Session(machine).user(SAID).id]))
    assert found(WORD) == []


@pytest.mark.parametrize("command", [("reset", "-y"), ("history", "forget", "--all", "-y")])
def test_what_was_erased_all_at_once_stays_erased(machine, session, found, command):
    machine.somtum(*command)
    session.user("Afterwards, a walrus")
    assert found(WORD) == [] and found("walrus") == [session.id]
    assert not is_kept(machine)


@pytest.mark.parametrize("transcript", ["kept", "deleted"])
def test_purge_erases_the_turns_that_hold_the_memory(machine, session, found, transcript):
    if transcript == "deleted":
        session.path.unlink()
    machine.somtum("forget", machine.json("remember", SAID)["id"])
    machine.somtum("purge", "--older-than", "0d", "-y")
    assert not is_kept(machine)
    assert found(WORD) == [] and found("kiwi") == [session.id]


def test_a_pattern_that_is_added_later_applies_to_what_is_stored(machine, on, session, found):
    session.path.unlink()
    on("privacy: {redact_patterns: ['quokka[a-z]+']}")
    assert found(WORD) == [] and found("restarted") == [session.id]
    assert not is_kept(machine)


def test_old_turns_expire(machine, on, found):
    session = Session(machine, at=time.time() - 40 * 86_400).user(SAID)
    session.at = None
    session.user("Today, a walrus")
    assert found(WORD) == [session.id]
    on(history="max_age_days: 30")
    assert found(WORD) == [] and found("walrus") == [session.id]
    assert not is_kept(machine)


def test_a_session_that_is_disabled_later_leaves_history(machine, session, found):
    where = {"directory": session.cwd, "transcript": str(session.path)}
    queue.mark_disabled(Event(agent="claude-code", session=session.id, **where))
    assert found(WORD) == [] and not is_kept(machine)
    assert "anything to hand off" in machine.refused("handoff")


def test_a_project_that_is_off_is_not_indexed(machine, on, found):
    other = machine.repository("other")
    machine.somtum("config", "set", "enabled", "false", cwd=other)
    Session(machine, cwd=other).user(SAID)
    assert found(WORD, all_projects=True) == [] and not is_kept(machine)


def test_an_agent_that_may_not_have_memories_gets_no_history(machine, on, session, tool):
    on("privacy: {agents: [codex]}")
    with pytest.raises(SomtumError, match="keeps this project"):
        tool(query=WORD)
    assert InProcess(machine).added("SessionStart") == InProcess(machine).prompt("continue") == ""
    assert "privacy.agents" in machine.refused("handoff", "--to", "claude-code")
    assert WORD in tool("codex", query=WORD)


@pytest.mark.parametrize(
    "route", [{"ANTHROPIC_BASE_URL": "https://gateway.example.invalid"}, {"CLAUDE_CODE_USE_BEDROCK": "1"}]
)
def test_a_session_on_a_private_route_stays_on_it(machine, on, tool, route):
    Session(machine, at=time.time() - 600).user("An older task about a walrus")
    session = Session(machine).user(SAID).agent("Noted.")
    session.hook("SessionStart", env=route)
    machine.wait_until_idle()
    hooks = InProcess(machine)
    assert WORD not in tool(query="restarted") + tool() + tool("codex", query="restarted")
    assert hooks.added("SessionStart") == hooks.prompt("continue") == ""
    for arguments in ({"turn": 1}, {}):
        with pytest.raises(SomtumError):
            tool(session=session.id, **arguments)
    on(history="across_routes: true")
    assert WORD in tool("codex", query="restarted")
    on()
    os.environ.update(route)
    assert WORD in tool(query="restarted") and WORD in hooks.prompt("continue", session="s2")


def test_a_command_in_an_agents_shell_withholds_what_the_tool_does(machine, on):
    route, shell = {"CLAUDE_CODE_USE_BEDROCK": "1"}, {"CLAUDE_CODE_SESSION_ID": "asker"}
    older = Session(machine, at=time.time() - 600).user("The walrus was restarted")
    session = Session(machine).user(SAID).agent("Noted.")
    session.hook("SessionStart", env=route)
    search = ("history", "search", "restarted")
    for command in (search, ("history", "show", session.id), ("handoff",), ("handoff", session.id)):
        done = machine.somtum(*command, env=shell, check=False)
        assert WORD not in done.stdout and "runs in Claude Code" in done.stderr
        assert WORD in machine.somtum(*command).stdout
    assert [each["session"] for each in machine.json(*search, env=shell)] == [older.id]
    assert len(machine.json(*search, env=shell | route)) == 2
    on("privacy: {agents: [codex]}")
    assert machine.json(*search, env=shell | route) == []
