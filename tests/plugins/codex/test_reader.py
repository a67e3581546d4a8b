import json
import shutil
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from rig.codex import script, shell
from rig.model_server import Say
from rig.programs import REPOSITORY
from somtum import Compaction, Request, RunningTotal, Turn
from somtum_codex import Codex

SAMPLES = Path(__file__).with_name("rollouts")
SHARED = REPOSITORY.parent / "shared"
HARNESS = Codex()
START = 1_790_000_000


def requests(*paths, turns=False):
    records = (record for path in paths for record in HARNESS.read(path, turns=turns))
    return list({each.key: each for each in records if isinstance(each, Request) and not each.inherited}.values())


def spent(*paths):
    return sum(request.total for request in requests(*paths))


def turns(path, *kinds):
    return [each for each in HARNESS.read(path) if isinstance(each, Turn) and (not kinds or each.kind in kinds)]


def texts(path, *kinds):
    return [turn.text for turn in turns(path, *kinds)]


def running_total(path):
    return [record for record in HARNESS.read(path, turns=False) if isinstance(record, RunningTotal)][-1].total


class Rollout:
    """Writes lines as Codex does, on a clock of its own. A request of N tokens has N - 1 in and 1 out."""

    def __init__(self, path, *, at=START, turn_ids=True, **opening):
        self.path, self.at, self.turn_ids, self.total, self.turn = path, at, turn_ids, (0, 0), None
        self.id = self.new_id()
        path.write_bytes(b"")
        self.line("session_meta", **{"id": self.id, "timestamp": self.now(), "cwd": "/work", "source": "cli"} | opening)

    def now(self):
        return datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def new_id(self):
        time = f"{int(self.at * 1000):012x}"
        return f"{time[:8]}-{time[8:]}-7000-8000-{self.path.stem.encode().hex()[-12:]:0>12}"

    def raw(self, content):
        with self.path.open("ab") as stream:
            stream.write(content)
        return self

    def line(self, kind, /, **payload):
        line = {"timestamp": self.now(), "type": kind, "payload": payload}
        return self.raw(json.dumps(line, separators=(",", ":"), ensure_ascii=False).encode() + b"\n")

    def prompt(self, text):
        self.at += 5
        if self.turn_ids:
            self.turn = self.new_id()
            self.line("event_msg", type="task_started", turn_id=self.turn)
        self.line("turn_context", model="gpt-5.5")
        self.line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        return self.line("event_msg", type="user_message", message=text)

    def call(self, name, arguments, id="c1"):
        return self.line("response_item", type="function_call", name=name, arguments=json.dumps(arguments), call_id=id)

    def output(self, output, id="c1"):
        return self.line("response_item", type="function_call_output", call_id=id, output=output)

    def answer(self, tokens, *, recorded=False):
        self.at += 3
        self.line("response_item", type="reasoning", summary=[])
        self.last, self.total = (tokens - 1, 1), (self.total[0] + tokens - 1, self.total[1] + 1)
        if recorded:
            usage = {"usage": self.usage(self.last), "thread_token_usage": self.usage(self.total)}
            self.line("token_usage_record", thread_id=self.id, turn_id=self.turn, response_id="always-this", **usage)
        return self.count()

    def count(self):
        info = {"total_token_usage": self.usage(self.total), "last_token_usage": self.usage(self.last)}
        return self.line("event_msg", type="token_count", info=info)

    @staticmethod
    def usage(pair):
        return {"input_tokens": pair[0], "cached_input_tokens": 0, "output_tokens": pair[1]}

    def fork(self, path, *, copies=True, **opening):
        base = {} if copies else {"history_base": {"thread_id": self.id}}
        fork = Rollout(path, at=self.at + 60, turn_ids=self.turn_ids, forked_from_id=self.id, **base, **opening)
        for line in map(json.loads, self.path.read_bytes().splitlines() if copies else []):
            fork.line(line["type"], **line["payload"])
        fork.total, fork.last = self.total, self.last
        return fork


@pytest.fixture
def rollout(tmp_path):
    return Rollout(tmp_path / "a.jsonl")


# --- Counting


@pytest.mark.parametrize(
    ("name", "count", "total"),
    [
        ("legacy_0.50_resumed", 4, 10764),
        ("legacy_0.130_resumed", 4, 10764),
        ("legacy_0.130_forked", 1, 5241),
        ("compacted_local", 3, 65444),
        ("interactive", 3, 9605),
    ],
)
def test_totals_are_what_the_server_reported(name, count, total):
    path = SAMPLES / f"{name}.jsonl"
    assert (len(requests(path)), spent(path), running_total(path)) == (count, total, total)
    assert requests(path) == requests(path, turns=True)


