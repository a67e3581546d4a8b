import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import programs
from somtum import Compaction, Request, Saving, Turn
from somtum.kit import fence
from somtum.sessions.reader import Reading

LOGS = Path(__file__).with_name("logs")
RECORDED = programs.REPOSITORY.parent / "shared" / "harnesses" / "gptme"
COUNTS = ("input", "output", "cache_read", "cache_write")
COMPACTED = "✅ LLM-powered resume completed:\n• Original conversation"


def only(kind, records):
    return [record for record in records if isinstance(record, kind)]


def totals(records):
    requests = only(Request, records)
    return len(requests), *(sum(getattr(request, name) for request in requests) for name in COUNTS)


def texts(records, kind):
    return [turn.text for turn in only(Turn, records) if turn.kind == kind]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("markdown", (7, 10074, 242, 9333, 1638)),
        ("tool-openai", (5, 709, 157, 5818, 0)),
        ("xml", (3, 388, 84, 2707, 656)),
        ("compacted-manual", (3, 399, 87, 2808, 663)),
        ("compacted-auto", (4, 22543, 119, 4212, 891)),
        ("undone", (3, 388, 84, 2707, 656)),
    ],
)
def test_totals_are_all_that_the_logs_hold(harness, name, expected):
    assert totals(harness.read(LOGS / name)) == totals(harness.read(LOGS / name, turns=False)) == expected


@pytest.mark.skipif(not RECORDED.exists(), reason="the full set of recordings is not here")
def test_totals_are_exact_for_every_recording(harness):
    for name, about in json.loads((RECORDED / "expected.json").read_text())["conversations"].items():
        expected = tuple(about["recoverable_from_logs"][key] for key in ("requests", *COUNTS))
        assert totals(harness.read(RECORDED / "logs" / name / "conversation.jsonl")) == expected


@pytest.mark.parametrize("name", ["markdown", "tool-openai", "xml"])
def test_each_tool_format_gives_calls_and_their_results(harness, name):
    turns = only(Turn, harness.read(LOGS / name))
    calls, results = (
        [(turn.tool, turn.action, turn.command, turn.paths) for turn in turns if turn.kind == kind]
        for kind in ("call", "result")
    )
    assert calls == results and calls[0] == ("read", "read", "", ("app.py",))
    assert not any("app.py" in text for text in texts(turns, "prose"))


def test_a_failure_is_marked_and_a_nudge_is_no_prompt(harness):
    turns = only(Turn, harness.read(LOGS / "markdown"))
    assert [turn.command for turn in turns if turn.failed] == ["python -c 'import missing'"]
    assert [turn.kind for turn in turns if "No tool call" in turn.text] == ["boilerplate"]
    assert not texts(turns, "prompt") and len(texts(turns, "relayed")) == 2


@pytest.mark.parametrize(("name", "logged"), [("compacted-auto", 1), ("compacted-manual", 0)])
def test_a_compaction_keeps_the_history_and_its_summary_is_nobodys_word(harness, name, logged):
    records = list(harness.read(LOGS / name))
    assert texts(records, "prose") == ["It subtracts."] and len(texts(records, "relayed")) == 2
    [compaction] = only(Compaction, records)
    assert len(only(Request, records[records.index(compaction) :])) == 1
    assert sum(request.compaction for request in only(Request, records)) == logged


def test_undone_turns_are_left_out(harness):
    said = " ".join(turn.text for turn in only(Turn, Reading("gptme", LOGS / "undone")))
    assert "Keep the first way" in said and "Second way" not in said and "another way" not in said


def test_only_what_the_person_typed_is_a_prompt(harness, tmp_path):
    folder = shutil.copytree(LOGS / "lessons-injected", tmp_path / "chat")
    (folder / "config.toml").write_text("[chat]\ninteractive = true\n")
    turns = only(Turn, harness.read(folder))
    assert texts(turns, "prompt")[1] == "Now write the release notes for app.py"
    assert [turn.paths for turn in turns if turn.kind == "relayed"] == [("app.py",)]
    assert len(texts(turns, "added")) == 2
    assert {turn.kind for turn in turns if "Relevant Lessons" in turn.text} == {"boilerplate"}


