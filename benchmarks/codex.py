"""Times the Codex reader on 250 MB, and the session-end hook beside the imports that it must beat.

python benchmarks/codex.py [FOLDER OF ROLLOUTS]
"""

import json
import sys
from pathlib import Path
from statistics import median

from measuring import median_run, run_once, throwaway_machine

SAMPLES = Path(__file__).parents[1] / "tests/codex/rollouts"
BYTES = 250_000_000
READ = """
import pathlib, sys, somtum_codex
for record in somtum_codex.Codex().read(pathlib.Path(sys.argv[1]), turns=sys.argv[2] == "turns"): pass
"""


def main(folder):
    rollouts = [path.read_bytes() for path in sorted(folder.rglob("*.jsonl"))]
    with throwaway_machine() as machine:
        with (path := machine.folder / "long.jsonl").open("wb") as stream:
            while stream.tell() < BYTES:
                stream.writelines(rollouts)
        for wanted in ("requests", "turns"):
            print(f"250 MB, {wanted}: {median_run(machine, sys.executable, '-c', READ, path, wanted, runs=3)}")
        end = json.dumps({"hook_event_name": "SessionEnd", "session_id": "s", "cwd": str(machine.project)})
        hook, imports = [], []
        for _ in range(7):  # In turn, and never beside the worker that the hook wakes.
            hook.append(run_once(machine, sys.executable, "-Pm", "somtum", "hook", "codex", stdin=end).ms)
            machine.wait_until_idle()
            imports.append(run_once(machine, sys.executable, "-c", "import pluggy, peewee, yaml").ms)
        print(f"end hook: {median(hook):.0f} ms; import pluggy, peewee, yaml: {median(imports):.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES)
