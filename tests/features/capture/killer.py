"""Kills a capture at each point in turn, finishes it, and prints what each home then holds.

A point is any write to the database, any file that is opened for writing, renamed or removed, and any connection.
The imports are done once here, and each run is a fork.
"""

import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from somtum import projects
from somtum.runtime import worker
from somtum.store import calls, database, memories, stored_sessions


def in_child(function, *arguments):
    if (pid := os.fork()) == 0:
        function(*arguments)
        sys.stdout.flush()
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def die_at(point):
    steps = itertools.count()

    def step(counts):
        if counts and next(steps) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def audited(event, arguments):
        step(event in ("os.remove", "os.rename", "socket.connect") or (event == "open" and arguments[1] == "a"))

    database.connect()
    writes = ("BEGIN", "COMMIT", "UPDATE", "INSERT INTO capture", "INSERT INTO memory ", 'INSERT INTO "model')
    database.db.connection().set_trace_callback(lambda sql: step(sql.startswith(writes)))
    sys.addaudithook(audited)
    worker.run(wait=True)


def finish():
    worker.run(wait=True)
    stored = memories.listed(projects.at(".").id)
    held = {"memories": sorted((each.title, len(each.confirmations)) for each in stored)}
    held |= {
        "calls": len(calls.listed()),
        "unfinished": len(stored_sessions.unfinished()),
        "damage": database.damage(),
    }
    print(json.dumps(held))


start = Path(sys.argv[1])
os.environ["SOMTUM_HOME"] = str(shutil.copytree(start, start.with_name("warm-up")))
worker.run(wait=True)
database.db.close()
for point in itertools.count():
    os.environ["SOMTUM_HOME"] = str(shutil.copytree(start, start.with_name(f"killed-{point}")))
    status = in_child(die_at, point)
    assert status in (0, -signal.SIGKILL) and in_child(finish) == 0
    if status == 0:
        break
