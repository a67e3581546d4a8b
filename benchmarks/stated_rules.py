"""Measure `local` on single prompts: python benchmarks/stated_rules.py {tuning,held-out,hard} [--show]

A hash of each line of stated_rules.txt puts it in one half or the other. `hard` is stated_rules_hard.txt.
"""

import argparse
import zlib
from pathlib import Path

from somtum.features.capture import local
from somtum.sessions.digest import Line

HALVES = ("tuning", "held-out")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=(*HALVES, "hard"))
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    arguments = parser.parse_args()
    hard = arguments.part == "hard"
    lines = Path(__file__).with_name(f"stated_rules{'_hard' * hard}.txt").read_text(encoding="utf-8").splitlines()
    part = [line for line in lines if hard or HALVES[zlib.crc32(line.encode()) % 2] == arguments.part]
    for sign, name in (("+", "lasting statements"), ("-", "other prompts")):
        prompts = [line[2:] for line in part if line.startswith(sign)]
        kept = [text for text in prompts if local.facts([Line(turn="0", at=0, role="user", text=text)])]
        print(f"{name:<20}{len(kept)} of {len(prompts)} kept")
        for text in prompts if arguments.show else ():
            if (text in kept) != (sign == "+"):
                print(f"  {text}")


if __name__ == "__main__":
    main()
