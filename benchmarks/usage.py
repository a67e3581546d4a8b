"""Times `usage` and `tokens` on a history made by copying real transcripts under new ids.

    python benchmarks/usage.py FOLDER [MEGABYTES ...]

FOLDER holds Claude Code transcripts under claude_code/*/ and Codex's under codex/.
"""

import json
import re
import sys
import time
from pathlib import Path

from measuring import median_run, run_once, throwaway_machine
from rig.machine import SOMTUM

# A UUID keeps its start, in which Codex puts the time.
ID = re.compile(rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{6})[0-9a-f]{6}|(\b(?:msg|req|resp)_)")


def renamed(text, copy):
    return ID.sub(rb"\1\g<2>%06d" % copy, text)


def fill(machine, folder, megabytes):
    """Returns how many copies of the folder were made."""
    places = {
        path: Path(".claude/projects", *path.relative_to(folder).parts[1:])
        for path in folder.glob("claude_code/**/*.jsonl")
    }
    places |= {
        path: Path(".codex/sessions", f"rollout-{n}.jsonl") for n, path in enumerate(folder.glob("codex/**/*.jsonl"))
    }
    patterns = {place: renamed(path.read_bytes(), 987_654) for path, place in places.items()}
    copies = -(-megabytes * 10**6 // sum(map(len, patterns.values())))
    for copy in range(copies):
        for place, pattern in patterns.items():
            top, kind, first, *rest = Path(renamed(bytes(place), copy).decode()).parts
            target = machine.home.joinpath(top, kind, *([f"{first}-{copy}", *rest] if rest else [str(copy), first]))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(pattern.replace(b"987654", b"%06d" % copy))
    return copies


def main(folder, sizes):
    largest = max(folder.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    with throwaway_machine() as machine:
        size = f"{largest.stat().st_size / 1e6:.1f} MB"
        print(f"tokens on {size}, in a new home:", median_run(machine, SOMTUM, "tokens", largest))
        fill(machine, folder, 1)
        once = machine.json("usage")["totals"]["total"]
        machine.wait_until_idle()
        print(f"tokens on {size}, after a scan:", median_run(machine, SOMTUM, "tokens", largest))
    for megabytes in sizes:
        with throwaway_machine() as machine:
            copies = fill(machine, folder, megabytes)
            print(f"{megabytes:,} MB, first usage:", run_once(machine, SOMTUM, "usage"))
            start = time.perf_counter()
            machine.wait_until_idle()
            print(f"{megabytes:,} MB, then in the background: {time.perf_counter() - start:.1f} s")
            print(f"{megabytes:,} MB, repeat:", median_run(machine, SOMTUM, "usage"))
            totals = json.loads(machine.somtum("usage", "--json").stdout)["totals"]
            assert totals["total"] == once * copies, "the copies were not all counted"
            print(f"{megabytes:,} MB held {totals['requests']:,} requests")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), list(map(int, sys.argv[2:])) or [250, 2500])
