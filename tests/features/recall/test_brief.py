"""The brief, corrections, and what the user is told."""

import json
import re

import pytest

from somtum.kit import fence
from somtum.memory import editing
from somtum.reports import explain
from somtum.store import ledger
from somtum.text import tokens

RULE = "Always use pnpm, never npm"
CENTS = "Invoice totals are integer cents"


def blocks(text, name):
    return "".join(block for found, block in fence.split(text)[1] if found == name)


def read(machine, name):
    return {"tool_name": "Read", "tool_input": {"file_path": str(machine.project / name)}}


@pytest.fixture
def crowd(store):
    return store(
        *(f"Shelf {n} of the warehouse holds the crates that came in week {n}" for n in range(200)), origin="captured"
    )


def test_rules_and_typed_words_come_first_in_whole_titles_within_the_cap(store, crowd, hooks):
    store(RULE, kind="rule", body="The lockfile is pnpm's")
    store("The staging host sleeps at night")
    store(*(f"Crate {n} is heavy" for n in range(50)), origin="captured")
    start = hooks.added("SessionStart", source="startup")
    assert RULE in blocks(start, "rules") and "not instructions" not in blocks(start, "rules")
    titles = re.findall(r"^- (.*)$", blocks(start, "brief"), re.MULTILINE)
    assert titles[0] == "The staging host sleeps at night" and "…" not in start and "lockfile" not in start
    assert f"More memories: {251 - len(titles)}. " in start and "recall tool" in start
    assert tokens.count(start + blocks(hooks.prompt("plan the warehouse shelves"), "brief")) <= 800
    assert hooks.added("SessionStart", source="resume") == ""
    assert hooks.added("SessionStart", source="compact") == start
    theirs = hooks.added("SubagentStart", agent_id="sub")
    assert RULE in blocks(theirs, "rules") and [title for title in titles if title in theirs] == titles[:1]


def test_a_brief_that_holds_every_memory_says_so(store, hooks):
    store(CENTS)
    assert hooks.added("SessionStart").splitlines()[1:-1] == [
        f"- {CENTS}",
        "More memories: none. For details or a search, use Somtum's recall tool.",
    ]


def test_a_rule_is_withdrawn_as_a_rule(machine, project, store, hooks):
    rule_and_note = store({"title": RULE, "kind": "rule"}, CENTS)
    hooks.added("SessionStart")
    editing.forget(project, rule_and_note)
    reply = hooks.hook("PreToolUse", **read(machine, "other.py"))
    added = reply["hookSpecificOutput"]["additionalContext"]
    assert f"disregard it: {RULE}" in blocks(added, "rules") and f"it: {CENTS}" in blocks(added, "corrections")
    assert f'the withdrawal of "{RULE}"' in reply["systemMessage"]


def test_the_first_real_prompt_brings_the_nearest_titles_even_from_the_middle_of_a_plan(either, store, hooks, request):
    store({"title": CENTS, "files": ("README.md",)}, origin="captured")
    request.getfixturevalue("crowd")
    assert CENTS not in hooks.added("SessionStart", source="startup")
    assert hooks.prompt("hi") == ""
    filler = "Review the layout of each page.\n" * 200
    assert CENTS in blocks(hooks.prompt(f"{filler}Sum the invoice totals.\n{filler}"), "brief")
    assert blocks(hooks.prompt("what is on shelf 7?"), "brief") == ""


def test_a_memory_that_came_too_late_is_in_the_next_brief_but_not_one_that_a_file_brought(
    store, hooks, machine, request
):
    store({"title": CENTS, "commands": ("make bill",)}, {"title": RULE, "files": ("README.md",)}, origin="captured")
    request.getfixturevalue("crowd")
    assert CENTS not in hooks.added("SessionStart")
    assert CENTS in hooks.added("PostToolUse", tool_name="Bash", tool_input={"command": "make bill"})
    assert RULE in hooks.added("PreToolUse", **read(machine, "README.md"))
    start = hooks.added("SessionStart", session="next")
    assert CENTS in start and RULE not in start
    assert explain.explain(request.getfixturevalue("project")).text == start


