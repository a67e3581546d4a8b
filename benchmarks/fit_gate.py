"""Fit recall's gates, and say how they do on stores that they were not fitted to.

    python benchmarks/fit_gate.py STORES [--write]

The weights are logistic regressions. Each of the two bars then gets a level and a slope with the store's
size, placed where the worst margin over the aims is widest. The held-out figures repeat all of that without
the stores being scored.
"""

import argparse
import itertools
import os
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
import numpy as np

import measuring
import recall_stores
from rig.embedding import with_model
from somtum import projects
from somtum.features.recall import gate, selection
from somtum.memory.visibility import View
from somtum.model import Memory
from somtum.search import embeddings, strategies
from somtum.search.ranking import Ranker
from somtum.store import database, memories
from somtum.text import words

_BY_MEANING = "score standing_out lead title_met crowding size"
FEATURES = {
    # For the prompt, and for each memory.
    "hybrid": ("score best_word title_met crowding covered names unknown size", _BY_MEANING),
    "embeddings": ("score best_word title_met crowding size", _BY_MEANING),
    "bm25": ("score evidence covered names unknown size", "score standing_out lead covered size"),
}
AIMS = {
    # Hit, noise and precision. Any other group is aimed at the last.
    "hybrid": {"bugs": (0.58, 0.10, 0.39), "locomo": (0.64, 0.05, 0.35), "coding": (0.78, 0.08, 0.45)},
    "embeddings": {"bugs": (0.54, 0.10, 0.37), "locomo": (0.58, 0.07, 0.33), "coding": (0.72, 0.08, 0.42)},
    "bm25": {"bugs": (0.49, 0.09, 0.36), "locomo": (0.55, 0.07, 0.32), "coding": (0.70, 0.08, 0.45)},
}
SMALL_AIM = (0.85, 0.12, None)
"""For stores cut down to a few memories, where precision mostly tells how many prompts were off topic."""
K = 3
_MIDDLING_SIZE = 5
_BARS = (
    (np.arange(-3.2, -1.3, 0.1), np.arange(-0.35, 0.01, 0.05)),
    (np.arange(-2.5, 2, 0.1), np.arange(0, 0.61, 0.1)),
)
_BLUR = 0.15
"""Bars are placed as if every score were this unsure, so that they do not settle between two examples."""


@dataclass
class Table:
    """One row for each prompt, and one column for each place on its shortlist."""

    group: np.ndarray
    source: np.ndarray
    kind: np.ndarray
    relevant: np.ndarray
    eligible: np.ndarray
    topic: dict
    memory: dict


def stocked(machine, stores):
    """Each store as a project."""
    now = datetime.now(UTC)
    for store in stores:
        (folder := machine.folder / store.name).mkdir()
        project = projects.at(folder)
        memories.save(Memory(project=project.id, created_at=now, updated_at=now, **each) for each in store.memories)
        embeddings.fill(project)
        yield store, project


def observe(stocked_stores, basis):
    count = sum(len(store.queries) for store, _ in stocked_stores)
    relevant, eligible = np.zeros((2, count, gate.SHORTLIST), bool)
    labels, topic, memory = [], {}, {}
    for store, project in stocked_stores:
        for query in store.queries:
            n, text = len(labels), query["query"]
            labels.append((store.group, store.source, query["kind"]))
            ranker = Ranker(project, strategies.choose(project.settings, basis), View(project).is_findable)
            text = ranker.corrected(text)
            if not words.says_something(text) or (basis != "bm25" and not (encoded := ranker.encode(text))):
                continue
            k = gate.SHORTLIST
            shortlist = ranker.by_words(text, k) if basis == "bm25" else ranker.by_meaning(text, encoded, k)
            if not any(enough := selection.eligible(ranker, shortlist)):
                continue
            eligible[n, : len(enough)] = enough
            relevant[n, : len(enough)] = [each.id in query["relevant"] for each in shortlist.memories]
            found = gate.features(ranker, shortlist, enough.index(True))
            for name, value in found.topic.items():
                topic.setdefault(name, np.zeros(count))[n] = value
            for name, value in found.memory.items():
                memory.setdefault(name, np.zeros(eligible.shape))[n, : len(enough)] = value
    return Table(*map(np.array, zip(*labels, strict=True)), relevant & eligible, eligible, topic, memory)


def logistic(columns, names, labels, weights, used):
    names = [*names.split(), "bias"]
    x = np.stack([columns[name][used] for name in names], axis=-1)
    y, w, fitted = labels[used], np.broadcast_to(weights.T, used.T.shape).T[used], np.zeros(len(names))
    for _ in range(10):  # Newton's method, with a little ridge.
        p = chance(x @ fitted)
        curvature = (x.T * (w * p * (1 - p))) @ x + 0.02 * np.eye(len(names))
        fitted += np.linalg.solve(curvature, x.T @ (w * (y - p)) - 0.02 * fitted)
    return dict(zip(names, fitted.tolist(), strict=True))


def chance(log_odds):
    return (1 + np.tanh(log_odds / 2)) / 2


def log_odds(columns, weights):
    return sum(weight * columns[name] for name, weight in weights.items())


def balanced(table):
    """Weights by which groups count alike, but for the made-up and the cut-down ones, which count for less."""
    sizes = Counter(table.group)
    share = {group: 0.12 if "/" in group else 0.5 if group == "examples" else 1 for group in sizes}
    return np.array([1000 * share[group] / sizes[group] for group in table.group])


