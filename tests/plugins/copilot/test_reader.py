import json
import threading
import uuid

from rig.sessions import iso
from somtum import Compaction, PromptSubmit, Reply, Request, SessionEnd, SessionStart, ToolResult, Turn, registry
from somtum.runtime import installation, worker
from somtum.sessions import queue


class Events:
    def __init__(self, machine, session="s", at=1_790_000_000):
        self.machine, self.session, self.at = machine, session, at
        self.path = machine.home / ".copilot/session-state" / session / "events.jsonl"
        self.path.parent.mkdir(parents=True)
        context = {"cwd": str(machine.project), "branch": "main"}
        self.add("session.start", sessionId=session, startTime=iso(at), context=context)

    def add(self, type, agent=None, **data):
        self.at += 1
        line = {"type": type, "data": data, "id": str(uuid.uuid4()), "timestamp": iso(self.at), "agentId": agent}
        with self.path.open("a") as stream:
            stream.write(json.dumps(line) + "\n")
        return self

    def exchange(self, prompt, answer="Done."):
        usage = {"model": "m", "inputTokens": 100, "cacheReadTokens": 30, "cacheWriteTokens": 20, "outputTokens": 7}
        usage["accounting"] = {"usageId": "always the same", "sourceSessionId": self.session, "sequence": self.at}
        self.add("user.message", content=prompt).add("session.usage_record", usage=usage)
        return self.add("assistant.message", content=answer)

    def tool(self, name, arguments, result):
        self.add("tool.execution_start", toolCallId="c", toolName=name, arguments=arguments)
        return self.add("tool.execution_complete", toolCallId="c", success=True, result={"content": result})

    def read(self, kind):
        return [each for each in registry.harness("copilot").read(self.path) if isinstance(each, kind)]

    def end(self):
        where = {"directory": str(self.machine.project), "transcript": str(self.path)}
        queue.enqueue(SessionEnd(agent="copilot", session=self.session, **where))
        assert worker.run(wait=True) == {}


def test_each_speaker_is_told_apart(machine):
    block = "<somtum-brief>\nA title\n</somtum-brief>"
    events = Events(machine).add("user.message", content="Typed", transformedContent=f"Typed\n{block}")
    events.add("system.message", content="You are an interactive tool.")
    events.add("user.message", content="A skill", source="skill-pdf")
    events.add("user.message", content="Go on", isAutopilotContinuation=True)
    events.add("user.message", agent="a", content="Look")
    guidance = f'\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n{block}'
    events.tool("bash", {"command": "make"}, f"oops\n<shellId: 0 completed with exit code 2>{guidance}")
    events.tool("ask_user", {}, "User responded: Use PostgreSQL")
    events.add("user.message", content="Scripted").add("system.message", content="running in non-interactive mode")
    assert [(turn.kind, turn.text, turn.failed) for turn in events.read(Turn)] == [
        *(("prompt", "Typed", False), ("added", block, False), ("boilerplate", "A skill", False)),
        *(("boilerplate", "Go on", False), ("relayed", "Look", False), ("call", "make", False)),
        *(("result", "oops\n", True), ("added", block, False), ("call", "{}", False), ("result", "", False)),
        *(("prompt", "Use PostgreSQL", False), ("relayed", "Scripted", False)),
    ]


def test_a_fork_is_counted_once_whichever_file_is_left(machine):
    parent = Events(machine).exchange("One").exchange("Two")
    fork = Events(machine, "fork", at=parent.at + 10)
    with fork.path.open("a") as stream:
        stream.writelines(parent.path.read_text().splitlines(keepends=True)[1:])
    fork.exchange("Three")
    assert [each.inherited for each in fork.read(Request)] == [True, True, False]
    totals = machine.json("usage", "--since", "2020-01-01")["totals"]
    assert [totals[name] for name in ("input", "cache_read", "cache_write", "output")] == [150, 90, 60, 21]


def test_the_worker_waits_for_the_last_events_and_a_rewind_erases_what_it_deleted(machine):
    machine.configure("extraction: {enabled: false}\nhistory: {enabled: true, max_age_days: 9999}")
    events = Events(machine).exchange("Tidy the invoice export")
    kept = events.path.read_text()
    late = threading.Timer(0.5, lambda: events.exchange("Switch to Parquet").add("session.shutdown"))
    late.start()
    events.end()
    late.join()
    events.path.write_text(kept)
    assert "Parquet" in machine.somtum("history", "show", "s").stdout
    events.add("session.info", infoType="rewind").exchange("Switch to Arrow").add("session.shutdown").end()
    shown = machine.somtum("history", "show", "s").stdout
    assert "Tidy" in shown and "Arrow" in shown and "Parquet" not in shown


def test_to_dos_follow_its_sql_which_reaches_no_file(machine):
    events, todos, file = Events(machine), {}, machine.folder / "attached.db"
    for query in (
        "INSERT INTO todos (id, title) VALUES ('a', 'Write it'), ('b', 'Test it'), ('c', 'Ship it')",
        "UPDATE todos SET status = 'done' WHERE id = 'a'; UPDATE todos SET status = 'in_progress' WHERE id = 'b'",
        "SELECT * FROM another_table",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r",
        f"VACUUM INTO '{file}'",
    ):
        events.tool("sql", {"query": query}, "ok")
    for turn in events.read(Turn):
        todos = registry.harness("copilot").todos(turn, todos)
    assert todos == {"b": "Test it (in progress)", "c": "Ship it"} and not file.exists()


def test_payloads_are_known_by_their_keys(machine):
    harness, events = registry.harness("copilot"), Events(machine).exchange("Hi", "I will build it.")

    def event(**fields):
        return harness.event({"sessionId": "s", "timestamp": 1, "cwd": str(machine.project)} | fields)

    assert event(source="new", initialPrompt="Hi").silent and event(prompt="Hi").compaction == ""
    events.add("session.compaction_complete", success=False).add("session.compaction_complete", "a", success=True)
    assert event(prompt="Hi").compaction == "" and not events.read(Compaction)
    events.add("session.compaction_complete", success=True).add("hook.end", output="x" * 600_000)
    assert event(prompt="Hi").compaction and isinstance(event(prompt="Hi"), PromptSubmit)
    events.add("assistant.message", content="I will patch it.")
    patch = event(toolName="apply_patch", toolArgs="*** Update File: a.py\n", toolResult={})
    assert (patch.paths, patch.said) == ((str(machine.project / "a.py"),), "I will patch it.")
    inside = {"sessionId": "a", "agentId": "a", "parentAgentId": "s"}
    failure = event(toolName="view", toolArgs={}, error="No such path", **inside)
    assert isinstance(failure, ToolResult) and (failure.session, failure.subagent, failure.failed) == ("s", "a", True)
    start = event(agentName="explore", agentId="a", parentAgentId="s")
    assert isinstance(start, SessionStart) and not start.silent and event(prompt="Look", **inside) is None
    assert harness.reply(start, Reply(notice="Added")) == [{"type": "progress", "message": "Added"}, {}]


def test_doctor_names_a_session_that_it_cannot_count(machine):
    harness, setup = registry.harness("copilot"), installation.setup()
    harness.install(setup)
    Events(machine).add("user.message", content="Hi").add("assistant.message", content="Hello")
    [finding] = harness.check(setup)
    assert finding.level == "advice" and "events.jsonl" in finding.message