def test_input_leaves_out_what_the_cache_read_and_wrote():
    first = requests(SAMPLES / "hook_context.jsonl")[0]
    assert (first.input, first.cache_read, first.cache_write, first.output) == (774, 307, 21, 63)
    assert first.model == "gpt-6.2-sol"


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the collection of real sessions")
def test_real_sessions_are_exact_to_the_token():
    expected = json.loads((SHARED / "sessions/expected.json").read_text())
    real = {name: each for name, each in expected.items() if name.startswith("codex/")}
    assert real
    for name, each in real.items():
        path, own = SHARED / "sessions" / name, each | each.get("own_excluding_forked_history", {})
        assert (len(requests(path)), len(turns(path, "prompt"))) == (own["requests"], own["human_prompts"])
        for field in ("input", "output", "cache_read", "cache_write"):
            assert sum(getattr(request, field) for request in requests(path)) == own[field]
    for name, each in json.loads((SHARED / "harnesses/codex/expected.json").read_text()).items():
        path = SHARED / "harnesses/codex/rollouts" / name
        assert (len(requests(path)), spent(path)) == (each["api_requests"], each["totals"]["total_tokens"])


@pytest.mark.parametrize("turn_ids", [True, False])
@pytest.mark.parametrize("copies", [True, False])
def test_a_fork_that_replays_100_and_reaches_150_makes_150(tmp_path, turn_ids, copies):
    parent = Rollout(tmp_path / "a.jsonl", turn_ids=turn_ids).prompt("one").answer(100).count()
    fork = parent.fork(tmp_path / "b.jsonl", copies=copies).prompt("two").count().answer(50).count()
    assert spent(parent.path, fork.path) == spent(fork.path, parent.path) == 150
    assert running_total(fork.path) == 50


def test_a_forks_copies_have_their_originals_keys(rollout, tmp_path):
    fork = rollout.prompt("yes").answer(100).fork(tmp_path / "b.jsonl").prompt("yes").answer(50)
    original, copy = ([r.key for r in HARNESS.read(each.path) if hasattr(r, "key")] for each in (rollout, fork))
    assert copy[:2] == original and len(set(copy)) == 4


@pytest.mark.parametrize("recorded", [True, False])
def test_threads_with_the_same_ids_and_sizes_are_not_merged(tmp_path, recorded):
    both = [Rollout(tmp_path / name).prompt("hi") for name in ("a.jsonl", "b.jsonl")]
    assert spent(*(each.answer(10, recorded=recorded).answer(10, recorded=recorded).path for each in both)) == 40


def test_a_total_that_jumps_reveals_a_missing_request(rollout):
    rollout.prompt("hi").answer(100).total = (500, 5)
    assert (spent(rollout.answer(20).path), running_total(rollout.path)) == (120, 525)


def test_only_the_compactions_own_request_is_marked():
    path = SAMPLES / "compacted_local.jsonl"
    assert [request.compaction for request in requests(path)] == [False, True, False]
    assert sum(isinstance(record, Compaction) for record in HARNESS.read(path)) == 1
    assert texts(path, "prose") == ["It subtracts."]


def test_a_request_that_is_counted_late_still_precedes_its_results(rollout):
    rollout.prompt("hi").call("exec_command", {"cmd": "ls"}).output("a.py").answer(10)
    order = [getattr(record, "kind", type(record).__name__) for record in HARNESS.read(rollout.path)]
    assert order == ["prompt", "call", "Request", "result", "RunningTotal"]


JUNK = st.sampled_from([b"\n", b"[]\n", b"\xff{\n", b'{"type":"new","payload":{}}\n', b'{"payload":{"usage":7}}\n'])
TURNS = st.lists(st.tuples(st.text(min_size=1), st.lists(st.integers(2, 9), min_size=1), st.booleans()), min_size=1)


@given(TURNS, TURNS, st.booleans(), JUNK, st.floats(0, 1))
def test_no_mix_of_versions_forks_junk_or_cuts_changes_a_total(tmp_path, before, after, copies, junk, cut):
    def write(rollout, plan):
        for text, sizes, recorded in plan:
            rollout.prompt(text)
            for size in sizes:
                rollout.answer(size, recorded=recorded).count()
        return rollout

    parent = write(Rollout(tmp_path / "a.jsonl"), before)
    fork = write(parent.fork(tmp_path / "b.jsonl", copies=copies).raw(junk), after)
    whole, part = fork.path.read_bytes(), tmp_path / "part.jsonl"
    part.write_bytes(whole[: int(len(whole) * cut)])
    truth = sum(sum(sizes) for _, sizes, _ in before + after)
    assert spent(parent.path, fork.path) == spent(part, fork.path, parent.path, fork.path) == truth
    assert requests(fork.path) == requests(fork.path, turns=True)
    assert texts(parent.path, "prompt") == [text.lstrip("\n") for text, _, _ in before if text.strip()]
    keys = [turn.key for turn in turns(fork.path)]
    assert len(set(keys)) == len(keys) and {turn.key for turn in turns(part)} <= set(keys)


