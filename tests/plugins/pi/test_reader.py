import json
import time

import pytest

from rig.sessions import iso
from somtum import Request, Turn, registry
from somtum.sessions.reader import Reading

USED = {"input": 10, "output": 5, "cacheRead": 100, "cacheWrite": 20, "cacheWrite1h": 20, "reasoning": 3}


class Session:
    def __init__(self, machine):
        self.path = machine.home / ".pi/agent/sessions/--project--/a.jsonl"
        self.path.parent.mkdir(parents=True)
        self.tip, self._count = None, 0
        self.write(type="session", version=3, id="s", cwd=str(machine.project))

    def write(self, **entry):
        self._count += 1
        with self.path.open("a") as stream:
            stream.write(json.dumps({"timestamp": iso(time.time() - 900 + self._count)} | entry) + "\n")

    def add(self, type="message", **fields):
        parent, self.tip = self.tip, f"{self._count:08x}"
        self.write(type=type, id=self.tip, parentId=parent, **fields)

    def exchange(self, prompt):
        self.add(message={"role": "user", "content": prompt})
        answer = [{"type": "text", "text": "Done."}]
        self.add(message={"role": "assistant", "content": answer, "provider": "p", "model": "m", "usage": USED})
        return self.tip

    def read(self, bookmark=None):
        reading = Reading("pi", self.path, bookmark)
        records = list(reading)
        prompts = [each.text for each in records if isinstance(each, Turn) and each.kind == "relayed"]
        return prompts, [each for each in records if isinstance(each, Request)], reading


@pytest.fixture
def session(machine):
    return Session(machine)


@pytest.mark.parametrize("from_bookmark", [False, True])
@pytest.mark.parametrize(("back_to", "kept"), [(None, []), (0, ["One"]), (1, ["One", "Two"])])
def test_a_branch_that_was_left_is_dropped_but_paid_for(session, from_bookmark, back_to, kept):
    tips = [session.exchange(prompt) for prompt in ("One", "Two", "Three")]
    bookmark = session.read()[2].bookmark
    session.tip = None if back_to is None else tips[back_to]
    session.exchange("Four")
    prompts, requests, reading = session.read(bookmark if from_bookmark else None)
    assert bookmark and prompts == [*kept, "Four"] and len(requests) == 4
    assert len(reading.dropped) == 2 * (3 - len(kept))


def test_a_session_that_grew_is_read_on_and_a_torn_line_undoes_nothing(session):
    session.exchange("One")
    bookmark = session.read()[2].bookmark
    session.exchange("Two")
    assert session.read(bookmark)[0] == ["Two"]
    session.tip = "never written"
    session.exchange("Three")
    assert session.read()[0] == session.read(bookmark)[0] == ["One", "Two", "Three"]


def test_usage_beside_the_conversation_is_counted(session):
    session.exchange("One")
    session.add("usage", kind="cache_warm", model="warm", usage=USED)
    session.add(message={"role": "toolResult", "toolName": "helper", "content": "Looked", "usage": USED})
    session.add("branch_summary", summary="Tried it", usage=USED)
    session.add("compaction", summary="So far", usage=USED)
    session.add(message={"role": "assistant", "content": [], "stopReason": "error", "usage": {"input": 0}})
    counted = list(registry.harness("pi").read(session.path, turns=False))
    assert counted == session.read()[1] and {(each.total, each.cache_write_1h) for each in counted} == {(135, 20)}
    assert [each.model for each in counted] == ["p/m", "warm", "p/m", "p/m", "p/m"]
    assert [(each.aside, each.compaction) for each in counted] == [(0, 0), (1, 0), (1, 0), (1, 0), (0, 1)]
