"""Labelled stores, for the recall benchmarks.

A store is a folder with `memories.jsonl` (id, title, body) and `queries.jsonl` (query, relevant, kind). The
kinds are answerable, paraphrase, absent and offtopic. Stores whose names start alike, up to a dash, are a group.
"""

import json
import random
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import yaml

EXAMPLES = Path(__file__).parents[1] / "tests/features/recall/examples.yaml"
SMALL_SIZES = (1, 3, 10)
_CUT_UP_TO = 50


@dataclass
class Store:
    name: str
    group: str
    memories: list
    queries: list
    source: str
    """The store that it was cut from, or its own name."""


def in_folder(folder):
    def lines(path):
        return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]

    places = sorted(file.parent for file in Path(folder).glob("*/queries.jsonl"))
    if not places:
        raise SystemExit(f"{folder} has no folder with a queries.jsonl.")
    return [
        Store(p.name, p.name.partition("-")[0], lines(p / "memories.jsonl"), lines(p / "queries.jsonl"), p.name)
        for p in places
    ]


def examples():
    """The tests' own made-up projects."""
    data, stores = yaml.safe_load(EXAMPLES.read_text(encoding="utf-8")), []
    for name, facts in data["projects"].items():
        memories = [{"id": f"m{n}", "title": f["title"], "body": f.get("body", "")} for n, f in enumerate(facts)]
        queries = [
            {"query": text, "relevant": [f"m{n}"], "kind": "paraphrase" if text == f["prompts"][-1] else "answerable"}
            for n, f in enumerate(facts)
            for text in f["prompts"]
        ]
        others = [fact["prompts"][0] for other, theirs in data["projects"].items() if other != name for fact in theirs]
        queries += [
            {"query": text, "relevant": [], "kind": "offtopic"}
            for text in others + data["unrelated"] + data["small_talk"]
        ]
        stores.append(Store(name, "examples", memories, queries, name))
    return stores


def padded(stores):
    """The same prompts, inside what people type around a request."""
    padding = cycle(yaml.safe_load(EXAMPLES.read_text(encoding="utf-8"))["padding"])

    def pad(queries):
        return [
            each | {"query": next(padding).format(each["query"])} for each in queries if each["kind"] != "paraphrase"
        ]

    return [Store(f"{s.name}-padded", f"{s.group}, padded", s.memories, pad(s.queries), s.name) for s in stores]


def cut_small(stores):
    """New projects: each store of a few dozen memories, dealt out into stores of 1, 3 and 10."""
    chance, small = random.Random(0), []
    for store in (each for each in stores if len(each.memories) <= _CUT_UP_TO):
        off_topic = [query for query in store.queries if query["kind"] == "offtopic"]
        for size in SMALL_SIZES:
            shuffled = chance.sample(store.memories, len(store.memories))
            for start in range(0, len(shuffled) - size + 1, size):
                memories = shuffled[start : start + size]
                ids = {memory["id"] for memory in memories}
                queries = [query for query in store.queries if ids.intersection(query["relevant"])]
                queries += chance.sample(off_topic, min(len(off_topic), 6 * size + 4))
                small.append(
                    Store(f"{store.name}-{size}-{start}", f"{store.group}/{size}", memories, queries, store.name)
                )
    return small


def row(label, hit, noise, precision, paraphrase):
    """Shares, as a line under `HEADING`."""
    shares = (hit, noise, precision, paraphrase)
    return f"{label:<30}" + "".join(f"{'-' if share is None else f'{100 * share:.1f}':>12}" for share in shares)


HEADING = f"{'':<30}" + "".join(f"{name:>12}" for name in ("hit %", "noise %", "precision %", "paraphr. %"))
