"""What the benchmarks share. They run Somtum on the tests' throwaway machines."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rig.machine import Machine

# The peak is read in a small launcher: a child's own figure starts from the size of the parent that forked it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
pid = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(pid, 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Cost:
    ms: float
    mb: float = 0

    def __str__(self):
        return f"{self.ms:,.1f} ms" + (f", {self.mb:,.0f} MB" if self.mb else "")


@contextmanager
def throwaway_machine():
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder) / "machine")
        del machine.environ["SOMTUM_HOOK_SECONDS"]
        try:
            yield machine
        finally:
            machine.shut_down()


def run_once(machine, *command, stdin=""):
    """The time and peak memory of one whole process. The program is given by its full path."""
    report = machine.folder / "cost"
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, (report, *command))]
    done = subprocess.run(launch, env=machine.environ, cwd=machine.project, input=stdin.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    seconds, peak = report.read_text().split()
    return Cost(float(seconds) * 1000, int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def median_run(machine, *command, stdin="", runs=5):
    costs = [run_once(machine, *command, stdin=stdin) for _ in range(runs)]
    return Cost(statistics.median(cost.ms for cost in costs), max(cost.mb for cost in costs))


def median_call(function, inputs):
    """The median time of `function(each)`."""
    times = []
    for each in inputs:
        start = time.perf_counter()
        function(each)
        times.append((time.perf_counter() - start) * 1000)
    return Cost(statistics.median(times))
