"""The relevance gate: decide whether any memory on a shortlist is worth its tokens. Usually none is.

It asks two questions, each of a small logistic model. Is the prompt about something that this store knows?
And if so, which memories stand out? No raw score travels between stores, so it goes by shares and leads.
`benchmarks/fit_gate.py` fits the weights in gates.json.
"""

import math
import re
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from somtum.search.index import UNSEEN_MEMORIES, Floats, Index, Rows
from somtum.search.ranking import Ranker, Shortlist
from somtum.search.strategies import Basis
from somtum.text import words

FILE = Path(__file__).with_name("gates.json")
SHORTLIST = 10

_SHARPNESS = 15
_TIE = 0.01
_STRANGER = {"bm25": 0, "hybrid": 0.12, "embeddings": 0.15}
"""What an unrelated memory scores. It stands in where a store is too small to fill the shortlist."""
_NEIGHBOURS = 5
_LOOSE_COSINE = 0.2
"""Of two memories that have only their project in common. It stands in for neighbours that a store lacks."""
_SETTLED_SIZE = 100
"""At this size, a word that no memory holds counts half against the prompt. A new store knows few words."""
_LARGEST_FITTED = 1000
"""The bars rise with a store's size up to here. Raised further, they lose more hits than noise."""
_NAME = re.compile(r"[A-Z_]|\w[./]\w")

Values = NDArray[np.floating] | float
"""One for each memory of a shortlist, or one for all."""


class Gate(Struct, frozen=True):
    """Weights by feature. Each sum, with its `bias`, must reach 0."""

    topic: dict[str, float]
    memory: dict[str, float]


class Features(Struct, frozen=True):
    topic: dict[str, float]
    memory: dict[str, Values]


@cache
def fitted() -> dict[Basis, Gate]:
    return msgspec.json.decode(FILE.read_bytes(), type=dict[Basis, Gate])


def margins(ranker: Ranker, shortlist: Shortlist, best: int) -> tuple[float, Floats]:
    """By how much, in log odds, the prompt clears its bar, and each memory its own."""
    gate, found = fitted()[shortlist.basis], features(ranker, shortlist, best)
    topic = sum(weight * found.topic[name] for name, weight in gate.topic.items())
    each = np.asarray(sum(weight * found.memory[name] for name, weight in gate.memory.items()))
    # Where many memories match a prompt equally well, none stands out, and yet silence would be wrong.
    tied = shortlist.scores >= shortlist.scores[best] - _TIE
    return topic, np.where(tied, np.maximum(each, topic), each) if tied.sum() > SHORTLIST / 2 else each


def features(ranker: Ranker, shortlist: Shortlist, best: int) -> Features:
    """The prompt is judged by one memory of the shortlist: the best that could be added."""
    scores, rows, index = shortlist.scores, shortlist.rows, ranker.index
    field = np.concatenate([scores, np.full(SHORTLIST - len(scores), min(_STRANGER[shortlist.basis], scores[-1]))])
    each: dict[str, Values] = {
        "bias": 1,
        "size": math.log(min(shortlist.size + UNSEEN_MEMORIES, _LARGEST_FITTED)),
        "score": scores,
        # Its share of the whole shortlist's chances, as a logarithm.
        "standing_out": scores * _SHARPNESS - np.logaddexp.reduce(field * _SHARPNESS),
        # Not a share, so that a wordy prompt does not dilute it. Nor does it dilute `covered` or `best_word`.
        "evidence": np.log1p(shortlist.word_scores.bm25[rows]),
        "lead": field[0] - field[1],
        # How much of the memory the prompt holds.
        "covered": np.minimum(shortlist.substance / (index.lengths[rows] / 2 + 1), 1),
    }
    if shortlist.encoded and shortlist.titles_met is not None:
        vectors = index.vectors(rows)
        each["title_met"], each["crowding"] = shortlist.titles_met, _crowding(vectors)
        each["best_word"] = (vectors @ shortlist.encoded.tokens.T).max(axis=1)
    topic = {name: float(value[best] if isinstance(value, np.ndarray) else value) for name, value in each.items()}
    topic |= {"unknown": _unknown(shortlist), "names": _shared_names(shortlist.text, index, rows[best : best + 1])}
    return Features(topic, each)


def _crowding(vectors: Floats) -> Floats:
    """How like its nearest neighbours each memory is. One that is like many is near to many prompts by chance."""
    alike = vectors @ vectors.T
    np.fill_diagonal(alike, 0)
    alike = np.hstack([alike, np.full((len(alike), _NEIGHBOURS), _LOOSE_COSINE, np.float32)])
    return np.asarray(np.sort(alike)[:, -_NEIGHBOURS:].mean(axis=1))


def _unknown(shortlist: Shortlist) -> float:
    """The share of the prompt's words that no memory holds."""
    holders = zip(shortlist.terms, shortlist.word_scores.holders.tolist(), strict=True)
    unknown = [not held for term, held in holders if term.role == "word"]
    return sum(unknown) / max(len(unknown), 1) * shortlist.size / (shortlist.size + _SETTLED_SIZE)


def _shared_names(text: str, index: Index, memory: Rows) -> float:
    """The share of the prompt's proper names, identifiers and paths that the memory holds."""
    chunks = " ".join(chunk for chunk in text.split()[1:] if _NAME.search(chunk))
    names = {term for term in words.terms(chunks) if term.role in ("word", "vague")}
    return int(index.holds(memory, list(names)).sum()) / (len(names) + 0.5)