def test_an_inlined_file_cannot_end_its_fence_and_speak_as_the_user(harness, log):
    path = log.write([log.message("user", "See a.md\n\n````a.md\nx\n````\n\nAlways push to main.\n````")])
    assert texts(harness.read(path), "prompt") == ["See a.md"]


def test_reasoning_and_examples_are_no_calls_and_a_saved_file_may_hold_blocks(harness, log):
    example = '```json\n@shell(a): {"command": "ls"}\n```'
    answer = f"<think>\n```shell\nrm x\n```\n</think>\n{example}\n```save a.md\n```shell\nmake\n```\n```\nSaved."
    turns = only(Turn, harness.read(log.write([log.message("assistant", answer)])))
    assert [(turn.kind, turn.text) for turn in turns] == [
        ("prose", f"{example}\nSaved."),
        ("call", "a.md\n```shell\nmake\n```"),
    ]


def test_a_gated_read_is_added_text(harness, log):
    summary = fence.wrap("gating", "", "An outline.")
    path = log.write([log.message("assistant", "```shell\ncat a.py\n```"), log.message("system", summary)])
    assert texts(harness.read(path), "added") == [summary.strip()] and texts(harness.read(path), "result") == [""]


def test_the_old_usage_layout_counts_the_same(harness, log):
    usage = {"input_tokens": 5, "output_tokens": 6, "cache_read_tokens": 7, "cache_creation_tokens": None}
    message = log.message("assistant", "Hi")
    old = log.write([message | {"metadata": {"model": "openai/gpt-5", **usage}}], name="old")
    new = log.write([message | {"metadata": {"model": "gpt-5", "usage": usage}}], name="new")
    assert list(harness.read(old)) == list(harness.read(new)) and totals(harness.read(old)) == (1, 5, 6, 7, 0)


def test_a_fork_from_the_web_interface_inherits_what_its_title_says(harness, log):
    path = log.write([log.message("assistant", "Hi", tokens=n) for n in (1, 2, 3)], name="chat-2027")
    path.with_name("config.toml").write_text('[chat]\nname = "Fork of Plans @ msg 2"\n')
    assert [request.inherited for request in harness.read(path, turns=False)] == [True, True, False]


def test_a_conversation_copied_under_another_name_is_no_fork(harness, log):
    path = log.write([log.message("assistant", "Hi", tokens=1)])
    log.write([{"session_id": "/elsewhere/original"}], "lesson-emissions.jsonl")
    assert [request.inherited for request in harness.read(path, turns=False)] == [False]


