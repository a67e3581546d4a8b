"""One project's index, in memory: BM25 and cosines for all its memories at once."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from somtum.model import Memory
from somtum.store import memories, search_index
from somtum.text import words

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_K1, _B = 1.2, 0.75
UNSEEN_MEMORIES = 20
"""Added to the store's size: in a store of one, a word is not common for being in every memory."""
_MAX_BLOCKS = 16
_MAX_READ = 2000
_VAGUE_WEIGHT = 0.4
_UNKNOWN_PAIR_WEIGHT = 0.3
"""Half the pairs of an unspaced text straddle two words."""


class WordScores(Struct, frozen=True):
    bm25: Floats
    """For each memory. A term that only it holds adds about 1."""
    weights: Floats
    """For each term, up to 1 for one that no memory holds."""
    holders: Rows
    """For each term, how many memories hold it."""


class _Block(NamedTuple):
    """Vectors stay in bytes: widening them all would take longer than a hook has, and is no quicker to use."""

    rows: Rows
    vectors: NDArray[np.int8]
    scales: Floats
    """What gives each vector length 1."""


class Index:
    """Its rows never change, so threads can share it. A memory that changes gets a new row."""

    def __init__(self) -> None:
        self.numbers: NDArray[np.int64] = np.empty(0, np.int64)
        self.lengths: Floats = np.empty(0, np.float32)
        self.live: Mask = np.empty(0, bool)
        self.embedded: Mask = np.empty(0, bool)
        self._postings: NDArray[np.uint64] = np.empty(0, np.uint64)
        """Sorted, each `key << 32 | row << 8 | count`."""
        self._vectors: list[_Block] = []
        """In blocks, so that one new memory does not copy all the others."""
        self._read: dict[int, Memory | None] = {}

    def with_changes(self, changes: list[search_index.Change]) -> "Index":
        numbers, lengths, terms, vectors = zip(*changes, strict=True)
        rows = np.arange(len(self.numbers), len(self.numbers) + len(numbers))
        embedded = np.array([bool(vector) for vector in vectors])
        later = Index()
        later.numbers = np.concatenate([self.numbers, numbers])
        later.lengths = np.concatenate([self.lengths, np.array(lengths, np.float32)])
        later.live = np.concatenate([self.live, np.array(lengths, bool)])
        later.embedded = np.concatenate([self.embedded, embedded])
        postings = np.repeat(rows.astype(np.uint64) << 8, [len(packed) // 8 for packed in terms])
        postings |= np.frombuffer(b"".join(terms), np.uint64)
        postings.sort()
        if len(self.numbers):
            later.live[: len(self.numbers)] &= ~np.isin(self.numbers, numbers)
            postings = np.insert(self._postings, self._postings.searchsorted(postings), postings)
        later._postings, later._vectors = postings, list(self._vectors)
        if embedded.any():
            matrix = np.frombuffer(b"".join(filter(None, vectors)), np.int8).reshape(embedded.sum(), -1)
            scales = np.einsum("ij,ij->i", matrix, matrix, dtype=np.float32) ** -0.5
            later._vectors.append(_Block(rows[embedded], matrix, scales))
        if len(later._vectors) > _MAX_BLOCKS:
            later._vectors[1:] = [_Block(*map(np.concatenate, zip(*later._vectors[1:], strict=True)))]
        return later

    def memories(self, rows: list[int]) -> dict[int, Memory | None]:
        """By row. None for one that was erased since. A resident engine meets the same ones often, so some are kept."""
        read = self._read if len(self._read) < _MAX_READ else {}
        if unread := [row for row in rows if row not in read]:
            numbers = self.numbers[unread].tolist()
            read |= zip(unread, map(memories.numbered(numbers).get, numbers), strict=True)
        self._read = read
        return {row: read[row] for row in rows}

    def _spans(self, keys: NDArray[np.uint64]) -> tuple[Rows, Rows]:
        return self._postings.searchsorted(keys << 32), self._postings.searchsorted(keys << 32 | 0xFFFFFFFF)

    def holders(self, keys: NDArray[np.uint64]) -> Rows:
        """For each of these `words.key`, about how many memories hold it."""
        starts, ends = self._spans(keys)
        return ends - starts

    def holds(self, rows: Rows, terms: Sequence[words.Term]) -> Mask:
        """Whether each of these memories, by row, holds each term."""
        wanted = rows.astype(np.uint64)[:, None] << 8 | _keys(terms) << 32
        return self._postings.searchsorted(wanted) < self._postings.searchsorted(wanted + (1 << 8))

    def rarity(self, terms: Sequence[words.Term]) -> float:
        """Roughly how much these terms could tell memories apart. It is quicker than scoring them."""
        holders = self.holders(_keys(terms))
        return float(_weights(terms, holders, len(self.numbers)) @ (holders > 0))

    def word_scores(self, terms: Sequence[words.Term], among: Mask) -> WordScores:
        """As if the store held only the memories in `among`."""
        starts, ends = self._spans(_keys(terms))
        spans = (self._postings[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
        found = np.concatenate([self._postings[:0], *spans], dtype=np.uint32, casting="unsafe")  # Without the keys.
        rows, counts = (found >> 8).astype(np.intp), found.astype(np.uint8).astype(np.float32)
        size, lengths = int(np.count_nonzero(among)), ends - starts
        holders = lengths
        if size < len(among):
            left_out = np.cumsum(lengths).searchsorted(np.flatnonzero(~among[rows]), "right")
            holders = lengths - np.bincount(left_out, minlength=len(terms))
        weights = _weights(terms, holders, size)
        usual_length = max(float(self.lengths @ among), 1) / max(size, 1)
        damping = _K1 * (1 - _B) + _K1 * _B / usual_length * self.lengths
        parts = np.repeat(weights * (_K1 + 1), lengths) * counts / (counts + damping[rows])
        return WordScores(np.bincount(rows, parts, len(among)).astype(np.float32) * among, weights, holders)

    def cosines(self, vector: Floats) -> Floats:
        """0 for a memory that has no vector."""
        cosines = np.zeros(len(self.numbers), np.float32)
        for block in self._vectors:
            cosines[block.rows] = np.einsum("ij,j", block.vectors, vector) * block.scales
        return cosines

    def vectors(self, rows: Rows) -> Floats:
        """Of memories that have one."""
        found = np.empty((len(rows), self._vectors[0].vectors.shape[1]), np.float32)
        for block in self._vectors:  # Each block's rows come after those of the one before.
            here = (block.rows[0] <= rows) & (rows <= block.rows[-1])
            places = block.rows.searchsorted(rows[here])
            found[here] = block.vectors[places] * block.scales[places, None]
        return found


def _keys(terms: Sequence[words.Term]) -> NDArray[np.uint64]:
    return np.array([words.key(term.text) for term in terms], np.uint64)


def worth(terms: Sequence[words.Term]) -> Floats:
    return np.array([_VAGUE_WEIGHT if term.role == "vague" else 1 for term in terms], np.float32)


def _weights(terms: Sequence[words.Term], holders: Rows, size: int) -> Floats:
    size += UNSEEN_MEMORIES
    weights: Floats = (worth(terms) * np.log((size + 1) / (holders + 0.5)) / np.log((size + 1) / 0.5)).astype(
        np.float32
    )
    weights[np.array([term.role == "pair" for term in terms], bool) & (holders == 0)] *= _UNKNOWN_PAIR_WEIGHT
    return weights


class _Loaded:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.index, self.serial = Index(), 0


@lru_cache(maxsize=16)
def _loaded(project: str, model: str | None, epoch: int) -> _Loaded:
    return _Loaded()


def current(project: str, model: str | None) -> Index:
    """The index as the store now has it. Only what changed since the last call is read."""
    epoch, serial = search_index.clock()
    loaded = _loaded(project, model, epoch)
    with loaded.lock:
        if loaded.serial != serial:
            if np.count_nonzero(loaded.index.live) * 2 < len(loaded.index.live):  # Mostly outdated rows.
                loaded.index, loaded.serial = Index(), 0
            if changes := search_index.changes(project, model, loaded.serial):
                loaded.index = loaded.index.with_changes(changes)
            loaded.serial = serial
        return loaded.index
