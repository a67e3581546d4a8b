"""The real Claude Code and Codex, with the ledger checked against what the scripted server received."""

import json
import re

import pytest

from rig import codex as codex_rig
from rig.claude import Claude
from rig.model_server import Say
from somtum.kit import fence
from somtum.text import tokens

PROSE = "Keep each migration small, and run it against a copy of the real data before you release it. "


@pytest.fixture
def claude(machine, server):
    return Claude(machine, server)


@pytest.fixture
def codex(machine, server):
    return codex_rig.Codex(machine, server)


def set_up(machine, agent, settings="", *flags):
    machine.configure(settings)
    machine.somtum("init", "--agent", agent, "--backend", "local", *flags, "-y")


def blocks(seen, name):
    """As Somtum wrote them: an agent may trim the last line feed."""
    return [f"{block}\n" for found, block in fence.split(seen.text)[1] if found == name]


def last_result(seen):
    parts = [
        part for message in seen.body["messages"] if isinstance(message["content"], list) for part in message["content"]
    ]
    return [part for part in parts if part["type"] == "tool_result"][-1]["content"]


def reading(path):
    return Say(tools=[("Read", {"file_path": str(path)})])


def session(machine, claude, prompt, *flags):
    result = claude.ask(prompt, *flags)
    machine.wait_until_idle()
    return result


@pytest.fixture
def lessons(machine, lesson):
    folder = machine.home / ".config/gptme/lessons"
    for number in range(20):
        keywords = ["deploy", "staging"] if number >= 18 else ["deploy"]
        lesson(f"n{number:02}", f"{{keywords: {keywords}}}", PROSE * 18, folder=folder)
    lesson("shell", "{tools: [shell]}", folder=folder)
    machine.environ["GPTME_LESSON_BUDGET_TOKENS"] = "1000"


def assert_the_best_lessons_came_within_the_budget(machine, server):
    received = blocks(server.requests[-1], "lessons")
    assert [re.findall(r"^# (\w+)$", block, re.MULTILINE) for block in received] == [["n18", "n19"], ["shell"]]
    assert "Lesson ~/.config/gptme/lessons/shell.md:" in received[1]
    size = sum(map(tokens.count, received))
    assert size <= 1000 and machine.json("stats")["lessons"] == {"added": 3, "dropped": 18, "tokens": size}


def test_gptmes_lesson_folder_works_in_claude_code(machine, server, claude, lessons):
    set_up(machine, "claude-code")
    server.queue.append(Say(tools=[("Bash", {"command": "seq 3"})]))
    claude.ask("Deploy to staging", "--allowedTools", "Bash")
    assert_the_best_lessons_came_within_the_budget(machine, server)


def test_gptmes_lesson_folder_works_in_codex(machine, server, codex, lessons):
    set_up(machine, "codex")
    codex.trust()
    server.queue.append(codex_rig.shell("seq 3"))
    codex.ask("Deploy to staging")
    assert_the_best_lessons_came_within_the_budget(machine, server)


def assert_one_gated_read_was_read_anyway(machine, module, shown):
    gating, size = machine.json("stats")["ledger"]["file_gating"], tokens.count(module)
    figures = [
        (gating[name]["count"], gating[name]["tokens"]) for name in ("avoided", "summaries_shown", "read_anyway")
    ]
    assert figures == [(1, size), (1, tokens.count(shown)), (1, size)] and gating["net"] == -tokens.count(shown)


def test_claude_code_gets_a_summary_then_the_file_and_an_edited_file_at_once(machine, server, claude, module):
    path = machine.project / "orders.py"
    machine.commit({"orders.py": module})
    set_up(machine, "claude-code", "", "--file-gating")
    server.queue.append(reading(path))
    session(machine, claude, "Look around")

    server.queue += [reading(path), reading(path)]
    session(machine, claude, "Look around")
    gated, real = server.requests[-2:]
    [shown] = blocks(gated, "gating")
    assert "def step_5" in shown and "rates.of" not in gated.text
    assert re.sub(r"(?m)^\s*?\d+\t", "", last_result(real)).strip() == module.strip()
    assert_one_gated_read_was_read_anyway(machine, module, shown)

    path.write_text(module + "# edited\n")
    server.queue.append(reading(path))
    session(machine, claude, "Look around")
    assert "# edited" in last_result(server.requests[-1]) and not blocks(server.requests[-1], "gating")
    assert_one_gated_read_was_read_anyway(machine, module, shown)


