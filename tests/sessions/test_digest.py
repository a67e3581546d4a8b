import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somtum import Settings, Turn
from somtum.sessions import digest
from somtum.sessions.digest import joined
from somtum.text import excerpts


def digested(*turns):
    turns = [Turn(key=str(number), at=1, **turn) for number, turn in enumerate(turns)]
    return [(line.role, line.text) for line in joined(digest.lines(turns, Settings(), "/src/app"))]


def result(text, action="run", command="make", **fields):
    return {"kind": "result", "text": text, "action": action, "command": command * (action == "run"), **fields}


def test_file_contents_boilerplate_plans_and_narration_are_left_out():
    assert digested(
        {"kind": "boilerplate", "text": "You are an agent."},
        {"kind": "added", "text": "From a hook."},
        {"kind": "call", "text": "the to-do list", "action": "plan"},
        {"kind": "prose", "text": "Great! Now let me look at app.py:"},
        {"kind": "prompt", "text": "a subagent's orders", "subagent": "a1"},
        result("def main(): ...", "read"),
        {"kind": "call", "text": "the new code", "action": "edit", "paths": ("/src/app/lib/a.py",)},
        result("The file was updated.", "edit"),
        result("", command="cd /src/app && make -C /src/app/lib"),
    ) == [("edited", "lib/a.py"), ("ran", "make -C lib")]


@given(st.lists(st.sampled_from(["word", "ข้าว", " ", "\n", "x" * 700]), max_size=50).map("".join))
def test_a_prompt_is_kept_whole(text):
    assert digested({"kind": "prompt", "text": text}) == [("user", text.strip())] * bool(text.strip())


def test_a_huge_paste_keeps_what_was_typed_around_it():
    [(_, text)] = digested({"kind": "prompt", "text": f"Why is this?\n{'log line ' * 50_000}\nAnd never retry."})
    assert text.startswith("Why is this?") and text.endswith("never retry.") and len(text) <= digest.HUGE_PASTE


NOISE = "\n".join(f"step {number} of the build went by" for number in range(100))


def test_a_failure_keeps_both_ends_and_the_error_between_them():
    output = f"first\n{NOISE}\nfatal: no such library\n{NOISE.upper()}\nlast"
    (_, command), (role, text) = digested(result(output, command="make " + "x" * 999, failed=True))
    assert role == "error" and len(text) <= 1000 and len(command) <= 300
    assert text.startswith("first") and text.endswith("last") and "no such library" in text


def test_a_success_keeps_its_end_and_any_norm_and_is_not_repeated():
    output = f"{NOISE}\nNever run the seeds against the live database.\n{NOISE.upper()}"
    (_, _), (_, text) = digested(result(output), result(output))
    assert "Never run the seeds" in text and "STEP 99" in text and len(text) < 300


@pytest.mark.parametrize("unit", ["a", " ", "\n", "```\n", "now ", "ab ", "let me ", "no "])
def test_long_runs_of_one_thing_are_cut_to_size(unit):
    text = unit * 200_000 + "?"
    turns = ({"kind": "prose", "text": text}, result(text), result(text, failed=True))
    assert all(len(kept) <= (12_000 if role == "agent" else excerpts.RESULT) for role, kept in digested(*turns))


def test_a_long_transcript_is_digested_in_bounded_memory():
    turns = (Turn(key=str(n), at=1, kind="prompt", text=f"{n} " + "word " * 4000) for n in range(1000))
    tracemalloc.start()
    total = sum(len(line.text) for line in digest.lines(turns, Settings(), "/src/app"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total > 20_000_000 and peak < 2_000_000
