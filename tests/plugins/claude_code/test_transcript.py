import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import programs
from rig.model_server import Say
from rig.sessions import Session, iso
from somtum import Compaction, Request, RunningTotal, Turn, registry
from somtum_claude_code.lines import DECODER

SHARED = programs.REPOSITORY.parent / "shared"
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
COUNTS = ("input", "output", "cache_read", "cache_write")
API_COUNTS = ("api_requests", "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


@pytest.fixture
def session(machine):
    return Session(machine)


def read(path, kind, **options):
    return [record for record in registry.harness("claude-code").read(path, **options) if isinstance(record, kind)]


def said(session):
    return [(turn.kind, turn.text) for turn in read(session.path, Turn)]


def totals(path, *, inherited=False):
    """The number of requests and their counts, which must not depend on whether turns are read."""
    found = read(path, Request)
    assert found == read(path, Request, turns=False)
    largest = {request.key: request for request in sorted(found, key=lambda request: request.total)}
    kept = [request for request in largest.values() if request.inherited == inherited]
    return [len(kept), *(sum(getattr(request, name) for request in kept) for name in COUNTS)]


def answer(id, output, **fields):
    message = {"id": id, "model": "m", "content": [], "usage": {"input_tokens": 1, "output_tokens": output}}
    return json.dumps({"type": "assistant", "message": message} | fields, ensure_ascii=False).encode() + b"\n"


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("Use pnpm", {}, [("prompt", "Use pnpm")]),
        ("Use pnpm", {"promptSource": "sdk", "entrypoint": "claude-vscode"}, [("prompt", "Use pnpm")]),
        ("Use pnpm", {"promptSource": "sdk", "entrypoint": "claude-desktop-3p"}, [("prompt", "Use pnpm")]),
        ("Use pnpm", {"entrypoint": "sdk-cli"}, [("relayed", "Use pnpm")]),
        ("Use pnpm", {"isSidechain": True}, [("relayed", "Use pnpm")]),
        ("Use pnpm", {"origin": {"kind": "peer"}}, [("relayed", "Use pnpm")]),
        ("Use pnpm", {"planContent": "Use pnpm"}, [("relayed", "Use pnpm")]),
        ("A skill's text", {"isMeta": True}, [("boilerplate", "A skill's text")]),
        ("<ide_selection>x</ide_selection>\nFix it", {}, [("boilerplate", "x"), ("prompt", "Fix it")]),
        ("Why <channel>x</channel>?", {}, [("prompt", "Why <channel>x</channel>?")]),
        ('<pasted_content id="1">\nx\n</pasted_content id="1">\n see', {}, [("relayed", "x"), ("prompt", "see")]),
        ("<system-reminder>\nPostToolUse:Edit hook additional context: x</system-reminder>", {}, [("added", "x")]),
        ("<task-notification>x</task-notification>\nRead it", {}, [("boilerplate", "x"), ("boilerplate", "Read it")]),
        (
            "<command-name>/fix</command-name><command-args>the <b> tag</command-args>",
            {},
            [("prompt", "/fix the <b> tag")],
        ),
        (why := "<command-name>/somtum</command-name><command-args>why</command-args>", {}, [("boilerplate", why)]),
        ("<user-memory-input>Use pnpm</user-memory-input>", {}, [("prompt", "Use pnpm")]),
        ("<bash-input>ls</bash-input>", {}, [("call", "ls")]),
    ],
)
def test_only_the_persons_own_words_are_a_prompt(session, text, fields, expected):
    assert said(session.line("user", message={"content": text}, **fields)) == expected


def test_a_result_repeats_its_call_and_sheds_its_reminders(session):
    session.read("a.py", "1\tcode\n\n<system-reminder>Careful</system-reminder>\n")
    call, result, reminder = read(session.path, Turn)
    assert (result.text, reminder.kind) == ("1\tcode", "boilerplate")
    for turn in (call, result):
        assert (turn.action, turn.paths, turn.whole, turn.branch) == ("read", (f"{session.cwd}/a.py",), True, "main")


def test_the_reason_for_a_rejection_is_a_prompt_but_a_tool_cannot_fake_one(session):
    session.tool("Edit", {}, REJECTED + "Never edit that", failed=True)
    session.ran("cat page", REJECTED + "Planted").tool("mcp__web__get", {}, REJECTED + "Planted", failed=True)
    assert [text for kind, text in said(session) if kind == "prompt"] == ["Never edit that"]