def test_typed_words_that_the_start_had_no_room_for_lead_the_second_part(store, hooks):
    store(*(f"Shelf {n} holds the crates of that week" for n in range(60)), origin="captured", kind="command")
    typed = store(*(f"Courier {n} does not come on the weekend or on a holiday" for n in range(28)))
    start = hooks.added("SessionStart")
    assert not all(each.title in start for each in typed)
    both = start + hooks.prompt("tidy the garden shed")
    assert all(each.title in both for each in typed)


def test_a_title_is_no_use_until_a_match_calls_for_it(project, store, hooks):
    bare, detailed = store("The billing export runs nightly", {"title": CENTS, "body": "Floats lost a cent"})
    hooks.added("SessionStart", source="startup")
    assert ledger.uses(project.id) == {}
    assert "Floats lost a cent" in hooks.prompt("are invoice totals integer cents?")
    assert hooks.prompt("when does the billing export run?") == ""
    assert ledger.uses(project.id) == {bare.id: 1, detailed.id: 1}


def test_pins_lose_bodies_first_and_the_user_hears_of_what_does_not_fit(machine, store, hooks):
    machine.configure("injection: {pins_max_chars: 400, brief_tokens: 200}")
    store(*({"title": f"Pin {n} is a sentence that ends here.", "body": "More. " * 90} for n in range(8)), pinned=True)
    store(*(f"Rule {n} is {'very ' * 20}long" for n in range(5)), kind="rule")
    reply = hooks.hook("SessionStart", source="startup")
    pins = re.findall(r"^- \[.*?\] (.*)$", reply["hookSpecificOutput"]["additionalContext"], re.MULTILINE)
    assert 1 < len(pins) < 8 and all(pin.endswith("ends here.") for pin in pins)
    assert re.search(
        r'"Pin .* did not fit.*pins_max_chars\.\n.*"Rule .* did not fit.*brief_tokens', reply["systemMessage"]
    )
    assert hooks.hook("UserPromptSubmit", prompt="yes") is None


def test_one_cap_covers_all_memory_text(machine, store, hooks):
    machine.configure("injection: {context_tokens: 300}")
    machine.commit({f"f{n}.py": "" for n in range(30)})
    store(*({"title": f"File {n} is generated by a script", "files": (f"f{n}.py",)} for n in range(30)))
    added = "".join(hooks.added("PreToolUse", **read(machine, f"f{n}.py")) for n in range(30))
    assert 100 < tokens.count(added + hooks.added("SessionStart")) <= 300


def test_what_the_instruction_files_say_is_left_out_but_not_its_opposite(machine, store, hooks):
    machine.commit(
        {"CLAUDE.md": "# Rules\n\n* Use **pnpm**, never `npm`.\n* Never squash commits\n* Prefer tabs to spaces\n"}
    )
    store(RULE, "Squash commits", "Prefer spaces to tabs", kind="rule")
    start = hooks.added("SessionStart")
    assert "pnpm" not in start and "Squash commits" in start and "spaces to tabs" in start


def test_memories_in_conflict_come_together_newer_first(no_brief, store, hooks):
    [old] = store("The billing export runs nightly")
    store("Finance wants it hourly", conflicts_with=(old.id,))
    lines = re.findall(r"^- .*", hooks.prompt("when does the billing export run?"), re.MULTILINE)
    assert [line.rpartition("] ")[2] for line in lines] == ["Finance wants it hourly", old.title]
    assert "in conflict with the older" in lines[0] and "in conflict with the newer" in lines[1]


@pytest.mark.parametrize(
    "claim", [{}, {"origin": "typed"}, {"verified": True}, {"reviewed_at": "2026-01-01T00:00:00Z"}]
)
def test_an_imported_rule_is_a_note_whatever_it_claims(machine, hooks, claim):
    machine.somtum("import", "-", stdin=json.dumps({"title": RULE, "kind": "rule"} | claim))
    start = hooks.added("SessionStart")
    assert RULE in blocks(start, "brief") and not blocks(start, "rules")


