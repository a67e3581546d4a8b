"""Pins and files, which need no shared words."""

import math

import pytest

from somtum.runtime import dispatch

pytestmark = pytest.mark.usefixtures("no_brief")
CENTS = "Money is integer cents"


def test_pins_come_once_at_the_start_of_each_context(store, hooks):
    store("Answer in British English", pinned=True)
    store("Never guess a version", pinned=True, into=None, scope="global")
    first = hooks.added("SessionStart", source="startup")
    assert "British" in first and "Never guess" in first
    assert hooks.prompt("answer in British English") == hooks.added("SessionStart", source="resume") == ""
    assert hooks.added("SessionStart", source="compact") == first


def test_a_pin_made_in_mid_session_comes_with_the_next_prompt(store, hooks):
    hooks.added("SessionStart", source="startup")
    store("Answer in British English", pinned=True)
    assert "British" in hooks.prompt("yes")


def test_pins_have_a_cap_of_their_own(machine, store, hooks):
    machine.configure("injection: {k: 1, pins_max_chars: 600, show_budget: false}")
    store(*(f"Pin {n} " + "is long " * 10 for n in range(20)), pinned=True)
    store("The billing export runs nightly")
    pins, end, rest = hooks.prompt("billing export").partition("</somtum-pins>\n")
    assert 1 < pins.count("Pin ") < 20 and len(pins + end) <= 600
    assert "runs nightly" in rest


PATCH = "*** Begin Patch\n*** Update File: src/pay.py\n@@\n-a\n+b\n*** End Patch"


@pytest.mark.parametrize(
    ("agent", "event", "tool", "given"),
    [
        ("claude-code", "PreToolUse", "Read", {"file_path": "src/pay.py"}),
        ("claude-code", "PostToolUse", "Edit", {"file_path": "src/pay.py"}),
        ("claude-code", "PostToolUse", "Bash", {"command": "cat src/pay.py"}),
        ("codex", "PreToolUse", "Bash", {"command": "cat src/pay.py"}),
        ("codex", "PostToolUse", "apply_patch", {"command": PATCH}),
        ("gptme", "PreToolUse", "read", {"path": "src/pay.py"}),
        ("gptme", "PostToolUse", "save", {"path": "src/pay.py", "content": "b"}),
    ],
)
def test_a_files_memories_come_when_it_is_first_read_or_edited(machine, store, agent, event, tool, given):
    machine.commit({"src/pay.py": "a\n"})
    store(CENTS, files=("src/pay.py",))
    store("The readme is generated", files=("README.md",))
    payload = {"session_id": "s", "cwd": str(machine.project), "hook_event_name": event}
    payload |= {"tool_name": tool, "tool_input": given}
    added = dispatch.handle(agent, payload, math.inf)["hookSpecificOutput"]["additionalContext"]
    assert CENTS in added and "readme" not in added
    assert dispatch.handle(agent, payload, math.inf) is None


def test_a_file_brings_its_best_k_rules_first_and_never_more(machine, store, hooks):
    [rule] = store(CENTS, kind="rule", files=("README.md",))
    store(*(f"Note {n}" for n in range(6)), files=("README.md",))
    store("Outdated", files=("README.md",), superseded_by=rule.id)
    read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.project / "README.md")}}
    added = hooks.added("PreToolUse", **read)
    assert CENTS in added and added.count("Note ") == 2 and "Outdated" not in added
    assert hooks.added("PreToolUse", **read) == hooks.prompt("is money integer cents?") == ""
