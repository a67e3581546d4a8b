"""Times the Codex reader on 250 MB.

python benchmarks/codex.py [FOLDER OF ROLLOUTS]
"""

import sys
from pathlib import Path

from measuring import median_run, throwaway_machine

SAMPLES = Path(__file__).parents[1] / "tests/plugins/codex/rollouts"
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


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES)
