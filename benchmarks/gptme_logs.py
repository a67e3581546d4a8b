"""Times gptme's log reader, on one long conversation and on many short ones.

python benchmarks/gptme_logs.py [MEGABYTES]
"""

import json
import sys
from datetime import datetime, timedelta

from measuring import run_once, throwaway_machine

READ = """
import sys, pathlib, somtum_gptme
[harness] = somtum_gptme.somtum_harnesses()
for path in pathlib.Path(sys.argv[1]).glob("*/conversation.jsonl"):
    harness.describe(path), harness.companions(path)
    for record in harness.read(path, turns=sys.argv[2] == "turns"):
        pass
"""
OUTPUT = "Ran command: `make`\n\n```stdout\n" + "compiling one more of the project's many files\n" * 80 + "```"


def write(folder, number, megabytes):
    folder.mkdir(parents=True)
    clock = datetime(2027, 1, 1) + timedelta(days=number)
    usage = {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 900, "output_tokens": 60}}
    step = [
        {"role": "assistant", "content": "Building.\n```shell\nmake\n```", "metadata": usage},
        {"role": "system", "content": OUTPUT},
    ]
    with (folder / "conversation.jsonl").open("w") as stream:
        while stream.tell() < megabytes * 2**20:
            clock += timedelta(seconds=1)
            stream.writelines(json.dumps(message | {"timestamp": clock.isoformat()}) + "\n" for message in step)


def main(megabytes):
    with throwaway_machine() as machine:
        for count in (1, 2000):
            logs = machine.folder / f"logs-{count}"
            for number in range(count):
                write(logs / f"chat{number}", number, megabytes / count)
            for wanted in ("requests", "turns"):
                cost = run_once(machine, sys.executable, "-c", READ, logs, wanted)
                print(f"{megabytes} MB in {count} conversations, {wanted}: {cost}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 250)
