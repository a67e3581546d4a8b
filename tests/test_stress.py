"""Sixteen sessions at once, two of them with one-shot hooks, with history on and workers killed at random."""

import contextlib
import itertools
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from rig.model_server import Say
from rig.sessions import Session, answer, fact, use_server
from rig.stream import Stream
from somtum.store import calls

AT_ONCE, ROUNDS, HOOKS_A_SESSION = 16, 5, 25
ONE_SHOT = 2
BUDGET = 40_000
HISTORY = "history: {enabled: true}"
SEEDED = "Invoices are rounded half even"


def test_nothing_fails_and_nothing_is_lost_doubled_or_overspent(machine, project, server):
    def configure(budget):
        use_server(machine, server, more=f"  min_new_tokens: 0\nbudget: {{daily_tokens: {budget}}}\n{HISTORY}")
        server.script = extract

    numbers, kills = itertools.count(1), []

    def extract(seen):
        if chaos.is_set() and chance.random() < 0.1:
            kill_workers()
        titles = set(re.findall(r"Service \d+ listens on its own port(?=, by decree)", seen.text))
        # Each answer has its own size, by which its ledger row is known.
        return Say(answer(*(fact(title, title) for title in titles)), output=next(numbers))

    def kill_workers():
        for process in machine.processes():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[-1:] == ["worker"]:
                    process.kill()
                    kills.append(process.pid)

    def kill_at_random():
        while chaos.is_set():
            time.sleep(chance.uniform(0.5, 4))
            kill_workers()

    def work(number, warm):
        pace = random.Random(number)
        for service in range(number * ROUNDS, (number + 1) * ROUNDS):
            session = Session(machine).user(f"Service {service} listens on its own port, by decree.").agent("Right.")
            fields = {"session": session.id, "transcript_path": str(session.path)}
            given = [SEEDED in warm.added("SessionStart", source="startup", **fields)]
            for _ in range(2 if warm is machine else HOOKS_A_SESSION - 2):
                time.sleep(pace.uniform(0, 0.4))
                given.append(SEEDED in warm.prompt("how are invoices rounded?", **fields))
            assert given.count(True) == 1 and any(given[:2])  # In the brief, or else with the first prompt.
            warm.hook("SessionEnd", reason="other", **fields)

    chance, chaos = random.Random(1), threading.Event()
    configure(BUDGET)
    machine.somtum("remember", SEEDED)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(AT_ONCE + 1) as pool:
        streams = [machine] * ONE_SHOT
        for _ in range(AT_ONCE - ONE_SHOT):
            streams.append(stack.enter_context(Stream(machine)))
            streams[-1].prompt("warm up on invoices", session="warm")
        chaos.set()
        pool.submit(kill_at_random)
        try:
            list(pool.map(work, range(AT_ONCE), streams))
        finally:
            chaos.clear()
    machine.somtum("capture")
    machine.wait_until_idle()
    assert kills
    assert sum(seen.answer.total for seen in server.requests) <= calls.spent_today() <= BUDGET
    assert "waiting" in {session["state"] for session in machine.json("sessions")}

    configure(10**7)
    machine.somtum("capture")
    machine.wait_until_idle()
    assert " error " not in machine.log()
    stored = machine.json("list")
    expected = [SEEDED, *(f"Service {n} listens on its own port" for n in range(AT_ONCE * ROUNDS))]
    assert sorted(memory["title"] for memory in stored) == sorted(expected)
    assert not any(memory["confirmations"] for memory in stored)

    found = machine.json("history", "search", "listens on its own port", "-k", "100")
    services = sorted(int(re.search(r"Service (\d+)", each["snippet"])[1]) for each in found)
    assert services == list(range(AT_ONCE * ROUNDS))

    served = {seen.answer.output: seen.answer.total for seen in server.requests}
    settled = {call.output: call.total for call in calls.listed() if call.state == "done"}
    cut_off = [call.total for call in calls.listed() if call.state != "done"]
    unsettled = [total for number, total in served.items() if number not in settled]
    assert settled.items() <= served.items()
    assert len(unsettled) <= len(cut_off) <= len(kills) and sum(unsettled) <= sum(cut_off)