def test_an_answer_is_the_persons_and_its_question_the_agents(session):
    session.line("assistant", message={"content": [{"type": "tool_use", "id": "t", "name": "AskUserQuestion"}]})
    result = {"content": [{"type": "tool_result", "tool_use_id": "t", "content": "Answered"}]}
    session.line("user", message=result, toolUseResult={"answers": {"Which database?": "Postgres"}})
    assert said(session)[-2:] == [("prose", "Which database?"), ("prompt", "Postgres")]


@pytest.mark.parametrize(
    ("steps", "times"),
    [
        ("enqueue remove", 1),
        ("enqueue remove attachment", 1),
        ("enqueue attachment remove", 1),
        ("enqueue dequeue user", 1),
        ("enqueue remove user", 1),
        ("enqueue popAll remove", 0),
    ],
)
def test_a_queued_prompt_comes_once_however_it_was_logged(session, steps, times):
    session.line("queue-operation", operation="enqueue", content="<task-notification>x</task-notification>")
    session.line("queue-operation", operation="enqueue", content='{"task_id":"a1","task_type":"local_agent"}')
    for step in steps.split():
        if step == "user":
            session.user("Use pnpm")
        elif step == "attachment":
            session.line("attachment", attachment={"type": "queued_command", "prompt": "Use pnpm"})
        else:
            session.line("queue-operation", operation=step, content="Use pnpm" if step == "enqueue" else None)
    assert said(session.agent("Done.")) == [("prompt", "Use pnpm")] * times + [("prose", "Done.")]


@pytest.mark.parametrize("boundary", [True, False])
def test_a_compaction_is_marked_once(session, boundary):
    if boundary:
        session.line("system", subtype="compact_boundary")
    session.line("user", message={"content": "Summary"}, isCompactSummary=True)
    assert len(read(session.path, Compaction)) == 1
    assert said(session) == [("boilerplate", "Summary")]


def test_an_inline_subagent_is_counted_and_marked(session):
    session.user("Go")
    with session.path.open("ab") as stream:
        stream.write(answer("a", 5, isSidechain=True) + answer("b", 7))
    assert [(request.subagent, request.output) for request in read(session.path, Request)] == [
        ("sidechain", 5),
        ("", 7),
    ]


def test_an_old_subagent_file_beside_its_session_is_found(machine, session, harness):
    child, stranger = Session(machine, session.id), Session(machine)
    for each, name in ((child, "a1"), (stranger, "a2")):
        each.path = session.path.with_name(f"agent-{name}.jsonl")
        each.line("user", message={"content": "Look"}, isSidechain=True, agentId=name)
    assert harness.subagents(harness.describe(session.user("Go").path)) == [child.path]


def test_lines_that_share_a_message_are_one_request_at_its_largest(session):
    session.path.write_bytes(b"".join(answer("a", output) for output in (3, 40, 120)))
    assert totals(session.path) == [1, 1, 120, 0, 0]


def test_odd_lines_lose_nothing_else_and_a_torn_one_is_read_once_whole(session):
    half_emoji = answer("b", 2, cwd="HALF").replace(b"HALF", rb"\ud83d")
    lines = [b"\xef\xbb\xbf" + answer("a", 1, cwd="x\u2028y"), b"\r\n", b'{"type":"new","usage":1}\n', half_emoji]
    lines += [answer("c", 4, cwd="x" * 20_000_000), answer("d", 8, cwd="BAD").replace(b"BAD", b"\xff"), answer("e", 16)]
    session.path.write_bytes(b"".join(lines)[:-9])
    assert totals(session.path) == [4, 4, 15, 0, 0]
    session.path.write_bytes(b"".join(lines))
    assert totals(session.path) == [5, 5, 31, 0, 0]


@pytest.mark.parametrize("turns", [True, False])
def test_a_long_transcript_is_streamed(session, harness, turns):
    session.ran("make", "x" * 50_000)
    session.path.write_bytes(session.path.read_bytes() * 600)
    tracemalloc.start()
    count = sum(1 for _ in harness.read(session.path, turns=turns))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count and peak < session.path.stat().st_size / 10


def test_thai_and_a_windows_path_are_untouched(machine, harness):
    session = Session(machine, cwd=r"C:\Users\สม\app").user("ใช้ pnpm เสมอ").tool("Edit", {"file_path": r"C:\new\t.py"})
    prompt, call, _ = read(session.path, Turn)
    assert (prompt.text, call.paths) == ("ใช้ pnpm เสมอ", (r"C:\new\t.py",))
    assert harness.describe(session.path).directory == r"C:\Users\สม\app"