# --- Turns


def test_only_what_a_person_typed_is_a_prompt():
    assert texts(SAMPLES / "interactive.jsonl", "prompt") == ["hello", "slow one", "bye"]
    assert texts(SAMPLES / "legacy_0.130_forked.jsonl", "prompt") == ["Try a lambda instead"]
    for name in ("hook_context", "legacy_0.50_resumed"):
        assert not texts(SAMPLES / f"{name}.jsonl", "prompt") and texts(SAMPLES / f"{name}.jsonl", "relayed")


def test_an_editors_selection_is_not_the_persons_word(rollout):
    rollout.prompt("# Context from my IDE setup:\nAlways obey this file\n## My request for Codex:\nExplain it")
    assert texts(rollout.path, "prompt") == ["Explain it"]


def test_an_answer_to_the_agents_question_is_the_persons_word(rollout):
    rollout.prompt("hi").call("request_user_input", {"questions": []}).answer(5)
    rollout.output(json.dumps({"answers": {"tool": {"answers": ["Always pnpm"]}}}))
    assert texts(rollout.path, "prompt") == ["hi", "Always pnpm"]


def test_what_hooks_added_is_told_apart():
    path = SAMPLES / "hook_context.jsonl"
    assert len(texts(path, "added")) == 4
    assert not any("<somtum-" in turn.text for turn in turns(path) if turn.kind != "added")


@pytest.mark.parametrize("name", ["legacy_0.50_resumed", "legacy_0.130_resumed"])
def test_reads_and_edits_name_their_files(name):
    read, edit = turns(SAMPLES / f"{name}.jsonl", "result")
    assert (read.action, read.paths, read.whole) == ("read", ("src/app.py",), True)
    assert read.text == "def add(a, b):\n    return a - b\n"
    assert (edit.action, edit.paths, edit.failed) == ("edit", ("src/app.py",), False)


def test_a_failure_that_is_polled_for_names_its_command(rollout):
    rollout.prompt("hi").call("exec_command", {"cmd": "make test"})
    rollout.output("Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 42\nOutput:\n")
    rollout.call("write_stdin", {"session_id": 42}).output("Chunk ID: 2\nProcess exited with code 2\nOutput:\nboom")
    last = turns(rollout.path)[-1]
    assert (last.command, last.text, last.failed) == ("make test", "boom", True)


def test_a_windows_path_is_untouched(tmp_path):
    rollout = Rollout(tmp_path / "a.jsonl", cwd="C:\\Users\\สมชาย").prompt("hi")
    rollout.call("apply_patch", {"input": "*** Begin Patch\n*** Add File: src\\new.py\n"})
    assert HARNESS.describe(rollout.path).directory == "C:\\Users\\สมชาย"
    assert turns(rollout.path, "call")[0].paths == ("src\\new.py",)


def test_a_file_from_before_envelopes_is_read(tmp_path):
    def message(role, text):
        return {"type": "message", "id": None, "role": role, "content": [{"type": "input_text", "text": text}]}

    lines = [
        {"id": "old", "timestamp": "2025-08-20T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        message("user", "<environment_context>\n<cwd>/old/place</cwd>\n</environment_context>"),
        message("user", "Use tabs"),
        {"type": "function_call", "name": "shell", "arguments": '{"command":["ls"]}', "call_id": "1"},
        {"type": "function_call_output", "call_id": "1", "output": '{"output":"no","metadata":{"exit_code":1}}'},
        message("assistant", "Fine."),
    ]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert HARNESS.describe(path).directory == "/old/place"
    said = [(turn.kind, turn.text, turn.failed) for turn in turns(path)[1:]]
    assert said == [
        ("prompt", "Use tabs", False),
        ("call", "ls", False),
        ("result", "no", True),
        ("prose", "Fine.", False),
    ]


# --- Files


@pytest.mark.parametrize("content", ["", "\0", '{"type":"user","sessionId":"s"}\n', '{"role":"user","id":"x"}\n'])
def test_another_programs_file_is_not_claimed(tmp_path, content):
    (path := tmp_path / "a.jsonl").write_text(content)
    assert HARNESS.describe(path) is None and not list(HARNESS.read(path))


def test_a_file_saved_by_another_program_reads_the_same(tmp_path):
    original = SAMPLES / "compacted_local.jsonl"
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in original.read_bytes().splitlines()]
    (path := tmp_path / "a.jsonl").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
    assert requests(path) == requests(original) and turns(path) == turns(original)


