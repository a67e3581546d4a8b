"""Score recall through the real prompt hook, beside the baseline rule.

    python benchmarks/recall.py STORES

Hit: answerable prompts that get a relevant memory. Noise: off-topic prompts that get anything. Precision:
relevant memories among all that were added. Each prompt has a new session, the brief is off, and every other
setting has its default.
"""

import argparse
import json
import re
import sqlite3
from collections import defaultdict

import measuring
import recall_stores
from rig.embedding import with_model
from rig.stream import Stream
from somtum.text.word_lists import COMMON

_SHOWN_ID = re.compile(r"^- \[([^,\]]+)", re.MULTILINE)


def baseline(store):
    """The best three by BM25 without stop words, of those that share two stems with the prompt."""
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE memory USING fts5(id UNINDEXED, title, body, tokenize = porter)")
    index.executemany("INSERT INTO memory VALUES (:id, :title, :body)", store.memories)

    def holding(terms):
        sql = "SELECT id FROM memory WHERE memory MATCH ? ORDER BY rank"
        return [id for (id,) in index.execute(sql, [" OR ".join(f'"{term}"' for term in terms)])] if terms else []

    for query in store.queries:
        terms = set(re.findall(r"[^\W_]{2,}", query["query"].lower())) - COMMON
        holders, needed = [set(holding([term])) for term in terms], 2 if len(terms) >= 3 else 1
        yield [id for id in holding(terms) if sum(id in each for each in holders) >= needed][:3]


def through_hook(machine, stream, store):
    (folder := machine.folder / store.name).mkdir()
    machine.somtum("import", "-", stdin=json.dumps(store.memories), cwd=folder)
    ids = sorted((memory["id"] for memory in store.memories), key=len)
    for number, query in enumerate(store.queries):
        added = stream.prompt(query["query"], cwd=folder, session=f"{store.name}-{number}")
        yield [next(id for id in ids if id.startswith(shown)) for shown in _SHOWN_ID.findall(added)]


def report(name, stores, answer):
    groups = defaultdict(list)
    for store in stores:
        groups[store.group] += zip(store.queries, answer(store), strict=True)
    for group, answered in groups.items():
        right = [[id in query["relevant"] for id in ids] for query, ids in answered]

        def share(kind, test, answered=answered, right=right):
            results = [test(each) for (query, _), each in zip(answered, right, strict=True) if query["kind"] == kind]
            return sum(results) / len(results) if results else None

        precision = sum(map(sum, right)) / max(sum(map(len, right)), 1)
        shares = share("answerable", any), share("offtopic", bool), precision, share("paraphrase", any)
        print(recall_stores.row(f"{name}: {group}", *shares), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", help="a folder of stores; see recall_stores.py")
    stores = recall_stores.in_folder(parser.parse_args().stores) + recall_stores.examples()
    stores += recall_stores.padded(recall_stores.examples())
    print(recall_stores.HEADING)
    report("baseline rule", stores, baseline)
    for name, equip in (("no model", lambda machine: machine), ("hybrid", with_model)):
        with measuring.throwaway_machine() as machine, Stream(equip(machine)) as stream:
            machine.configure("injection: {brief_tokens: 0}")
            report(name, stores, lambda store: through_hook(machine, stream, store))
            for line in set(re.findall("error .*", machine.log())):
                print(f"The hook logged: {line}")


if __name__ == "__main__":
    main()
