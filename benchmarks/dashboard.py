"""Times each page of the dashboard with 10,000 memories and 200,000 requests, all in one project.

python benchmarks/dashboard.py [--sessions 2000] [--minutes-apart 25]
"""

import argparse
import json
import random
import time

from measuring import median_call, throwaway_machine
from rig.dashboard import Dashboard
from rig.logs import ClaudeLog
from rig.machine import wait_for

MEMORIES, REQUESTS = 10_000, 200_000
MODELS = ("claude-sonnet-4-5", "claude-opus-4-6", "claude-haiku-4-5")


def fill(machine, chance, sessions, gap):
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(3, 9))) for _ in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    machine.commit({f"src/{word}.py": word for word in words[:300]})
    memories = [
        {
            "title": " ".join(chance.choices(words, weights, k=9)),
            "body": " ".join(chance.choices(words, k=40)),
            "origin": "captured",
            "files": [f"src/{chance.choice(words[:300])}.py"],
        }
        for _ in range(MEMORIES)
    ]
    (machine.folder / "memories.json").write_text(json.dumps(memories))
    machine.somtum("import", machine.folder / "memories.json", timeout=600)
    steps = REQUESTS // sessions
    for number in range(sessions):
        log = ClaudeLog(machine, f"s{number}", at=time.time() - chance.uniform(1, 26) * 86_400 - steps * gap)
        for step in range(steps):
            log.at += chance.expovariate(1 / gap)
            if step % 10 == 0:
                log.user(" ".join(chance.choices(words, weights, k=30)))
            log.answer(3, 200, step * 900, 900, model=MODELS[number % len(MODELS)])
    assert machine.json("usage", timeout=600)["totals"]["requests"] == sessions * steps
    return words


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sessions", type=int, default=2000, help="among how many the requests are shared")
    parser.add_argument("--minutes-apart", type=float, default=25, help="a session's requests, on average")
    arguments = parser.parse_args()
    with throwaway_machine() as machine:
        machine.configure("history: {enabled: true}")
        words = fill(machine, random.Random(1), arguments.sessions, arguments.minutes_apart * 60)
        id = machine.json("list", "-n", "1")[0]["id"]
        site = Dashboard(machine)
        # The first start reads every transcript in the background.
        wait_for(lambda: time.sleep(1) or "still being read" not in site.fetch(site.path("/history")).text, 900)
        pages = {
            "overview": ("/", {}, None),
            "overview, all projects and time": ("/", {"project": "all", "days": "all"}, None),
            "overview, 7 days": ("/", {"days": "7"}, None),
            "sessions": ("/sessions", {}, None),
            "sessions, by cost": ("/sessions", {"order": "cost"}, None),
            "session": ("/session", {"id": "s7"}, None),
            "memories": ("/memories", {}, None),
            "memories, search": ("/memories", {"q": f"{words[0]} {words[40]}"}, None),
            "memories, half a word": ("/memories", {"q": words[4000][:-1]}, None),
            "memories, one letter": ("/memories", {"q": "e"}, None),
            "memories, by file": ("/memories", {"file": f"src/{words[5]}.py"}, None),
            "memory": ("/memory", {"id": id}, None),
            "editor": ("/memory/edit", {"id": id, "draft": "0" * 12}, None),
            "review": ("/review", {}, None),
            "history": ("/history", {}, None),
            "history, search": ("/history", {"q": f"{words[0]} {words[40]}"}, None),
            "history, a session": ("/history/session", {"id": "s7"}, None),
            "brief": ("/explain", {}, None),
            "explain": ("/explain", {}, {"prompt": " ".join(words[20:32])}),
        }
        for name, (path, query, form) in pages.items():

            def load(address, form=form):
                assert site.fetch(address, form).status == 200

            address = site.path(path, **query)
            print(f"{name}: first {median_call(load, [address])}, then {median_call(load, [address] * 7)}")
        site.stop()


if __name__ == "__main__":
    main()
