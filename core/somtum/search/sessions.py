"""Rank long texts, such as sessions, for a query.

BM25 of each whole text chooses a shortlist. A text then gains by how closely the query's words stand together in it.
With the model, the best passages of the first few are embedded at query time, so indexing needs no model.
"""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from somtum.search import dates, index
from somtum.text import words

if TYPE_CHECKING:
    from somtum.search.encoder import Encoder

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]

PASSAGE = 280
"""Characters."""
_SENTENCE = re.compile(r"\S(?:[^\n.?!。？！]{1,20}+|[.?!](?=\S)){0,12}+[^\s。？！]{0,200}+")
_NEVER_IN_A_TERM = bytes.maketrans(b'`"()[]{}<>,;*=|$&%!?', b" " * 20)
_K1, _B = 1.2, 0.6
_WINDOWS = {1: 0.1, PASSAGE: 0.33, 3 * PASSAGE: 0.23}
"""What the best window of each width counts. The narrowest is one sentence."""
_WHOLE, _DATE, _VERBATIM, _MEANING = 0.33, 0.25, 0.25, 2
_MAX_TERMS = 48
_SHORTLIST = 60
_EMBEDDED = (5, 5, 5, 4, 4, 3, 3)
"""How many passages are embedded, of each of the best texts in turn."""


class Entry(NamedTuple):
    """A text in the index."""

    terms: bytes
    """The keys of its terms in order, and then how often each occurs."""
    places: bytes
    """For each occurrence, term by term, where its sentence starts. Compressed."""


class Document(NamedTuple):
    number: int
    terms: bytes
    start: float
    end: float


class Hit(NamedTuple):
    number: int
    score: float
    offset: int
    """Where its best passage starts."""


def entry(text: str) -> Entry:
    keys: list[int] = []
    starts, ends = [], []
    bare = text.encode().translate(_NEVER_IN_A_TERM).decode()  # Fewer distinct chunks are left to analyse.
    for sentence in _SENTENCE.finditer(text):
        keys += chain.from_iterable(map(_keys, bare[sentence.start() : sentence.end()].split()))
        starts.append(sentence.start())
        ends.append(len(keys))
    found = np.array(keys, "<u4")
    places = np.repeat(np.array(starts, "<u4"), np.diff([0, *ends]))[np.argsort(found, kind="stable")]
    terms = np.concatenate(np.unique(found, return_counts=True)).astype("<u4")
    return Entry(terms.tobytes(), zstandard.compress(places.tobytes(), 1))


@lru_cache(maxsize=100_000)
def _keys(chunk: str) -> tuple[int, ...]:
    return tuple(words.key(term.text) for term in words.terms(chunk) if term.role != "common")


