"""Rank sessions for a query.

BM25 of each whole session chooses a shortlist. A session then gains by how close together the query's words are in it.
With the model, the best passages of the first few are embedded at query time, so indexing needs no model.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import accumulate, chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from somtum.search import dates, index, ranking
from somtum.text import words

if TYPE_CHECKING:
    from somtum.search.encoder import Encoder

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]

PASSAGE = 280
"""Characters."""
_SHORT_TURN, _LEAD_IN = 360, 120
_SENTENCE = re.compile(r"\S(?:[^\n.?!。？！]{1,20}+|[.?!](?=\S)){0,12}+[^\s。？！]{0,200}+")
_NEVER_IN_A_TERM = bytes.maketrans(b'`"()[]{}<>,;*=|$&%!?', b" " * 20)
_K1, _B = 1.2, 0.6
_WINDOWS = {1: 0.32, PASSAGE: 0.15, 3 * PASSAGE: 0.39}
"""What the best window of each width counts. The narrowest is one sentence."""
_WHOLE, _DATE, _VERBATIM = 0.14, 0.5, 0.25
_WORDS_BESIDE_MEANING, _COSINE, _TOKENS = 0.45, 0.3, 0.75
_MAX_TERMS = 48
_SHORTLIST = 60
_EMBEDDED = (5, 5, 5, 4, 4, 3, 3)
"""How many passages are embedded, of each of the best sessions in turn."""


class Entry(NamedTuple):
    """A session in the index."""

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
    turn: int
    """The one that holds the best passage, from 0."""
    offset: int
    """Where that passage starts in the turn."""


class _Passage(NamedTuple):
    turn: int
    offset: int
    text: str


def entry(turns: Sequence[str]) -> Entry:
    text = "\n".join(turns)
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
    turns: Callable[[int], Sequence[str]],
    encoder: "Callable[[], Encoder | None]",
    k: int,
) -> list[Hit]:
    """The best first, and of equals the newest. `places` and `turns` fetch a session's, by its number."""
    period, topic = dates.split(query)
    terms = words.query(topic if words.says_something(topic) else query)
    if not terms or not documents:
        return []
    firsts, counts, lengths = _occurrences(terms, documents)
    holders, worth = np.count_nonzero(counts, axis=0), index.worth(terms)
    by_session = _shares(worth * np.log((len(documents) + 1) / (holders + 0.5)))
    by_passage = _shares(worth * np.log(1 + lengths.sum() / 100 / (counts.sum(axis=0) + 1)))
    telling = np.argsort(-by_passage * (holders > 0))[:_MAX_TERMS]
    scores = _WHOLE * _saturated(counts, (1 - _B + _B * lengths / max(lengths.mean(), 1))[:, None]) @ by_session
    nearness = np.array([period.nearness(each.start, each.end) if period else 0 for each in documents])
    bonus, matching = _DATE * nearness, counts.any(axis=1)
    if not words.says_something(topic):  # "What did we do yesterday?"
        matching |= nearness == 1

    def best(rows: Iterable[int], most: int) -> list[int]:
        return sorted(rows, key=lambda row: (-scores[row] - bonus[row], -documents[row].end))[:most]

    matches: dict[int, _Matches] = {}
    for row in best(np.flatnonzero(matching).tolist(), max(k, _SHORTLIST)):
        matches[row] = _Matches(
            places(documents[row].number), firsts[row, telling], counts[row, telling], by_passage[telling]
        )
        scores[row] += sum(weight * matches[row].windows[width].max(initial=0) for width, weight in _WINDOWS.items())

    complete = (row for row, each in matches.items() if each.has_all_together)
    rows = {*best(matches, max(k, len(_EMBEDDED))), *best(complete, _SHORTLIST // 3)}
    texts = {row: said for row in rows if (said := turns(documents[row].number))}
    exact = {row: found for row, said in texts.items() if terms[1:] and (found := _verbatim(query, said))}
    bonus[list(exact)] += _VERBATIM * min(len(terms), 4)
    passages = {row: _best_passages(texts[row], matches[row]) for row in best(texts, max(k, len(_EMBEDDED)))}
    if len(passages) > 1 and (model := encoder()) and model.reads(query):
        chosen = {row: some[:most] for (row, some), most in zip(passages.items(), _EMBEDDED, strict=False)}
        weights = {term.text: weight for term, weight in zip(terms, by_passage / by_passage.max(), strict=True)}
        scores *= _WORDS_BESIDE_MEANING
        for row, (score, nearest) in _by_meaning(model, query, weights, chosen).items():
            scores[row] += score
            passages[row] = [nearest]
    shown = {row: exact.get(row, passages[row][0]) for row in best(passages, k)}
    return [Hit(documents[row].number, passage.turn, passage.offset) for row, passage in shown.items()]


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
    """The sentences of one session that hold any of the terms."""

    def __init__(self, places: bytes, firsts: Numbers, counts: Numbers, weights: Floats) -> None:
        every = np.frombuffer(zstandard.decompress(places), "<u4")
        found = np.concatenate([every[first : first + count] for first, count in zip(firsts, counts, strict=True)])
        self.starts, sentences = np.unique(found.astype(np.int64), return_inverse=True)
        held = np.zeros((len(self.starts) + 1, len(counts)), np.int64)
        np.add.at(held, (sentences + 1, np.repeat(np.arange(len(counts)), counts)), 1)
        before = held.cumsum(axis=0)
        within = {width: before[self.starts.searchsorted(self.starts + width)] - before[:-1] for width in _WINDOWS}
        self.windows = {width: _saturated(each) @ weights for width, each in within.items()}
        """For each width, the score of the window that begins with each sentence."""
        self.has_all_together = bool(within[PASSAGE].all(axis=1).any())
        """Then the session may hold the query word for word."""


def _best_passages(turns: Sequence[str], matches: _Matches) -> list[_Passage]:
    """They do not overlap, and each lies within one turn. A short turn is taken whole."""
    turn_starts = [0, *accumulate(len(text) + 1 for text in turns[:-1])]
    starts, scores = matches.starts, matches.windows[1] + matches.windows[PASSAGE] / 2
    chosen: list[_Passage] = []
    while len(starts) and len(chosen) < _EMBEDDED[0]:
        at = int(starts[scores.argmax()])
        turn = bisect_right(turn_starts, at) - 1
        text, offset = turns[turn], at - turn_starts[turn]
        start = 0 if len(text) <= _SHORT_TURN or offset < _LEAD_IN else offset
        end = _SHORT_TURN if len(text) <= _SHORT_TURN else offset + PASSAGE
        chosen.append(passage := _Passage(turn, start, text[start:end]))
        first = turn_starts[turn] + start
        outside = ((starts < first) | (starts >= first + len(passage.text))) & (starts != at)
        starts, scores = starts[outside], scores[outside]
    return chosen or [_Passage(0, 0, turns[0][:PASSAGE])]


def _verbatim(query: str, turns: Sequence[str]) -> _Passage | None:
    """The first that holds the query word for word."""
    phrase = re.compile(r"\s+".join(map(re.escape, query.strip(" \n\"'`")[:PASSAGE].split())), re.IGNORECASE)
    for turn, text in enumerate(turns):
        if found := phrase.search(text):
            start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - PASSAGE // 4)
            return _Passage(turn, start, text[start : start + PASSAGE])
    return None


def _by_meaning(
    model: "Encoder", query: str, term_weights: dict[str, float], passages: dict[int, list[_Passage]]
) -> dict[int, tuple[float, _Passage]]:
    """For each session: its score, and its passage that is nearest to the query.

    Besides whole passages, each token of the query is compared with the token most like it (late interaction).
    That finds "RAM" for "memory" in a passage that is mostly about something else.
    """
    texts = list({query, *(each.text for some in passages.values() for each in some)})
    with ThreadPoolExecutor(2) as pool:
        encoded = dict(zip(texts, pool.map(model.encode, texts), strict=True))
    asked, found = encoded[query], {}
    weights = ranking.token_weights(asked.pieces, term_weights)
    for row, some in passages.items():
        cosines = np.array([encoded[each.text].vector @ asked.vector for each in some]).clip(0)
        by_token = np.array([(asked.tokens @ encoded[each.text].tokens.T).max(axis=1) for each in some]).clip(0)
        two_nearest, in_one = np.sort(cosines)[-2:].mean(), by_token.mean(axis=1)
        score = _COSINE * two_nearest + _TOKENS * (in_one.max() + by_token.max(axis=0) @ weights)
        found[row] = float(score), some[(_COSINE * cosines + _TOKENS * in_one).argmax()]
    return found
