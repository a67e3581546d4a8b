"""Random sequences of remember, capture, import and sync on three machines leave every distinct text reachable."""

import json
import random

import pytest

from rig.sessions import Session, answer, fact, use_server
from somtum.memory import lookup
from somtum.store import memories

STEPS = 60
TITLES = [
    *(f"The key is called {name}" for name in ("user_id", "userId", "user", "users")),
    *(f"The server runs on {zone}" for zone in ("UTC+2", "UTC-2")),
    *(f"The timeout is {time} seconds" for time in ("1.5", "15")),
    *(f"{word} squash merges" for word in ("Always", "Never")),
    "Release checklist",
]
BODIES = ["", "", "Lint, build and tag", "Lint, build, sign and tag"]


def subject(title):
    return title.split()[1]


class Play:
    """Makes the moves, and keeps its own account of what was said and of what may replace what."""

    def __init__(self, seed, server):
        self.random, self.server = random.Random(seed), server
        self.said, self.may_replace, self.protected = set(), set(), set()

    def text(self, home):
        title, body = self.random.choice(TITLES), self.random.choice(BODIES)
        self.said.add((home.user, title, body))
        return title, body

    def some_memory(self, home):
        found = sorted(home.all(), key=lambda memory: (memory.title, memory.body))
        return self.random.choice(found) if found else None

    def remember(self, home):
        title, body = self.text(home)
        home.remember(title, body=body, pinned=self.random.random() < 0.2)

    def replace(self, home):
        old, (title, body) = self.some_memory(home), self.text(home)
        if old:
            self.may_replace.add(old.title)
        home.remember(title, body=body, replaces=old and old.id)

    def capture(self, home):
        """The model names a memory at random, as what this one replaces or confirms."""
        named, (title, body) = self.some_memory(home), self.text(home)
        claim = {self.random.choice(["replaces", "confirms"]): named.id[:8]} if named else {}
        if (
            "replaces" in claim
            and named.origin == "captured"
            and not named.pinned
            and subject(named.title) == subject(title)
        ):
            self.may_replace.add(named.title)
        self.server.queue.append(answer(fact(title, f"{title}.", body=body, **claim)))
        Session(home.machine).user(f"{title}. {named.title if named else ''}").pad().end()
        assert not self.server.queue

    def load(self, home):
        rows = [dict(zip(("title", "body"), self.text(home), strict=True), id=number) for number in (1, 2)]
        (file := home.machine.folder / "rows.json").write_text(json.dumps(rows))
        home.cli("import", str(file))

    def sync(self, home):
        home.sync(*self.random.choice([(), (), ("push",), ("pull",)]))

    def move(self, home):
        moves = {self.remember: 4, self.replace: 0.5, self.capture: 4, self.load: 2, self.sync: 3}
        self.random.choices(list(moves), list(moves.values()))[0](home)


def texts(found):
    return {(memory.title, body) for memory in found for body in ("", memory.body)}


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_makes_a_distinct_text_unreachable(new_home, git_share, server, seed):
    homes = [new_home(user) for user in ("alice", "alice", "bob")]
    for home in homes:
        use_server(home.machine, server)
        home.join(git_share)
    play = Play(seed, server)
    for _ in range(STEPS):
        play.move(play.random.choice(homes))
    for home in homes * 2:
        home.sync()

    said = {(title, body) for _, title, body in play.said}
    for home in homes:
        listed = texts(each.memory for each in lookup.listing(home.project))
        replaced = texts(memories.superseded(home.project.id))
        assert said <= listed | replaced
        assert {title for title, _ in said - listed} <= play.may_replace
