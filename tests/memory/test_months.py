"""A project's months, on real git and through the hooks. Each prompt gets what is true then, and nothing else."""

import itertools
import re
import time

from rig.sessions import Session, answer, fact, use_server
from rig.stream import Stream

REDIS, KAFKA, POSTGRES = (f"The job queue runs on {engine}" for engine in ("Redis", "Kafka", "Postgres"))


def test_a_decision_through_its_whole_life(machine, server):
    use_server(machine, server, more="  min_new_tokens: 0")
    machine.commit({"queue.py": "def enqueue(job):\n    return job\n" * 5})
    sessions = itertools.count()

    def settle(title, days_ago, replacing=None):
        def extract(seen):
            old = re.search(rf"(\w{{8}})\W[^\n]*{replacing}", seen.text)[1] if replacing else ""
            return answer(fact(title, title, files=["queue.py"], replaces=old))

        server.script = extract
        session = Session(machine, at=time.time() - days_ago * 86_400, branch=machine.git("branch", "--show-current"))
        session.user(f"{title}, from now on.").edited("queue.py").agent("Done.").hook("SessionEnd", reason="other")
        machine.somtum("capture")

    def notes(text):
        return re.findall(r"^- \[\w+(?:, \w+, \w+ ago)?(?:, )?(.*?)\] (.*)$", text, re.MULTILINE)

    with Stream(machine) as warm:

        def given():
            return notes(warm.prompt("what does the job queue run on?", session=f"ask-{next(sessions)}"))

        settle(REDIS, days_ago=120)
        assert given() == [("", REDIS)]

        settle(REDIS[0].lower() + REDIS[1:], days_ago=100)
        assert given() == [("", REDIS)]
        assert [len(memory["confirmations"]) for memory in machine.json("list")] == [1]

        machine.git("switch", "-qc", "try-kafka")
        machine.commit({"kafka.yaml": "brokers: 1\n"})
        settle(KAFKA, days_ago=80, replacing=REDIS)
        assert given() == [("", KAFKA)]
        machine.git("switch", "-q", "main")
        assert given() == [("", REDIS)]

        machine.git("switch", "-qc", "use-postgres")
        machine.commit({"schema.sql": "create table jobs ();\n"})
        settle(POSTGRES, days_ago=60, replacing=REDIS)
        machine.git("switch", "-q", "main")
        assert given() == [("", REDIS)]
        machine.git("merge", "-q", "--squash", "use-postgres")
        machine.git("commit", "-qm", "Move the queue")
        machine.git("branch", "-qD", "use-postgres")
        assert given() == [("", POSTGRES)]

        machine.git("mv", "queue.py", "jobs.py")
        machine.git("commit", "-qm", "Rename")
        assert given() == [("queue.py is now jobs.py", POSTGRES)]
        Session(machine).user("hello").end()
        read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.project / "jobs.py")}}
        assert notes(warm.added("PreToolUse", **read)) == [("queue.py is now jobs.py", POSTGRES)]

        machine.commit({"jobs.py": "rewritten\n"})
        assert given() == [("jobs.py changed since, queue.py is now jobs.py", POSTGRES)]

        machine.git("rm", "-q", "jobs.py")
        machine.git("commit", "-qm", "Drop the queue")
        assert given() == []
