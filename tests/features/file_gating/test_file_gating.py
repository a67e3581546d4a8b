import itertools
import json
import time
from unittest import mock

import pytest

from rig.doctor import assert_found_and_fixed, troubles
from rig.model_server import Say
from rig.sessions import Session, answer, use_server
from somtum import registry
from somtum.features.file_gating import sources, summarise
from somtum.runtime import worker
from somtum.store import calls, ledger, summaries
from somtum.text import tokens

ON = "file_gating: {enabled: true}\n"
SUMMARY = "Adds up an order's prices."
_calls = itertools.count()


def is_summary(seen):
    return "Summarise this file" in seen.text


def read(hooks, name="orders.py", session="s1", call=None, agent_id="", **arguments):
    """What stands in for the file, if anything."""
    given = {"tool_input": {"file_path": name, **arguments}, "tool_use_id": call or f"t{next(_calls)}"}
    reply = hooks.hook("PreToolUse", session=session, tool_name="Read", agent_id=agent_id, **given)
    return reply["hookSpecificOutput"]["permissionDecisionReason"] if reply else ""


def touch(machine, *names):
    session = Session(machine).user("Look around")
    for name in names:
        session.read(name, "")
    return session


def metered(project):
    return {kind: (t.count, t.tokens) for (source, kind), t in ledger.totals(project.id).items() if source == "gating"}


@pytest.fixture
def outlined(machine, project, module):
    machine.configure(ON)
    machine.commit({"orders.py": module})
    touch(machine, "orders.py").end()


@pytest.fixture
def paid(machine, project, server, module):
    use_server(machine, server, more=ON)
    server.script = lambda seen: json.dumps({"summary": SUMMARY}) if is_summary(seen) else answer()
    machine.commit({"orders.py": module, "rates.py": module + "# rates\n"})


def test_the_first_whole_read_is_answered_and_the_second_goes_through(project, hooks, outlined, module):
    assert read(hooks, limit=10) == read(hooks, offset=5) == ""
    shown = read(hooks)
    assert "outline made by rule" in shown and "Reading it again gives" in shown and "\n17: def step_1(" in shown
    size = tokens.count(module)
    assert metered(project) == {"withheld": (1, size), "added": (1, tokens.count(shown))}
    assert read(hooks) == read(hooks) == ""
    assert metered(project)["reread"] == (1, size)
    assert read(hooks, session="other") and read(hooks, agent_id="subagent")


@pytest.mark.parametrize("again", [lambda h: read(h, limit=9), lambda h: h.used("Bash", command="head orders.py")])
def test_any_later_read_counts_at_the_files_full_size(project, hooks, outlined, module, again):
    read(hooks)
    again(hooks)
    assert metered(project)["reread"] == (1, tokens.count(module))


def test_two_hooks_that_see_one_read_count_it_once(project, hooks, outlined):
    assert [bool(read(hooks, call="same")) for _ in range(2)] == [True, False]
    assert set(metered(project)) == {"withheld", "added"}


def test_a_compaction_does_not_gate_it_again(project, hooks, outlined):
    read(hooks)
    hooks.hook("SessionStart", source="compact")
    assert read(hooks) == ""
    assert metered(project)["reread"][0] == 1


def test_a_changed_file_is_not_gated_and_its_next_read_is_no_first_one(machine, project, hooks, outlined, module):
    (machine.project / "orders.py").write_text(module + "# more\n")
    assert read(hooks) == ""
    touch(machine, "orders.py").end()
    assert read(hooks) == "" and metered(project) == {}
    assert read(hooks, session="new")


@pytest.mark.parametrize(
    "setting",
    [
        "file_gating: {enabled: false}",
        "file_gating: {enabled: true, exclude_globs: ['ORDERS.*']}",
        "file_gating: {enabled: true, min_file_size_tokens: 9000}",
        ON + "privacy: {agents: [codex]}",
    ],
)
def test_settings_hold_for_summaries_that_exist(machine, project, hooks, outlined, setting):
    machine.configure(setting)
    assert read(hooks) == read(hooks) == "" and metered(project) == {}


def test_summaries_come_after_extraction_and_only_for_what_changed(machine, project, hooks, server, paid, module):
    touch(machine, "orders.py").edited("rates.py").pad().end()
    assert [is_summary(seen) for seen in server.requests] == [False, True, True]
    spent = [call.total for call in calls.listed() if call.purpose == "file_summaries"]
    assert spent == [seen.answer.total for seen in server.requests[1:]]
    assert f"a model's summary. Reading it again gives the whole file.\n{SUMMARY}\n1: def step_0" in read(hooks)
    machine.commit({"rates.py": module + "# changed\n"})
    touch(machine, "orders.py", "rates.py").end()
    assert len(server.requests) == 4 and "# changed" in server.requests[3].text


