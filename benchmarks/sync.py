"""Times `somtum sync` over git and PostgreSQL, and has many clients push at once. No embedding model is present.

python benchmarks/sync.py [--memories 10000] [--clients 20]
"""

import argparse
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime

from measuring import median_run, run_once, throwaway_machine
from rig.homes import GitShare, Home, PostgresShare
from rig.machine import SOMTUM
from rig.postgres import Postgres
from somtum.model import Memory
from somtum.store import memories

EACH_CLIENT = 100
_random = random.Random(0)
_WORDS = ["".join(_random.choices("aeioubcdfgklmnprst", k=_random.randint(2, 9))) for _ in range(5000)]


def fill(home, count):
    project, now = home.project, datetime.now(UTC)
    memories.save(
        Memory(
            id=os.urandom(16).hex(),
            project=project.id,
            title=" ".join(_random.choices(_WORDS, k=10)),
            body=" ".join(_random.choices(_WORDS, k=50)),
            files=(f"src/{_random.choice(_WORDS)}.py",),
            created_at=now,
            updated_at=now,
        )
        for _ in range(count)
    )


def new_home(stack, user, share):
    machine = stack.enter_context(throwaway_machine())
    return Home(machine, user, machine.project).join(share).set("sync.name", "benchmark")


def one_pair(stack, share, count):
    alice, bob = (new_home(stack, user, share) for user in ("alice", "bob"))
    command = (SOMTUM, "sync", "-y")
    fill(alice, count)
    print(f"  first push of {count:,}: {run_once(alice.machine, *command)}")
    print(f"  first pull of {count:,}: {run_once(bob.machine, *command)}")
    print(f"  nothing new: {median_run(bob.machine, *command)}")
    fill(alice, 10)
    print(f"  push of 10 more: {run_once(alice.machine, *command)}")
    print(f"  pull of 10 more: {run_once(bob.machine, *command)}")
    print(f"  status: {median_run(alice.machine, SOMTUM, 'sync', 'status')}")
    assert bob.titles() == alice.titles()


def many_at_once(stack, share, clients):
    owner = new_home(stack, "alice", share)
    owner.sync()
    homes = [new_home(stack, f"user{number}", share) for number in range(clients)]
    for home in homes:
        fill(home, EACH_CLIENT)
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda home: home.machine.somtum("sync", "push", "-y"), homes))
    seconds = time.perf_counter() - start
    arrived = owner.sync()["received"]
    print(f"  {clients} clients at once: {arrived:,} of {clients * EACH_CLIENT:,} rows arrived, in {seconds:.1f} s")
    assert owner.titles() == sorted(title for home in homes for title in home.titles())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--clients", type=int, default=20)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        server = stack.enter_context(closing(Postgres()))
        shares = {
            "git": lambda: GitShare(stack.enter_context(throwaway_machine())),
            "PostgreSQL": lambda: PostgresShare(server),
        }
        for name, new_share in shares.items():
            print(name)
            one_pair(stack, new_share(), arguments.memories)
            many_at_once(stack, new_share(), arguments.clients)


if __name__ == "__main__":
    main()
