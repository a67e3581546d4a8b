"""How often distinct memories, and retyped ones, are merged or marked for review. It goes by words, with no model.

python benchmarks/duplicates.py FOLDER...   # each holds a memories.jsonl
"""

import json
import os
import random
import re
import sys
from collections import Counter
from pathlib import Path

from measuring import throwaway_machine
from somtum import projects
from somtum.memory import write
from somtum.store import database, memories


def other_ending(word):
    word = word[0]
    stripped = re.sub(r"(?<=\w{3})(?:ing|ed|s)$", "", word)
    if random.random() < 0.7:
        return word
    return (
        stripped if stripped != word else random.choice([word + "s", word.rstrip("e") + "ed", word.rstrip("e") + "ing"])
    )


CHANGES = {
    "lower case": str.lower,
    "upper case": str.upper,
    "punctuation dropped": lambda text: re.sub(r"[^\w\s]", "", text),
    "punctuation spaced": lambda text: re.sub(r"[^\w\s]", " ", text),
    "punctuation added": lambda text: text and text.rstrip(".").replace(", ", " - ") + "!",
    "word endings": lambda text: re.sub(r"\b[a-z]{4,}\b", other_ending, text),
    "all three": lambda text: re.sub(r"\b[a-z]{4,}\b", other_ending, re.sub(r"[,.;:](?= |$)", "", text)).title(),
}


def outcomes(project, rows, change=str):
    statements = (
        write.Statement(title=change(row["title"])[:300], body=change(row["body"]), origin="typed", by_user=True)
        for row in rows
    )
    results = (write.remember(project, statement) for statement in statements)
    return Counter("merged" if each.outcome == "confirmed" else "marked" if each.similar else "" for each in results)


def main(folders):
    random.seed(1)
    counts, total = {name: Counter() for name in ("distinct", *CHANGES)}, 0
    for folder in folders:
        rows = list(map(json.loads, Path(folder, "memories.jsonl").read_bytes().splitlines()))
        total += len(rows)
        with throwaway_machine() as machine:
            os.environ.update(machine.environ, SOMTUM_HOME=str(machine.somtum_home))
            database.connect()
            project = projects.at(machine.project)
            counts["distinct"] += outcomes(project, rows)
            for name, change in CHANGES.items():
                memories.erase(project.id)
                outcomes(project, rows)
                counts[name] += outcomes(project, rows, change)
    for name, count in counts.items():
        print(f"{name:<22}{count['merged'] / total:7.1%} of {total:,} merged,{count['marked'] / total:7.1%} marked")


if __name__ == "__main__":
    main(sys.argv[1:])
