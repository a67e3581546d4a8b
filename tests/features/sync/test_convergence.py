"""Random work on three machines of one person."""

import random

import pytest
from msgspec.structs import astuple

STEPS = 120
MOVES = {"remember": 2, "edit": 6, "pin": 1, "replace": 1, "forget": 2, "restore": 1, "purge": 0.6, "sync": 6}


def shared_part(home):
    return {
        memory.id: (
            *(memory.title, memory.purged, bool(memory.deleted_at), memory.pinned, memory.successors),
            sorted(map(astuple, memory.history)),
        )
        for memory in home.all()
    }


class Play:
    """Makes the moves, and keeps its own account of what must come of them."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.written, self.latest, self.forgotten, self.purged = {}, {}, {}, set()

    def move(self, home, text):
        move = self.random.choices(list(MOVES), list(MOVES.values()))[0]
        if move == "sync":
            return home.sync(*self.random.choice([(), (), ("push",), ("pull",)]))
        held = sorted((memory for memory in home.all() if not memory.purged), key=lambda memory: memory.title)
        fit = [memory.id for memory in held if bool(memory.deleted_at) == (move == "restore")]
        id = self.random.choice(fit) if fit else None
        if move in ("remember", "replace") or id is None:
            id = home.remember(text, replaces=id if move == "replace" else None)
            home.sync("push")  # What is forgotten before its first push never leaves, and so would not converge.
            self.written[id], self.latest[id] = {text}, text
        elif move == "edit":
            home.edit(id, title=text)
            self.written[id].add(text)
            self.latest[id] = text
        elif move == "pin":
            home.edit(id, pinned=not home.get(id).pinned)
        elif move == "purge":
            home.purge(id)
            self.purged.add(id)
        else:
            getattr(home, move)(id)
            self.forgotten.setdefault(id, set()).add(move)
        return None


@pytest.mark.parametrize(("seed", "personal"), [(1, True), (2, False)])
def test_three_homes_converge_with_nothing_lost(new_home, share, seed, personal):
    homes = [new_home("alice").join(share, personal=personal) for _ in range(3)]
    play = Play(seed)
    for step in range(STEPS):
        play.move(play.random.choice(homes), f"Fact number {step:03}")
    for home in homes * 2:
        home.sync()

    assert [(done["sent"], done["received"]) for done in (home.sync() for home in homes)] == [(0, 0)] * 3
    assert shared_part(homes[0]) == shared_part(homes[1]) == shared_part(homes[2])
    assert play.purged and play.forgotten
    on_remote = share.text()
    for id, texts in play.written.items():
        memory = homes[0].get(id)
        assert memory.purged == (id in play.purged)
        if memory.purged:
            assert not any(text in on_remote for text in texts)
            continue
        assert memory.title == play.latest[id]
        assert {memory.title, *(revision.title for revision in memory.history)} == texts
        if (moves := play.forgotten.get(id, set())) != {"forget", "restore"}:
            assert bool(memory.deleted_at) == bool(moves)
