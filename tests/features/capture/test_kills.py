import itertools
import json
import os
import sys
from pathlib import Path

import pytest

from rig.sessions import Session, answer, fact, use_server
from somtum.store import database


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the killer forks")
def test_a_kill_at_any_point_loses_nothing_and_stores_nothing_twice(machine, project, server):
    use_server(machine, server, more="budget:\n  daily_tokens: 14000")

    said = {tool: [f"We chose {tool} for reason {letter}" for letter in "abcdefg"] for tool in ("Redis", "Caddy")}
    quotes = {tool: itertools.cycle(sentences) for tool, sentences in said.items()}

    def extractor(seen):
        # Each answer has another quote and title, so that merging cannot hide a turn that was extracted twice.
        chosen = [next(quotes[tool]) for tool in said if f"USER: We chose {tool}" in seen.text]
        return answer(*(fact(quote, quote) for quote in chosen))

    server.script = extractor
    Session(machine).user(". ".join(said["Redis"])).pad(2400).user(". ".join(said["Caddy"])).enqueue()
    Session(machine).user("Always use pnpm").enqueue()
    database.db.close()

    done = machine.run(sys.executable, Path(__file__).with_name("killer.py"), machine.somtum_home, timeout=600)

    homes = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(homes) > 40 and homes[-1]["calls"] == 2
    for held in homes:
        titles = [(title[:14], confirmations) for title, confirmations in held["memories"]]
        assert titles == [("Always use pnp", 0), ("We chose Caddy", 0), ("We chose Redis", 0)]
        assert held["calls"] in (2, 3) and not held["unfinished"] and not held["damage"]