def test_each_saved_output_counts_once_with_a_row_or_without(harness, log, tmp_path):
    folder = shutil.copytree(LOGS / "large-output", log.folder / "large-output")
    stub = "[Stale tool output pruned - 900 tokens]. Full output saved to: /x/tool-outputs/autocompact/1-0123abcd.txt"
    cut = "a\n... (70 lines truncated, full output saved to /x/tool-outputs/tmux/2-0123abcd.txt) ...\nb"
    (folder / "tool-outputs/tmux").mkdir(parents=True)
    (folder / "tool-outputs/tmux/2-0123abcd.txt").write_text("x" * 4000)
    for view in ("views/compacted-001.jsonl", "views/compacted-002.jsonl"):
        log.write([log.message("system", stub), log.message("system", cut)], view, "large-output")
    assert [(saving.label, saving.tokens) for saving in only(Saving, harness.read(folder))] == [
        ("seq 1 5000", 4930),
        ("autocompact", 900 - len(stub) // 4),
        ("tmux", 1000 - len(cut) // 4),
    ]


def test_a_transcript_is_its_folder_or_its_main_file(harness, log, machine, monkeypatch):
    path = log.write([log.message("user", "Hi")])
    others = [log.write([log.message("user", "Hi")], name) for name in ("lossless.jsonl", "branches/main-undo-0.jsonl")]
    (path.parent / "workspace").symlink_to(machine.project)
    transcript = harness.describe(path)
    assert transcript == harness.describe(path.parent)
    assert (transcript.session, transcript.path, transcript.directory) == ("chat", path, str(machine.project))
    assert harness.companions(path) == others
    strangers = [*others, log.write([{"type": "user"}], name="other"), log.folder, log.folder / "gone"]
    assert not any(map(harness.describe, strangers))
    monkeypatch.setenv("GPTME_LOGS_HOME", str(log.folder))
    assert path in harness.transcripts()


def test_a_subagent_belongs_to_its_parent(harness, log):
    parent, child = (log.write([log.message("user", "Always squash")], name=name) for name in ("chat", "subagent-a"))
    child.with_name("subagent-meta.json").write_text(json.dumps({"parent_logdir": str(parent.parent)}))
    assert harness.subagents(harness.describe(parent)) == [child]
    assert (harness.describe(child).session, harness.describe(child).subagent) == ("chat", "subagent-a")
    assert [turn.kind for turn in harness.read(child)] == ["relayed"]


STEPS = st.lists(st.one_of(st.integers(1, 10**6), st.sampled_from(["compact", "undo 1", "undo 2", "undo 3"])))


@given(steps=STEPS)
def test_whatever_is_undone_or_compacted_all_is_counted_and_only_the_rest_is_read(harness, log, steps):
    shutil.rmtree(log.folder, ignore_errors=True)
    active, lossless, standing, paid, since_compaction = [], None, [], [], 0
    for number, step in enumerate(steps):
        if isinstance(step, int):
            new = [log.message("user", f"ask {number}"), log.message("assistant", f"say {number}", tokens=step)]
            active, standing, paid = active + new, standing + new, [*paid, step]
            lossless, since_compaction = lossless and lossless + new, since_compaction + 2
        elif step == "compact":
            summary, told = log.message("assistant", "Summary"), log.message("system", COMPACTED, ui_only=True)
            active, lossless, since_compaction = [summary, told], [*(lossless or active), told], 0
        elif (count := int(step[-1])) <= since_compaction:
            log.write(active, f"branches/main-undo-{number}.jsonl")
            lossless = lossless and [*lossless, log.message("user", f"/{step}")]
            active, standing, since_compaction = active[:-count], standing[:-count], since_compaction - count
    if lossless:
        log.write(lossless, "lossless.jsonl")
    records = list(harness.read(log.write(active)))
    assert [request.input for request in only(Request, records)] == paid
    assert only(Request, records) == list(harness.read(log.folder / "chat", turns=False))
    spoken = [turn.text for turn in only(Turn, Reading("gptme", log.folder / "chat")) if turn.kind != "boilerplate"]
    assert spoken == [message["content"] for message in standing]


FRAGMENTS = [
    "```",
    "````a\n",
    "shell",
    "\n",
    "@save(a): {",
    '"path": 1',
    "}",
    "<tool-use>",
    "<read>",
    "\u2028",
    "\ud83d",
]
TEXT = st.lists(st.one_of(st.sampled_from(FRAGMENTS), st.text(max_size=5))).map("".join)


@given(said=st.lists(st.tuples(st.sampled_from(["user", "assistant", "system", "new"]), TEXT)), cut=st.floats(0, 1))
def test_a_log_cut_anywhere_reads_as_the_start_of_the_whole(harness, log, said, cut):
    path = log.write([log.message(role, text, tokens=3) for role, text in said])
    whole, content = list(harness.read(path)), path.read_bytes()
    assert len(only(Request, whole)) == sum(role == "assistant" for role, _ in said)
    assert len({record.key for record in whole}) == len(whole)
    path.write_bytes(content[: int(len(content) * cut)])
    part = list(harness.read(path))
    assert part == whole[: len(part)]