def moved(weights, level, slope):
    """With the bar at `level` for a middling store."""
    return weights | {"bias": weights["bias"] - level + slope * _MIDDLING_SIZE, "size": weights["size"] - slope}


def added(table, weights, blur=1e-9):
    """For each prompt, supposing that it is on topic: whether it hits, gets anything, how many, and how many right."""
    margins = np.where(table.eligible, log_odds(table.memory, weights), -99)
    kept = chance(margins / blur) * ((-margins).argsort(axis=1).argsort(axis=1) < K)
    right = kept * table.relevant
    return np.array([right.max(axis=1), kept.max(axis=1), kept.sum(axis=1), right.sum(axis=1)])


def on_topic(table, weights, blur=1e-9):
    return chance(log_odds(table.topic, weights) / blur)


def fit(table, basis, train):
    for_topic, for_memory = FEATURES[basis]
    memory = logistic(table.memory, for_memory, table.relevant, balanced(table), table.eligible & train[:, None])
    served, off = table.relevant[:, :K].any(axis=1) & (table.kind == "answerable"), table.kind == "offtopic"
    used = train & (served | off) & table.eligible.any(axis=1)
    topic = logistic(table.topic, for_topic, served, balanced(table), used)

    memory_bars = [moved(memory, *bar) for bar in itertools.product(*_BARS[0])]
    topic_bars = [moved(topic, *bar) for bar in itertools.product(*_BARS[1])]
    outcomes = np.array([added(table, each, _BLUR) for each in memory_bars]).transpose(1, 0, 2)
    passing = np.array([on_topic(table, each, _BLUR) for each in topic_bars]).T
    margins = []
    for group in set(table.group[train]):
        rows = train & (table.group == group)
        asked, unwanted = rows & (table.kind == "answerable"), rows & off
        # Precision depends on the mix of prompts, so each kind counts as it does in the whole group.
        whole, kept = Counter(table.kind[table.group == group]), Counter(table.kind[rows])
        mix = np.array([whole[kind] / kept[kind] for kind in table.kind[rows]])
        hits, noises = outcomes[0][:, asked] @ passing[asked], outcomes[1][:, unwanted] @ passing[unwanted]
        counts, rights = outcomes[2:, :, rows] * mix @ passing[rows]
        hit, noise, precision = AIMS[basis].get(group, SMALL_AIM if "/" in group else AIMS[basis]["coding"])
        margins += [errors_over(hits / asked.sum(), hit, asked.sum())]
        margins += [-errors_over(noises / unwanted.sum(), noise, unwanted.sum())]
        margins += [errors_over(rights / (counts + 1e-9), precision, asked.sum())] if precision else []
    worst = -np.logaddexp.reduce(-2 * np.array(margins))
    best_memory, best_topic = np.unravel_index(worst.argmax(), worst.shape)
    return gate.Gate(rounded(topic_bars[best_topic]), rounded(memory_bars[best_memory]))


def errors_over(share, aim, count):
    """The margin in standard errors."""
    return (share - aim) / np.sqrt(aim * (1 - aim) / min(count, 600))


def rounded(weights):
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def held_out(table, basis, folds):
    """The outcome for each prompt, from a gate that never saw its fold."""
    outcome = np.zeros((4, len(folds)))
    for fold in set(folds):
        fitted, test = fit(table, basis, folds != fold), folds == fold
        outcome[:, test] = (added(table, fitted.memory) * on_topic(table, fitted.topic))[:, test]
    return outcome


def report(title, table, outcome):
    print(f"\n{title}\n{recall_stores.HEADING}")
    for group in dict.fromkeys(table.group):
        rows = table.group == group

        def mean(values, kind, rows=rows):
            return values[where].mean() if (where := rows & (table.kind == kind)).any() else None

        hits, noises, counts, rights = outcome
        precision = rights[rows].sum() / max(counts[rows].sum(), 1)
        shares = mean(hits, "answerable"), mean(noises, "offtopic"), precision, mean(hits, "paraphrase")
        print(recall_stores.row(group, *shares))


def observe_all(folder):
    stores = recall_stores.in_folder(folder) + recall_stores.examples()
    with measuring.throwaway_machine() as machine:
        os.environ.update(with_model(machine).environ | {"SOMTUM_HOME": str(machine.somtum_home)})
        database.connect()
        ready = list(stocked(machine, stores + recall_stores.cut_small(stores)))
        return {basis: observe(ready, basis) for basis in FEATURES}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", help="a folder of stores; see recall_stores.py")
    parser.add_argument("--write", action="store_true", help="replace the product's gates.json")
    arguments, gates = parser.parse_args(), {}
    for basis, table in observe_all(arguments.stores).items():
        gates[basis] = fitted = fit(table, basis, np.ones(len(table.kind), bool))
        report(f"{basis}, fitted to all", table, added(table, fitted.memory) * on_topic(table, fitted.topic))
        report(f"{basis}, each store held out", table, held_out(table, basis, table.source))
        families = np.array([group.partition("/")[0] for group in table.group])
        report(f"{basis}, each whole group held out", table, held_out(table, basis, families))
    if arguments.write:
        gate.FILE.write_bytes(msgspec.json.format(msgspec.json.encode(gates)) + b"\n")


if __name__ == "__main__":
    main()
