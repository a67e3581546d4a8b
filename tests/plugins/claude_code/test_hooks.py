import json

import pytest

from rig.claude import tool_results
from rig.model_server import Say
from somtum import PreRead, PromptSubmit, Reply, SessionEnd, SessionStart, SomtumError, ToolResult

WHERE = {"agent": "claude-code", "session": "s", "directory": "/p"}


@pytest.fixture
def event(harness):
    return lambda name, **fields: harness.event({"session_id": "s", "cwd": "/p", "hook_event_name": name} | fields)


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("SessionStart", {"source": "resume"}, SessionStart(**WHERE)),
        ("SessionStart", {"source": "compact"}, SessionStart(**WHERE, compacted=True)),
        ("SubagentStart", {"agent_id": "a1"}, SessionStart(**WHERE, subagent="a1")),
        ("UserPromptSubmit", {"prompt": "hi", "prompt_id": "p1"}, PromptSubmit(**WHERE, prompt="hi", call="p1")),
        ("UserPromptSubmit", {"prompt": "<task-notification>\ndone</task-notification>"}, None),
        ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "cat a.py"}}, None),
        ("PreCompact", {}, SessionEnd(**WHERE, compacting=True)),
        ("SessionEnd", {"transcript_path": "/t"}, SessionEnd(**WHERE, transcript="/t")),
        ("Stop", {}, None),
    ],
)
def test_each_hook_becomes_its_event(event, name, fields, expected):
    assert event(name, **fields) == expected


@pytest.mark.parametrize("fields", [{"hook_event_name": "Unheard"}, {"session_id": ""}, {"cwd": 3}])
def test_a_payload_that_makes_no_sense_is_an_error(event, fields):
    with pytest.raises(SomtumError):
        event("SessionStart", **fields)


def test_the_project_is_where_the_session_started_though_the_shell_has_moved(event, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "/start")
    result = event("PostToolUse", tool_name="Bash", tool_input={"command": "cat a.py"})
    assert (result.directory, result.action, result.paths) == ("/start", "read", ("/p/a.py",))


def test_a_resident_hook_passes_objects_as_strings_and_missing_fields_as_empty(event):
    arguments = json.dumps({"file_path": "/p/a.py"})
    read = event("PreToolUse", tool_name="Read", tool_input=arguments, tool_use_id="t", agent_id="", transcript_path="")
    assert read == PreRead(**WHERE, paths=("/p/a.py",), replaceable=True, call="t")


@pytest.mark.parametrize("part", [{"offset": 0}, {"limit": 5}, {"pages": "1-2"}])
def test_a_partial_read_is_never_replaced(event, part):
    assert not event("PreToolUse", tool_name="Read", tool_input={"file_path": "/p/a.py"} | part).replaceable


@pytest.mark.parametrize("oddity", [{"isImage": True}, {"interrupted": True}, {"backgroundTaskId": "b"}])
def test_only_plain_output_is_replaced(event, oddity):
    assert event("PostToolUse", tool_name="Bash", tool_response={"stdout": "x"}).replaceable
    assert not event("PostToolUse", tool_name="Bash", tool_response={"stdout": "x"} | oddity).replaceable


def test_output_that_claude_code_saved_itself_counts_as_its_preview(event):
    result = event("PostToolUse", tool_name="Bash", tool_response={"stdout": "x" * 30_000, "persistedOutputPath": "/f"})
    assert (len(result.output), result.replaceable) == (2000, False)


def test_a_read_counts_with_its_line_numbers(event):
    result = event("PostToolUse", tool_name="Read", tool_response={"file": {"content": "a\nb", "startLine": 9}})
    assert (result.output, result.replaceable) == ("9\ta\n10\tb", False)


def test_a_read_is_answered_by_a_denial_and_context_alone_decides_nothing(harness):
    read = PreRead(**WHERE, paths=("/p/a.py",), replaceable=True)
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "summary"}
    assert harness.reply(read, Reply(replacement="summary")) == {"hookSpecificOutput": denial}
    assert harness.reply(read, Reply(context="note", notice="psst")) == {
        "systemMessage": "psst",
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "note"},
    }


def after_each_tool(claude, command):
    claude.folder.mkdir()
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
    (claude.folder / "settings.json").write_text(json.dumps({"hooks": hooks}))


def test_a_results_output_is_what_the_real_model_receives(machine, claude, server, harness):
    payloads = machine.home / "payloads.jsonl"
    after_each_tool(claude, f"(cat; echo) >> {payloads}")
    server.queue.append(Say(tools=[("Bash", {"command": "echo; seq 4000; echo oops >&2; echo"})]))
    server.queue.append(Say(tools=[("Read", {"file_path": str(machine.project / "README.md")})]))
    claude.ask("Go", "--allowedTools", "Bash")
    events = [harness.event(json.loads(line)) for line in payloads.read_text().splitlines() if line]
    assert [event.output for event in events] == tool_results(server.requests[-1])
    assert len(events) == 2


def test_the_real_model_receives_a_replacement_in_place_of_the_output(machine, claude, server, harness):
    reply = machine.home / "reply.json"
    reply.write_text(
        json.dumps(harness.reply(ToolResult(**WHERE, tool="Bash", action="run"), Reply(replacement="Short")))
    )
    after_each_tool(claude, f"cat {reply}")
    server.queue.append(Say(tools=[("Bash", {"command": "seq 4000"})]))
    claude.ask("Go", "--allowedTools", "Bash")
    assert tool_results(server.requests[-1]) == ["Short"]
