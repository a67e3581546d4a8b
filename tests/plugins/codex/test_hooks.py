import json
import sys

import pytest

from somtum import PreRead, PromptSubmit, Reply, SessionEnd, SessionStart, SomtumError
from somtum_codex import Codex

HARNESS = Codex()


def event(name, **fields):
    return HARNESS.event({"hook_event_name": name, "session_id": "s", "cwd": "/work"} | fields)


def before(command, **fields):
    return event("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)


def test_a_minimal_payload_is_enough():
    assert event("UserPromptSubmit", prompt="hi") == PromptSubmit(
        agent="codex", session="s", directory="/work", prompt="hi"
    )


def test_a_compaction_ends_the_session_and_starts_a_context():
    assert isinstance(ending := event("PreCompact"), SessionEnd) and ending.compacting
    assert isinstance(start := event("SessionStart", source="compact"), SessionStart) and start.compacted
    assert not event("SessionStart", source="resume").compacted
    assert event("PreCompact", agent_id="child") is None


@pytest.mark.parametrize(
    ("fields", "subagent"),
    [({"agent_id": "child"}, "child"), ({"_meta": {"threadId": "child"}}, "child"), ({"_meta": {"threadId": "s"}}, "")],
)
def test_a_subagent_is_known_by_either_kind_of_hook(fields, subagent):
    read = before("cat a.py", tool_use_id="exec-1", **fields)
    assert (read.session, read.subagent, read.call) == ("s", subagent, "exec-1")


def test_only_a_shell_command_that_reads_is_a_read():
    read = before("sed -n 1,20p ../lib/a.py")
    assert isinstance(read, PreRead) and (read.paths, read.replaceable) == (("/lib/a.py",), False)
    assert before("cat a.py > b.py") is before("make") is None


def test_a_patch_names_every_file_that_it_touches():
    patch = "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\n*** Delete File: /d.py\n*** End Patch"
    result = event("PostToolUse", tool_name="apply_patch", tool_input={"command": patch}, tool_response="ok")
    assert (result.action, result.paths, result.replaceable) == ("edit", ("/work/a b.py", "/work/c.py", "/d.py"), False)


def test_a_command_in_a_subfolder_stays_in_the_sessions_project(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"type":"session_meta","payload":{"id":"s","cwd":"/work"}}\n')
    read = before("cat a.py", cwd="/work/src", transcript_path=str(path))
    assert (read.directory, read.paths) == ("/work", ("/work/src/a.py",))


@pytest.mark.parametrize(
    ("script", "safe"),
    [
        ('text(await tools.exec_command({cmd:"cat a.py"}))', True),
        ('const r = await tools.exec_command({"cmd": "cat a.py", yield_time_ms: 1000});\ntext(r.output);\n', True),
        ('const r = await tools.exec_command({cmd: "cat a.py"}); text(JSON.parse(r.output).name)', False),
        ('text(await tools.exec_command({cmd:"cat a.py"})); text(await tools.exec_command({cmd:"make"}))', False),
        ('text(await tools.exec_command({cmd:"cat b.py"}))', False),
        ("text(await tools.exec_command({" + "aaa:bbb" * 100 + '!"cat a.py"', False),
    ],
)
def test_a_read_is_replaceable_only_if_its_script_does_nothing_else(tmp_path, script, safe):
    call = {"type": "custom_tool_call", "name": "exec", "call_id": "call_1", "input": script}
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"type": "response_item", "payload": call}) + "\n")
    assert before("cat a.py", tool_use_id="exec-1", transcript_path=str(path)).replaceable is safe


def test_without_a_transcript_only_a_direct_call_is_replaceable():
    assert before("cat a.py", tool_use_id="call_1").replaceable
    assert not before("cat a.py", tool_use_id="exec-1").replaceable


def test_replies_hold_only_keys_that_codex_knows():
    assert HARNESS.reply(event("UserPromptSubmit"), Reply(notice="n")) == {"systemMessage": "n"}
    assert HARNESS.reply(event("SubagentStart", agent_id="child"), Reply(context="c")) == {
        "hookSpecificOutput": {"hookEventName": "SubagentStart", "additionalContext": "c"}
    }
    assert HARNESS.reply(before("cat a"), Reply(replacement="r"))["hookSpecificOutput"] == {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "r",
    }


def test_an_unknown_event_is_an_error_and_a_useless_one_is_not():
    assert event("Stop") is None
    with pytest.raises(SomtumError):
        event("Nonsense")


def test_the_end_hook_imports_nothing_that_it_does_not_need(machine):
    code = (
        "import sys, somtum_codex\n"
        "somtum_codex.Codex().event({'hook_event_name': 'SessionEnd', 'session_id': 's'})\n"
        "print(*sorted(name for name in sys.modules if name.startswith(('somtum_codex.', 'psutil', 'toml'))))"
    )
    assert machine.run(sys.executable, "-c", code).stdout.split() == [
        f"somtum_codex.{name}" for name in ("harness", "hooks", "paths")
    ]