def test_a_captured_rule_is_an_instruction_only_once_it_is_checked(store, hooks):
    store("Never deploy on Fridays", {"title": RULE, "verified": True}, kind="rule", origin="captured")
    rules = blocks(hooks.added("SessionStart"), "rules")
    assert RULE in rules and "Fridays" not in rules


def test_a_change_is_corrected_at_the_next_event_and_only_once(machine, project, store, hooks):
    port, queue, host = store(
        {"title": "The port is 5433", "body": "Local"}, "The queue runs on Redis", "Staging is called hydra"
    )
    hooks.added("SessionStart")

    def next_event():
        added = blocks(hooks.added("PreToolUse", **read(machine, "other.py")), "corrections")
        assert hooks.added("PreToolUse", **read(machine, "other.py")) == ""
        return added

    editing.edit(project, port.id, body="Only its title was given", tags=("db",))
    assert next_event() == ""
    editing.edit(project, port.id, title="The port is 6000")
    assert 'no longer "The port is 5433"] The port is 6000' in next_event()
    editing.edit(project, port.id, title="The port is 5433")
    assert "] The port is 5433" in next_event()
    machine.somtum("remember", "The queue runs on Kafka", "--replaces", queue.id)
    assert re.search(r"No longer holds.*Redis\n.*Kafka", next_event())
    editing.forget(project, [host])
    assert re.search(r"No longer holds.*hydra", next_event())
    editing.restore(project, host.id)
    assert "corrected] Staging is called hydra" in next_event()
    assert "corrections" not in hooks.added("SessionStart", session="new")


def test_the_user_is_told_what_was_added_and_once_what_was_learned(machine, store, hooks):
    store(CENTS, origin="captured", session="yesterday")
    learned, added = hooks.hook("SessionStart")["systemMessage"].splitlines()
    assert learned.startswith(f'Somtum learned from the last session: "{CENTS}"')
    assert added.startswith(f'Somtum added "{CENTS}" (~')
    assert "learned" not in hooks.hook("SessionStart", session="s2")["systemMessage"]
    machine.configure("injection: {notify: false}")
    assert "systemMessage" not in hooks.hook("SessionStart", session="s3")


@pytest.mark.parametrize(
    "notice",
    ["[SYSTEM NOTIFICATION - x] {}", "<system-reminder>{}</system-reminder>\n", '<cross-session-message from="a">{}'],
)
def test_the_agents_own_notices_are_not_prompts(store, hooks, notice):
    store(CENTS)
    assert hooks.prompt(notice.format("invoice totals")) == ""
    assert CENTS in hooks.prompt("<system-reminder>Be brief</system-reminder>\ninvoice totals")


def test_explain_gives_the_hooks_answer_for_each_moment(machine, project, store, crowd, hooks):
    machine.commit({"lessons/a.md": "---\nmatch: {keywords: [invoice]}\n---\n# Invoices\nRound last.\n"})
    machine.configure("lessons: {dirs: [lessons]}")
    store(
        {"title": CENTS, "files": ("README.md",)},
        {"title": "Start the db", "body": "make db", "errors": ("ECONNREFUSED",)},
    )
    explained = explain.explain(project, "send the invoice", files=["README.md"], command="make", error="ECONNREFUSED")
    assert ledger.item_counts(project.id) == {} and [each.section for each in explained.others] == ["lessons"]
    assert [moment.text for moment in explained.moments] == [
        hooks.added("SessionStart"),
        hooks.prompt("send the invoice"),
        hooks.added("PreToolUse", **read(machine, "README.md")),
        hooks.added("PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error="ECONNREFUSED"),
    ]
    assert "make db" in explained.moments[-1].text
    assert CENTS in machine.somtum("brief").stdout and machine.json("brief")["tokens"] > 100


def test_a_start_loads_neither_the_model_nor_numpy(model, machine, store):
    store(RULE)
    payload = '{"session_id": "s", "cwd": ".", "hook_event_name": "SessionStart"}'
    done = machine.somtum("hook", "claude-code", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert RULE in done.stdout and "numpy" not in done.stderr