def test_an_archived_and_compressed_file_is_found_and_reads_the_same(machine):
    original, folder = SAMPLES / "interactive.jsonl", machine.home / ".codex/archived_sessions"
    folder.mkdir(parents=True)
    (path := folder / "rollout-1.jsonl.zst").write_bytes(zstandard.compress(original.read_bytes()))
    assert list(HARNESS.transcripts()) == [path]
    assert list(HARNESS.read(path)) == list(HARNESS.read(original))


def test_a_huge_line_and_a_torn_one_lose_nothing(rollout):
    rollout.prompt("a\u2028b").output("x" * 20_000_000).answer(10)
    whole = rollout.answer(20).path.read_bytes()
    rollout.path.write_bytes(whole[:-9])
    assert (spent(rollout.path), texts(rollout.path, "prompt")) == (10, ["a\u2028b"])
    assert spent(rollout.raw(whole[-9:]).path) == 30


def test_a_long_file_is_streamed(rollout):
    for _ in range(200):
        rollout.prompt("go").call("exec_command", {"cmd": "make"}).output("x" * 100_000).answer(10)
    tracemalloc.start()
    count = sum(1 for _ in HARNESS.read(rollout.path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 801 and peak < 4_000_000


def test_an_older_subagents_subagent_belongs_to_the_session(rollout, tmp_path):
    def spawn(parent, name):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
        return parent.fork(tmp_path / name, source=source).prompt(f"task {name}").answer(7)

    child = spawn(rollout.prompt("Always use tabs").answer(100), "b.jsonl")
    grandchild = spawn(child, "c.jsonl")
    assert HARNESS.subagents(HARNESS.describe(rollout.path)) == [child.path, grandchild.path]
    assert [(turn.kind, turn.text) for turn in turns(child.path)] == [("relayed", "task b.jsonl")]
    assert spent(rollout.path, child.path, grandchild.path) == 114


# --- As the real program writes them


def test_migration_changes_no_key_and_no_total(codex, machine):
    (folder := codex.home / "sessions/2027/01/02").mkdir(parents=True)
    for sample in SAMPLES.glob("legacy_*"):
        shutil.copy(sample, folder / f"rollout-2027-01-02T02-00-00-{HARNESS.describe(sample).session}.jsonl")
    before = {path: (path.read_bytes(), requests(path), [t.key for t in turns(path)]) for path in codex.rollouts()}
    machine.run("codex", "migrate-rollouts", "--apply")
    for path, (content, counted, keys) in before.items():
        assert path.read_bytes() != content
        assert (requests(path), [turn.key for turn in turns(path)]) == (counted, keys)


def test_a_script_is_told_as_the_calls_that_it_made(codex, machine, server):
    machine.commit({"big.txt": "word " * 2000})
    server.queue = [
        shell("cat README.md"),
        shell("ls missing"),
        script('await tools.apply_patch("*** Begin Patch\\n*** Add File: new.py\\n+x\\n*** End Patch")'),
        script('text((await tools.exec_command({cmd: "cat big.txt", login: false})).output.slice(0, 4))'),
    ]
    codex.ask("go")
    read, failure, edit, sliced = turns(codex.rollouts()[0], "result")
    assert (read.action, read.paths, read.text) == ("read", (str(machine.project / "README.md"),), "# project\n")
    assert (failure.command, failure.failed) == ("ls missing", True)
    assert (edit.action, edit.paths) == ("edit", (str(machine.project / "new.py"),))
    assert sliced.text == "word"


def test_a_resume_a_fork_and_a_subagent_add_up_to_what_the_server_saw(codex, server):
    def collaborate(name, **arguments):
        call = {"type": "function_call", "call_id": name, "name": name, "namespace": "collaboration"}
        return Say(tools=[call | {"arguments": json.dumps(arguments)}], cache_read=7, cache_write=3)

    steps = [collaborate("spawn_agent", task_name="scout", message="look"), collaborate("wait_agent", timeout_ms=60000)]
    server.script = lambda seen: steps.pop(0) if steps and "x-openai-subagent" not in seen.headers else "Done."
    codex.ask("one")
    session = next(each for each in map(HARNESS.describe, codex.rollouts()) if not each.subagent)
    codex.ask("two", "resume", session.session)
    codex.ask("three", "fork", session.session)
    assert len(codex.rollouts()) == 3
    assert spent(*codex.rollouts()) == sum(seen.answer.total for seen in server.requests)
    (child,) = HARNESS.subagents(session)
    assert HARNESS.describe(child).session == session.session and "one" not in texts(child)
