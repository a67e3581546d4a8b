"""The real gptme with Somtum in it. A run takes seconds, so each proves several things."""

import psutil

from rig.gptme import COMPLETE, block
from rig.machine import wait_for
from rig.model_server import Say
from rig.sessions import answer, fact, is_extraction
from somtum import Request, Turn
from somtum.sessions.reader import Reading

FACT = "Deploy with fly from the release branch"
QUESTION = "How do we deploy the release branch?"


def copies(steps, text):
    return [step.text.count(text) for step in steps]


def test_a_fact_is_extracted_through_gptme_and_reaches_the_next_session(gptme, machine, server):
    machine.somtum("init", "-y")
    machine.somtum("config", "set", "extraction.min_new_tokens", "0", "--global")
    extracted = Say(answer(fact(FACT, "we deploy with fly")), input=700, output=40, cache_read=9)
    server.script = lambda seen: extracted if is_extraction(seen) else COMPLETE
    first = gptme.ask("From today we deploy with fly, from the release branch.")
    machine.wait_until_idle()
    [call] = filter(is_extraction, server.requests)
    assert "haiku" in call.body["model"] and not call.body.get("tools") and "thinking" not in call.body
    spent = machine.json("stats")["ledger"]["extraction"]
    assert (spent["calls"], spent["tokens"]) == (1, call.answer.total)
    assert [(each["id"], each["state"]) for each in machine.json("sessions")] == [(first.session, "captured")]

    machine.somtum("config", "set", "extraction.enabled", "false")
    gptme.ask(QUESTION)
    assert FACT in gptme.steps()[-1].text
    machine.wait_until_idle()
    assert machine.git("status", "--porcelain") == "" and "error in" not in machine.log()


def test_a_memory_comes_once_in_a_context_whatever_befalls_the_child(set_up, machine, server):
    machine.switch_off_brief()
    machine.somtum("remember", FACT)
    machine.somtum("remember", "Invoices are rounded half to even")

    def kill_the_child(seen):
        if len(server.requests) == 1:
            [child] = [process for process in machine.processes() if "--stream" in process.cmdline()]
            child.kill()
            wait_for(lambda: child.status() == psutil.STATUS_ZOMBIE and child.num_threads() == 1)
        return "Done." if seen.body.get("stream") else "## Objective\nGo on."

    server.script = kill_the_child
    set_up.ask([QUESTION, QUESTION, "How are invoices rounded?"], name="chat")
    # The model never calls `complete`, so gptme nudges it twice and then gives up.
    assert copies(set_up.steps(), FACT) == [1] * 5 and copies(set_up.steps(), "half to even") == [0, 0, 1, 1, 1]

    server.requests[:] = [server.requests[0]]
    (machine.project / "gptme.toml").write_text("[context]\nkeep_recent_tokens = 0\n")
    set_up.ask([QUESTION, "/compact", "Hello", QUESTION], name="chat")
    assert copies(set_up.steps()[1:4], FACT) == [1, 0, 1]
    machine.wait_until_idle()


def test_the_tool_stores_and_recalls_and_the_command_costs_nothing(set_up, machine, server):
    machine.switch_off_brief()
    id = machine.json("remember", FACT, "--body", "Never on Fridays.")["id"]
    server.queue += [
        block("somtum remember", "The cache is Redis\nPort 6380."),
        block("somtum recall", "deploy"),
        block("somtum", f"get {id[:8]}"),
        block("somtum", "drop"),
        COMPLETE,
    ]
    commands = ["/somtum search what's the cache", "/somtum tokens", "/somtum stats", "/somtum"]
    done = set_up.ask(["Hello", *commands, "Bye"])
    steps = set_up.steps()
    assert copies(steps[:3], FACT) == [0, 0, 1] and copies(steps[2:4], "Fridays") == [0, 1]
    assert "give an action" in steps[4].text and "/somtum " not in steps[5].text
    stored = next(memory for memory in machine.json("list") if memory["title"] == "The cache is Redis")
    assert (stored["body"], stored["origin"]) == ("Port 6380.", "agent")
    printed = done.stdout.partition("/somtum search")[2]
    for expected in ("The cache is Redis", f"Session {done.session} (gptme)", "Carrying cost", "injected", "QUERY"):
        assert expected in printed
    totals = next(line.split() for line in printed.splitlines() if line.startswith("Session  "))
    assert totals[1:3] == ["5", f"{sum(step.answer.input for step in steps[:5]):,}"]


def test_files_bring_their_memories_without_parting_calls_from_results(set_up, machine, server):
    machine.switch_off_brief()
    machine.commit({"lib/a.py": "a = 1\n", "b.py": "b = 1\n", "c.py": "c = 1\n"})
    titles = {"lib/a.py": "Alpha is frozen", "b.py": "Bravo is generated", "c.py": "Charlie is vendored"}
    for name, title in titles.items():
        machine.somtum("remember", title, "--file", name)
    edit = ("save", {"path": str(machine.project / "b.py"), "content": "b = 2\n"})
    server.queue += [
        Say(tools=[("shell", {"command": "cd lib"})]),
        Say(tools=[("shell", {"command": "cat a.py"}), edit, ("somtum", {"action": "recall", "text": "zebra"})]),
        Say(tools=[("complete", {})]),
    ]
    set_up.ask("Look at ./c.py", "--tool-format", "tool", env={"GPTME_BREAK_ON_TOOLUSE": "0"})
    steps = set_up.steps()
    assert [copies(steps, title) for title in titles.values()] == [[0, 0, 1], [0, 0, 1], [1, 1, 1]]
    sent = steps[2].body["messages"]
    calls = max(number for number, each in enumerate(sent) if each["role"] == "assistant")
    results = [part for each in sent[calls + 1 :] for part in each["content"]]
    assert [part["type"] for part in results[:3]] == ["tool_result"] * 3 and "No memory matches" in str(results[2])


def test_a_forks_and_an_undos_requests_are_counted_once_each(set_up, machine, server):
    server.queue += [Say("First.", input=100), Say("Wrong.", input=200), Say(COMPLETE, input=400)]
    parent = set_up.ask(["One", "Two", "/undo 2", "/fork copy", "Three"])
    machine.wait_until_idle()
    records = list(Reading("gptme", set_up.transcript("copy")))
    assert [(each.input, each.inherited) for each in records if isinstance(each, Request)] == [
        (100, True),
        (200, True),
        (400, False),
    ]
    assert [each.text for each in records if isinstance(each, Turn) and each.kind == "relayed"] == ["One", "Three"]
    assert machine.json("usage")["totals"]["input"] == 700
    assert {each["id"] for each in machine.json("sessions")} == {parent.session, "copy"}


def test_a_first_cat_gets_the_summary_and_a_second_the_file(set_up, machine, server):
    source = "".join(f"def step_{n}():\n" + f"    print('the body of step {n}')\n" * 30 for n in range(5))
    machine.commit({"steps.py": source})
    machine.somtum("config", "set", "file_gating.enabled", "true")
    cat = block("shell", "cat steps.py")
    server.queue += [cat, COMPLETE]
    set_up.ask("Look around")
    machine.wait_until_idle()

    server.queue += [cat, cat, COMPLETE]
    set_up.ask("Look again")
    gated, whole = set_up.steps()[-2:]
    assert "def step_4" in gated.text and "the body of" not in gated.text and source.strip() in whole.text
    gating = machine.json("stats")["ledger"]["file_gating"]
    assert [gating[row]["count"] for row in ("avoided", "summaries_shown", "read_anyway")] == [1, 1, 1]