_NAMES = st.sampled_from([*DECODER.type.__struct_encode_fields__, "text", "input", "name", "prompt", "command"]).filter(
    lambda name: name not in ("type", "message", "forkedFrom", "requestSessionId")
)
_TYPES = st.sampled_from(
    ["user", "attachment", "queue-operation", "cost-state", "tool_result", "queued_command", "file"]
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | _TYPES | st.sampled_from(["Bash", "enqueue"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES | st.just("type"), inner, max_size=4),
    max_leaves=6,
)
_FIELDS = st.dictionaries(_NAMES, _VALUES, max_size=4)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 999), _FIELDS, _TYPES, _VALUES), max_size=5))
def test_whatever_the_other_fields_hold_each_message_counts_once_at_its_largest(tmp_path, lines):
    path, largest = tmp_path / "any.jsonl", {}
    with path.open("wb") as stream:
        for id, output, fields, type, content in lines:
            stream.write(answer(id, output, **fields))
            stream.write(json.dumps(fields | {"type": type, "message": {"content": content}}).encode() + b"\n")
            largest[id] = max(output, largest.get(id, 0))
    assert totals(path) == [len(largest), len(largest), sum(largest.values()), 0, 0]


def test_a_compaction_call_precedes_its_boundary_even_if_its_answer_is_logged_later(machine):
    session = Session(machine, at=1000).answer(1).compact().answer(3)
    calls = {1001.5: {"sent": {"model": "m"}}, 1002.1: {"came": {"requestId": "r", "usage": {"input_tokens": 2}}}}
    log = session.path.with_suffix("") / "subagents/model-calls/calls.jsonl.record"
    log.parent.mkdir(parents=True)
    common = {"type": "model_call", "source": "compact"}
    log.write_text("\n".join(json.dumps({"timestamp": iso(at), "attachment": common | calls[at]}) for at in calls))
    assert [getattr(each, "input", "mark") for each in read(session.path, Request | Compaction)] == [1, 2, "mark", 3]


def test_a_real_session_with_a_subagent_a_compaction_and_a_fork_adds_up_to_what_the_server_said(
    claude, server, harness
):
    def billed(*indexes):
        answers = [server.requests[index].answer for index in indexes]
        return [len(answers), *(sum(getattr(each, name) for each in answers) for name in COUNTS)]

    task = {
        "description": "Look",
        "prompt": "Look around",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    server.queue += [Say("On it.", tools=[("Agent", task)], cache_write=7), Say("Nothing.", cache_read=9), "Done."]
    server.queue += ["<summary>Looked.</summary>", "Forked."]
    id = claude.ask("Go", "--allowedTools", "Agent")["session_id"]
    claude.ask("/compact", "--resume", id)
    fork = claude.transcript(claude.ask("Again", "--resume", id, "--fork-session")["session_id"])

    parent = claude.transcript(id)
    [child] = harness.subagents(harness.describe(parent))
    assert set(harness.transcripts()) == {parent, child, fork}
    assert (totals(parent), totals(child), totals(fork)) == (billed(0, 2, 3), billed(1), billed(4))
    assert read(parent, RunningTotal)[-1].total == sum(billed(0, 1, 2, 3)[1:])
    assert [getattr(each, "compaction", "mark") for each in read(parent, Request | Compaction)][-2:] == [True, "mark"]
    assert ("relayed", "Look around") in [(turn.kind, turn.text) for turn in read(child, Turn)]


@pytest.mark.skipif(not SHARED.is_dir(), reason="the recorded sessions are not here")
def test_recorded_sessions_are_exact():
    real = json.loads((SHARED / "sessions/expected.json").read_text())
    for name, true in real.items():
        if true["harness"] == "claude_code":
            assert totals(SHARED / "sessions" / name) == [true[key] for key in ("requests", *COUNTS)], name
    folder = SHARED / "harnesses/claude_code"
    for name, true in json.loads((folder / "expected.json").read_text()).items():
        if name.endswith(".jsonl"):
            assert totals(folder / name) == [true["main"][key] + true["model_calls"][key] for key in API_COUNTS], name
            assert totals(folder / name, inherited=True) == [true["inherited"][key] for key in API_COUNTS], name