def rank(
    query: str,
    documents: Sequence[Document],
    places: Callable[[int], bytes],
    text: Callable[[int], str],
    encoder: "Callable[[], Encoder | None]",
    k: int,
) -> list[Hit]:
    """The best first, and of equals the newest. `places` and `text` fetch a document's, by its number."""
    terms = words.query(query)
    if not terms or not documents:
        return []
    firsts, counts, lengths = _occurrences(terms, documents)
    holders, worth = np.count_nonzero(counts, axis=0), index.worth(terms)
    by_text = _shares(worth * np.log((len(documents) + 1) / (holders + 0.5)))
    by_passage = _shares(worth * np.log(1 + lengths.sum() / 100 / (counts.sum(axis=0) + 1)))
    usual = max(lengths.mean(), 1)
    scores = _WHOLE * _saturated(counts, (1 - _B + _B * lengths / usual)[:, None]) @ by_text
    if period := dates.named(query):
        scores += _DATE * np.array([period.nearness(each.start, each.end) for each in documents])
    telling = np.argsort(-by_passage * (holders > 0))[:_MAX_TERMS]

    def best(rows: Sequence[int], most: int) -> list[int]:
        return sorted(rows, key=lambda row: (-scores[row], -documents[row].end))[:most]

    passages: dict[int, list[int]] = {}
    complete: list[int] = []
    for row in best(np.flatnonzero(counts.any(axis=1)).tolist(), max(k, _SHORTLIST)):
        matches = _Matches(places(documents[row].number), firsts[row, telling], counts[row, telling])
        windows = {width: matches.windows(width, by_passage[telling]) for width in _WINDOWS}
        scores[row] += sum(weight * windows[width].max(initial=0) for width, weight in _WINDOWS.items())
        passages[row] = _apart(matches.starts, windows[PASSAGE] + windows[1] / 10, _EMBEDDED[0]) or [0]
        complete += [row] * matches.has_all_together()

    rows = list({*best(list(passages), max(k, len(_EMBEDDED))), *best(complete, _SHORTLIST // 3)})
    texts = {row: text(documents[row].number) for row in rows}
    verbatim = _verbatim(query) if terms[1:] else None
    for row in rows:
        if verbatim and (found := verbatim.search(texts[row])):
            scores[row] += _VERBATIM * min(len(terms), 4)
            passages[row] = [max(texts[row].rfind("\n", 0, found.start()) + 1, found.start() - PASSAGE // 4)]
    if rows[1:] and (model := encoder()) and model.reads(query):
        first = {row: passages[row][:most] for row, most in zip(best(rows, len(_EMBEDDED)), _EMBEDDED, strict=False)}
        for row, (likeness, start) in _by_meaning(model, query, texts, first).items():
            scores[row] += _MEANING * likeness
            passages[row] = [start]
    return [Hit(documents[row].number, float(scores[row]), passages[row][0]) for row in best(rows, k)]


def _occurrences(terms: Sequence[words.Term], documents: Sequence[Document]) -> tuple[Numbers, Numbers, Numbers]:
    """By document and term: its first place, and how many it has. Then each document's length."""
    keys = np.array([words.key(term.text) for term in terms], "<u4")
    firsts, counts = np.zeros((2, len(documents), len(terms)), np.int64)
    lengths = np.zeros(len(documents), np.int64)
    for row, document in enumerate(documents):
        if document.terms:
            held, times = np.frombuffer(document.terms, "<u4").reshape(2, -1)
            at, ends = np.minimum(held.searchsorted(keys), len(held) - 1), times.cumsum()
            counts[row], firsts[row], lengths[row] = times[at] * (held[at] == keys), ends[at] - times[at], ends[-1]
    return firsts, counts, lengths


def _shares(weights: Floats) -> Floats:
    return weights / (float(weights.sum()) or 1)


def _saturated(counts: Numbers, length: Floats | float = 1) -> Floats:
    return counts * (_K1 + 1) / (counts + _K1 * length)


class _Matches:
    """The sentences of one text that hold any of the terms."""

    def __init__(self, places: bytes, firsts: Numbers, counts: Numbers) -> None:
        every = np.frombuffer(zstandard.decompress(places), "<u4")
        found = np.concatenate([every[first : first + count] for first, count in zip(firsts, counts, strict=True)])
        self.starts, sentences = np.unique(found.astype(np.int64), return_inverse=True)
        held = np.zeros((len(self.starts) + 1, len(counts)), np.int64)
        np.add.at(held, (sentences + 1, np.repeat(np.arange(len(counts)), counts)), 1)
        self._before = held.cumsum(axis=0)

    def _counts(self, width: int) -> Numbers:
        counts: Numbers = self._before[self.starts.searchsorted(self.starts + width)] - self._before[:-1]
        return counts

    def windows(self, width: int, weights: Floats) -> Floats:
        """The score of the window that begins with each of them."""
        return _saturated(self._counts(width)) @ weights

    def has_all_together(self) -> bool:
        """Then the text may hold the query word for word."""
        return bool(self._counts(PASSAGE).all(axis=1).any())


def _apart(starts: Numbers, scores: Floats, most: int) -> list[int]:
    """The starts of the best passages that do not overlap."""
    chosen: list[int] = []
    while len(starts) and len(chosen) < most:
        chosen.append(int(starts[scores.argmax()]))
        far = np.abs(starts - chosen[-1]) >= PASSAGE
        starts, scores = starts[far], scores[far]
    return chosen


def _verbatim(query: str) -> re.Pattern[str]:
    return re.compile(r"\s+".join(map(re.escape, query.strip(" \n\"'`")[:PASSAGE].split())), re.IGNORECASE)


def _by_meaning(
    model: "Encoder", query: str, texts: dict[int, str], passages: dict[int, list[int]]
) -> dict[int, tuple[float, int]]:
    """For each text: how like the query its two nearest passages are, and where the nearest starts."""
    chosen = [(row, start) for row, starts in passages.items() for start in starts]
    with ThreadPoolExecutor(2) as pool:
        asked, *encoded = pool.map(model.encode, [query, *(texts[row][at : at + PASSAGE] for row, at in chosen)])
    cosines = {key: max(float(asked.vector @ each.vector), 0) for key, each in zip(chosen, encoded, strict=True)}
    found = {}
    for row, starts in passages.items():
        (nearest, start), *others = sorted(((cosines[row, start], start) for start in starts), reverse=True)
        found[row] = 0.75 * nearest + 0.25 * (others[0][0] if others else 0.8 * nearest), start
    return found
