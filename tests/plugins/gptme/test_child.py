"""The plugin's hold on its child, with a stand-in that echoes, hangs or dies on request."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from somtum_gptme.inside import program

ECHO = """
import json, os, sys, time
for line in sys.stdin:
    payload = json.loads(line)
    time.sleep(payload.get("sleep", 0))
    print("nonsense" if "garble" in payload else json.dumps(payload | {"pid": os.getpid()}), flush=True)
"""


@pytest.fixture
def child(machine, monkeypatch):
    launch = machine.folder / "launch.json"
    launch.write_text(json.dumps({"command": [sys.executable, "-c", ECHO], "home": "unused"}))
    monkeypatch.setattr(program, "_LAUNCH", launch)
    return program.Child()


def test_threads_share_one_child_and_each_gets_its_own_reply(child):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda number: child.ask({"number": number}), range(100)))
    assert [reply["number"] for reply in replies] == list(range(100))
    assert len({reply["pid"] for reply in replies}) == 1


def test_a_child_that_talks_nonsense_is_replaced(child):
    first = child.ask({})["pid"]
    assert child.ask({"garble": 1}) == {} and child.ask({})["pid"] != first


def test_a_hanging_child_is_ended_and_holds_up_no_further_step(child, machine, monkeypatch):
    child.ask({})
    monkeypatch.setattr(program, "TIME_LIMIT", 0.2)
    assert child.ask({"sleep": 600}) == {} == child.ask({})
    machine.wait_until_idle()


def test_a_missing_somtum_gives_no_reply_and_a_command_says_what_to_do(child, machine):
    program._LAUNCH.write_text(json.dumps({"command": [str(machine.folder / "gone")], "home": "unused"}))
    assert child.ask({}) == {}
    assert "somtum init" in program.run("stats", directory=machine.project)