def test_codex_gets_a_summary_for_a_plain_cat_and_then_the_file(machine, server, codex, module):
    machine.commit({"orders.py": module})
    set_up(machine, "codex", "", "--file-gating")
    codex.trust()
    for reads in (1, 2):
        server.queue += [codex_rig.shell("cat orders.py")] * reads
        codex.ask("Look around")
        machine.wait_until_idle()
    gated, real = server.requests[-2:]
    [shown] = blocks(gated, "gating")
    assert "rates.of" not in gated.text and real.text.count("rates.of") == module.count("rates.of")
    assert_one_gated_read_was_read_anyway(machine, module, shown)


def test_claude_code_gets_a_cached_answer_until_its_file_changes(machine, server, claude, module):
    question, answer = "What does orders.py compute?", "It totals an order, with the country's rate."
    machine.commit({"orders.py": module})
    set_up(machine, "claude-code")
    server.queue += [reading(machine.project / "orders.py"), answer]
    session(machine, claude, question)

    session(machine, claude, question)
    [added] = blocks(server.requests[-1], "cache")
    assert answer in added

    machine.commit({"orders.py": module + "# edited\n"})
    session(machine, claude, question)
    assert answer not in server.requests[-1].text
    assert machine.json("stats")["cache"] == {"hits": 1, "misses": 2, "hit_rate": 1 / 3, "tokens": tokens.count(added)}


def test_codex_gets_its_own_cached_answer(machine, server, codex, module):
    question, answer = "What does orders.py compute?", "It totals an order, with the country's rate."
    machine.commit({"orders.py": module})
    set_up(machine, "codex")
    codex.trust()
    server.queue += [codex_rig.shell("sed -n 1,200p orders.py"), answer]
    for _ in range(2):
        codex.ask(question)
        machine.wait_until_idle()
    [added] = blocks(server.requests[-1], "cache")
    assert answer in added and machine.json("stats")["cache"]["tokens"] == tokens.count(added)


def test_claude_code_gets_a_pointer_for_20_kb_and_may_read_only_that(machine, server, claude, build_log):
    machine.commit({"make.sh": f"cat <<END\n{build_log}\nEND\n"})
    make = Say(tools=[("Bash", {"command": "sh make.sh"})])
    server.queue.append(make)
    claude.ask("Build", "--allowedTools", "Bash")
    unhooked = last_result(server.requests[-1])
    assert len(unhooked) > 20_000

    set_up(machine, "claude-code", "large_outputs: {enabled: true}")
    steps = [
        lambda seen: make,
        lambda seen: reading(re.search(r"are in:\n(.+)", seen.text)[1]),
        lambda seen: reading(machine.somtum_home / "config.yaml"),
        lambda seen: "Done.",
    ]
    server.script = lambda seen: steps.pop(0)(seen)
    result = session(machine, claude, "Build", "--allowedTools", "Bash")
    pointer, whole, _ = map(last_result, server.requests[-3:])
    assert len(pointer) < 2500 and "error: socket is not declared" in pointer and "module_199 " in whole
    assert ["config.yaml" in json.dumps(denial) for denial in result["permission_denials"]] == [True]

    [shown] = blocks(server.requests[-1], "large_outputs")
    figures = machine.json("stats")["ledger"]["large_outputs"]
    counted = [figures[name]["tokens"] for name in ("withheld", "excerpts_shown", "read_anyway")]
    assert shown.strip() == pointer.strip() and counted == [tokens.count(text) for text in (unhooked, shown, whole)]
    assert machine.json("tokens", result["session_id"])["context_savings"] == {"count": 1, "tokens": figures["net"]}
