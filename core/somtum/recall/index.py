"""One project's index, in memory: BM25 and cosines for all its memories at once."""

import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from somtum import words
from somtum.store import search

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

_K1, _B = 1.2, 0.75
_ROW_BITS = 0xFFFFFF


class WordScores(Struct, frozen=True):
    share: Floats
    """BM25 over the summed weight of the query's terms, so that long and short queries compare."""
    matched: NDArray[np.intp]
    """How many of the terms each memory has."""
    weight: float
    """The summed weight of the terms."""


class Index:
    """Never changed once made, so threads can share it. A memory that changes gets a new row."""

    def __init__(self) -> None:
        self.numbers: NDArray[np.int64] = np.empty(0, np.int64)
        self.live: Mask = np.empty(0, bool)
        self.embedded: Mask = np.empty(0, bool)
        self._lengths: Floats = np.empty(0, np.float32)
        self._postings: NDArray[np.uint64] = np.empty(0, np.uint64)
        """Sorted, each `key << 32 | row << 8 | count`."""
        self._vectors: list[tuple[NDArray[np.intp], Floats]] = []

    def with_changes(self, changes: list[search.Change]) -> "Index":
        numbers, lengths, terms, vectors = zip(*changes, strict=True)
        rows = np.arange(len(self.numbers), len(self.numbers) + len(numbers))
        later = Index()
        later.numbers = np.concatenate([self.numbers, numbers])
        later._lengths = np.concatenate([self._lengths, np.array(lengths, np.float32)])
        later.live = np.concatenate([self.live & ~np.isin(self.numbers, numbers), np.array(lengths, bool)])
        postings = np.repeat(rows.astype(np.uint64) << 8, [len(packed) // 8 for packed in terms])
        postings |= np.frombuffer(b"".join(terms), np.uint64)
        postings.sort()
        if len(self._postings):
            postings = np.insert(self._postings, self._postings.searchsorted(postings), postings)
        later._postings = postings
        embedded = np.array([bool(vector) for vector in vectors])
        later.embedded = np.concatenate([self.embedded, embedded])
        later._vectors = list(self._vectors)
        if embedded.any():
            packed = np.frombuffer(b"".join(filter(None, vectors)), np.int8)
            matrix = packed.reshape(embedded.sum(), -1).astype(np.float32)
            matrix /= np.sqrt(np.vecdot(matrix, matrix))[:, None]
            later._vectors.append((rows[embedded], matrix))
        return later

    def word_scores(self, terms: Sequence[words.Term], among: Mask) -> WordScores:
        """Terms are weighed by the memories in `among` alone."""
        keys = np.array([words.key(term.text) << 32 for term in terms], np.uint64)
        starts, ends = self._postings.searchsorted(keys), self._postings.searchsorted(keys | 0xFFFFFFFF)
        found = np.concatenate([self._postings[:0], *(self._postings[a:b] for a, b in zip(starts, ends, strict=True))])
        rows = (found >> 8 & _ROW_BITS).astype(np.intp)
        kept = among[rows]
        rows, counts = rows[kept], (found[kept] & search.MAX_COUNT).astype(np.float32)
        which = np.repeat(np.arange(len(terms)), ends - starts)[kept]
        size, holders = np.count_nonzero(among), np.bincount(which, minlength=len(terms))
        weights = np.log1p((size + 20 - holders + 0.5) / (holders + 0.5))
        usual = max(float(self._lengths.sum(where=among)), 1) / max(size, 1)
        saturated = counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * self._lengths[rows] / usual))
        scores = np.bincount(rows, weights[which] * saturated, len(among))
        total = float(weights.sum()) or 1
        return WordScores((scores / total).astype(np.float32), np.bincount(rows, minlength=len(among)), total)

    def cosines(self, vector: Floats) -> Floats:
        """0 for a memory that has no vector."""
        cosines = np.zeros(len(self.numbers), np.float32)
        for rows, matrix in self._vectors:
            cosines[rows] = np.vecdot(matrix, vector)  # `@` would start BLAS's threads, which spin.
        return cosines


class _Loaded:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.index, self.serial, self.refreshes = Index(), 0, 0


@lru_cache(maxsize=4)
def _loaded(project: str, model: str | None, epoch: int) -> _Loaded:
    return _Loaded()


def current(project: str, model: str | None) -> Index:
    """The index as the store now has it. Only what changed since the last call is read."""
    epoch, serial = search.clock()
    loaded = _loaded(project, model, epoch)
    with loaded.lock:
        if loaded.serial != serial:
            if changes := search.changes(project, model, loaded.serial):
                loaded.index = loaded.index.with_changes(changes)
            loaded.serial = serial
        return loaded.index