def test_what_must_not_be_sent_is_not(machine, project, server, paid, module):
    named = [".env.local", "app/secrets/db.py", "CLAUDE.md", "tracked.log", "key.PEM"]
    machine.commit(dict.fromkeys(named, module) | {"small.py": "x = 1\n", "long.py": "x = 1\n" * 2001})
    machine.commit({".gitignore": "*.log\n", "blob.py": module + "\0"})
    for path in (machine.project / "new.log", machine.folder / "outside.py", machine.project / ".git/notes"):
        path.write_text(module)
    (machine.project / "link.py").symlink_to(machine.folder / "outside.py")
    (machine.project / "up").symlink_to(machine.folder)
    others = ["small.py", "long.py", "blob.py", "new.log", "../outside.py", "link.py", "up/outside.py", ".git/notes"]
    touch(machine, *named, *others, "gone.py").tool("Read", {"file_path": "orders.py"}, failed=True).end()
    assert not any(map(is_summary, server.requests)) and summaries.waiting() == []


def test_secrets_are_neither_sent_nor_kept(machine, hooks, server, paid, module):
    key = "ghp_" + "a1B2" * 9
    machine.commit({"orders.py": f'TOKEN = "{key}"\n{module}'})
    server.script = lambda seen: json.dumps({"summary": f"It holds {key}."})
    touch(machine, "orders.py").end()
    shown = read(hooks)
    assert "[redacted]" in shown and "\n2: def step_0" in shown
    assert key not in shown + server.requests[0].text and key.encode() not in machine.stored_bytes()


def test_a_summary_not_much_smaller_than_its_file_is_skipped_and_not_paid_for_again(machine, hooks, server, paid):
    server.script = lambda seen: json.dumps({"summary": "It adds things up. " * 200})
    for _ in range(2):
        touch(machine, "orders.py").end()
    assert read(hooks) == "" and len(server.requests) == 1


def test_files_wait_for_the_budget(machine, project, hooks, server, paid):
    machine.somtum("config", "set", "budget.daily_tokens", "100")
    touch(machine, "orders.py").end()
    assert server.requests == [] and not registry.call("somtum_work_due")
    machine.somtum("config", "unset", "budget.daily_tokens")
    assert_found_and_fixed(machine, "file gating", "advice", "daily budget")
    assert SUMMARY in read(hooks)


def test_files_wait_while_a_session_waits_for_the_budget(machine, server, paid):
    machine.somtum("config", "set", "budget.daily_tokens", "20000")
    calls.reserve("other", calls.Purpose("extraction"), "openai", None, calls.Usage(input=15_500), 20_000)
    touch(machine, "orders.py").pad(6000).end()
    assert server.requests == [] and "go first" in summaries.waiting()[0].reason


@pytest.mark.parametrize("failure", [Say("down", status=500), "Please log in."])
def test_a_failing_backend_is_called_once_a_run_and_given_up_on(machine, project, server, paid, failure):
    server.script = lambda seen: failure
    touch(machine, "orders.py", "rates.py").end()
    assert len(server.requests) == 1
    for _ in range(8):
        worker.run(wait=True)
    assert len(server.requests) == 2 * summarise.MAX_FAILURES
    assert (summaries.waiting(), summaries.count(project.id)) == ([], 0)


def test_calls_stop_in_time_and_the_rest_is_due(machine, server, paid):
    clock, script = [0], server.script
    server.script = lambda seen: clock.append(45) or script(seen)
    with mock.patch.object(summarise, "time", mock.Mock(monotonic=lambda: sum(clock), time=time.time)):
        touch(machine, "orders.py", "rates.py").end()
    assert len(server.requests) == 1 and registry.call("somtum_work_due")


def test_doctor_warns_of_a_loss_after_ten_gated_reads(machine, hooks, outlined):
    for number in range(10):
        assert number != 9 or troubles(machine, "file gating") == []
        assert read(hooks, session=str(number)) and not read(hooks, session=str(number))
    assert_found_and_fixed(machine, "file gating", "advice", "10 of 10 gated files were read anyway")


def test_reset_and_age_remove_summaries(machine, project, outlined):
    registry.call("somtum_project_reset", project=project)
    assert summaries.count(project.id) == 0
    touch(machine, "orders.py").end()
    assert summaries.count(project.id) == 1
    with mock.patch("time.time", return_value=time.time() + 91 * 86_400):
        worker.run(wait=True)
    assert summaries.count(project.id) == 0


@pytest.mark.parametrize(
    ("name", "text", "numbers"),
    [
        ("a.py", "import os\nLIMIT = 3\nclass A:\n    async def b(self):\n        def inner(): ...", [2, 3, 4]),
        ("a.ts", "export default async function go() {\n  const x = 1\n}\nexport interface B {", [1, 4]),
        ("a.go", "func (s *S) Run() {\n\tif x {\n}\ntype S struct {", [1, 4]),
        ("a.md", "# One\n```sh\n# comment\n```\n## Two", [1, 5]),
        ("a.txt", "class war\ntype here", []),
    ],
)
def test_an_outline_lists_definitions(name, text, numbers):
    assert [int(line.partition(":")[0]) for line in sources.outline(name, text, text).splitlines()] == numbers
