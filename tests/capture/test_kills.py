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

    def extractor(seen):
        # Each answer words its titles anew, so that merging duplicates cannot hide a turn that was extracted twice.
        quotes = [quote for quote in ("We chose Redis", "We chose Caddy") if f"USER: {quote}" in seen.text]
        return answer(*(fact(f"{quote} {os.urandom(4).hex()}", quote) for quote in quotes))

    server.script = extractor
    Session(machine).user("We chose Redis").pad(2400).user("We chose Caddy").enqueue()
    Session(machine).user("Always use pnpm").enqueue()
    database.db.close()

    done = machine.run(sys.executable, Path(__file__).with_name("killer.py"), machine.somtum_home, timeout=600)

    homes = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(homes) > 40 and homes[-1]["calls"] == 2
    for held in homes:
        titles = [(title[:14], confirmations) for title, confirmations in held["memories"]]
        assert titles == [("Always use pnp", 0), ("We chose Caddy", 0), ("We chose Redis", 0)]
        assert held["calls"] in (2, 3) and not held["unfinished"] and not held["damage"]
