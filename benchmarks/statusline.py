"""Times `statusline` on a 50 MB transcript that has just grown, and a repeated `usage --why` over a year.

python benchmarks/statusline.py [SESSIONS]
"""

import json
import statistics
import sys
import time

from measuring import median_run, run_once, throwaway_machine
from rig.machine import SOMTUM
from rig.sessions import Session

REQUESTS = 100
"""In each session. The real ones that were measured have about 60."""


def step(log, number, output):
    cached, id = 20_000 + number % 150 * 1500, f"msg_{log.id}_{number}".replace("-", "")
    log.tool("Bash", {"command": f"make part{number % 7}"}, output, 3, 200, cached, 1500, id=id, requestId=f"req_{id}")


def fill(machine, sessions):
    for number in range(sessions):
        log = Session(machine, at=time.time() - 365 * 86_400 * (number + 1) / sessions).user("Go on")
        for each in range(REQUESTS):
            step(log, each, "line of output\n" * 20)


def main(sessions):
    with throwaway_machine() as machine:
        fill(machine, sessions)
        print(f"usage --why, {sessions:,} sessions, first:", run_once(machine, SOMTUM, "usage", "--why"))
        print("  repeated:", median_run(machine, SOMTUM, "usage", "--why"))
        print("  repeated, --since 26w:", median_run(machine, SOMTUM, "usage", "--why", "--since", "26w"))
        log = Session(machine).user("Go on")
        for number in range(5000):
            step(log, number, "x" * 9000)
        window = {"used_percentage": 40, "resets_at": int(time.time()) + 3600}
        given = json.dumps(
            {"session_id": log.id, "transcript_path": str(log.path), "rate_limits": {"five_hour": window}}
        )
        size = f"{log.path.stat().st_size / 1e6:.0f} MB"
        print(f"statusline, {size}, first:", run_once(machine, SOMTUM, "statusline", stdin=given))
        times = []
        for number in range(5000, 5031):
            step(log, number, "x" * 9000)
            times.append(run_once(machine, SOMTUM, "statusline", stdin=given).ms)
        print(f"  just grown: median {statistics.median(times):.1f} ms, least {min(times):.1f} ms")
        print("  Python alone:", median_run(machine, sys.executable, "-c", "pass", runs=15))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
