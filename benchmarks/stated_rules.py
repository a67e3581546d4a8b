"""Measure `local` on single prompts: python benchmarks/stated_rules.py {tuning,held-out} [--show]

A hash of each line of stated_rules.txt puts it in one half or the other. Tune on the first half only.
"""

import argparse
import zlib
from pathlib import Path

from somtum.features.capture import local
from somtum.sessions.digest import Line

HALVES = ("tuning", "held-out")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    arguments = parser.parse_args()
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    half = [line for line in lines if HALVES[zlib.crc32(line.encode()) % 2] == arguments.half]
    for sign, name in (("+", "lasting statements"), ("-", "other prompts")):
        prompts = [line[2:] for line in half if line.startswith(sign)]
        kept = [text for text in prompts if local.facts([Line(turn="0", at=0, role="user", text=text)])]
        print(f"{name:<20}{len(kept)} of {len(prompts)} kept")
        for text in prompts if arguments.show else ():
            if (text in kept) != (sign == "+"):
                print(f"  {text}")


if __name__ == "__main__":
    main()
