"""Ranking a project's memories for a short text.

BM25 and the cosine of whole texts choose a shortlist. With the model, the shortlist is then ordered anew by
how well each word of the text is met by some word of the memory.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from somtum.config import home
from somtum.hookspecs import Project
from somtum.model import Memory, SomtumError
from somtum.search import index, loading, strategies, typos
from somtum.search.index import Floats, Mask, Rows, WordScores
from somtum.search.strategies import Basis, Method
from somtum.store import search_index
from somtum.text import words

if TYPE_CHECKING:
    from somtum.search.encoder import Encoded, Encoder

_WORDS_SHARE = 0.3
_COMMON_TOKEN_WEIGHT = 0.02


class Shortlist(Struct, frozen=True):
    """The best memories first, and an entry for each in every array."""

    basis: Basis
    text: str
    terms: list[words.Term]
    word_scores: WordScores
    """For the whole store, by row."""
    size: int
    """How many memories it was chosen from."""
    rows: Rows
    memories: list[Memory]
    scores: Floats
    held: Mask
    """Whether each memory holds each term."""
    cosines: Floats | None = None
    titles_met: Floats | None = None
    """How well each word of the memory's title is met by some word of the text."""
    encoded: "Encoded | None" = None

    @property
    def matched(self) -> Rows:
        """How many of the terms each memory holds."""
        return np.asarray(self.held.sum(axis=1))

    @property
    def substance(self) -> Floats:
        """The same, with a vague word counting for less than half."""
        return self.held @ index.worth(self.terms)


class Ranker:
    """Make one for each event or command."""

    def __init__(
        self, project: Project, method: Method, is_findable: Callable[[Memory], bool], deadline: float | None = None
    ) -> None:
        """If the model is not loaded well before the monotonic `deadline`, it ranks by words."""
        self._deadline = deadline
        self.project, self.method, self._is_findable = project, method, is_findable
        self.index = index.current(project.id, method.model.id if method.model else None)
        self.among: Mask = self.index.live.copy()
        """The memories that count. Those that turn out not to hold here leave it, and so sway no score."""
        self.hidden: list[Memory] = []
        self._read: dict[int, Memory] = {}
        self._encoded: dict[str, Encoded | None] = {}
        self._cosines: dict[bytes, Floats] = {}

    @cached_property
    def encoder(self) -> "Encoder | None":
        """The model is loaded only when there are vectors to compare with."""
        if not self.method.model or not self.index.embedded.any():
            return None
        try:
            return loading.in_time(self.method.model, self._deadline)
        except SomtumError as error:
            home.log_failure("in recall", error)
            fix = strategies.fix_for(self.project.settings.retrieval.embeddings.model)
            self.method = strategies.words_alone(str(error), fix)
            return None

    def encode(self, text: str) -> "Encoded | None":
        """A first prompt is asked for twice, by its matches and by the brief, so this and `cosines` keep results."""
        if text not in self._encoded:
            self._encoded[text] = self.encoder.encode(text) if self.encoder and self.encoder.reads(text) else None
        return self._encoded[text]

    def cosines(self, encoded: "Encoded") -> Floats:
        if (key := encoded.vector.tobytes()) not in self._cosines:
            self._cosines[key] = self.index.cosines(encoded.vector)
        return self._cosines[key]

    def corrected(self, text: str) -> str:
        """Without typos."""
        return typos.corrected(text, self.index, lambda word: bool(self.encoder and self.encoder.knows(word)))

    def by_words(self, text: str, k: int) -> Shortlist:
        terms = words.query(text)
        while True:
            found = self.index.word_scores(terms, self.among)
            scores = found.bm25 / (found.weights.sum() + 1)
            if (rows := self.best(scores, scores > 0, k)) is not None:
                return self._shortlist("bm25", text, terms, found, rows, scores[rows])

    def by_meaning(self, text: str, encoded: "Encoded", k: int) -> Shortlist:
        """Of the memories that have a vector."""
        terms = words.query(text)
        cosines, share = self.cosines(encoded), _WORDS_SHARE * (self.method.basis == "hybrid")
        while True:
            found = self.index.word_scores(terms, self.among)
            fused = (1 - share) * cosines + share * found.bm25 / (found.weights.sum() or 1)
            if (rows := self.best(fused, self.among & self.index.embedded, k)) is not None:
                break
        weights = dict(zip((term.text for term in terms), found.weights.tolist(), strict=True))
        text_met, titles_met = self._words_met(encoded, weights, rows)
        scores = (fused[rows] + text_met) / 2
        order = np.argsort(-scores, kind="stable")
        rows = rows[order]
        listed = self._shortlist(self.method.basis, text, terms, found, rows, scores[order])
        return replace(listed, cosines=cosines[rows], titles_met=titles_met[order], encoded=encoded)

    def _shortlist(
        self, basis: Basis, text: str, terms: list[words.Term], found: WordScores, rows: Rows, scores: Floats
    ) -> Shortlist:
        held = self.index.holds(rows, terms)
        return Shortlist(basis, text, terms, found, self.size, rows, self.memories(rows), scores, held)

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.among))

    @property
    def lacks_vectors(self) -> bool:
        return bool((self.among & ~self.index.embedded).any())

    def memories(self, rows: Rows) -> list[Memory]:
        return [self._read[row] for row in rows.tolist()]

    def leave_out(self, row: int) -> None:
        self.among[row] = False
        self.hidden.append(self._read[row])

    def best(self, scores: Floats, eligible: Mask, k: int) -> Rows | None:
        """The rows of the best `k`. None if some were found not to hold here, and the scores must be made anew."""
        rows, reach = np.flatnonzero(eligible), k + len(self.hidden)
        if len(rows) > reach:
            rows = rows[scores[rows] >= np.partition(scores[rows], -reach)[-reach]]
        rows = rows[np.lexsort((-self.index.numbers[rows], -scores[rows]))][:reach]  # Of equals, the newest.
        before = self.size
        for row, memory in self.index.memories([row for row in rows.tolist() if row not in self._read]).items():
            if memory is None:
                self.among[row] = False
                continue
            self._read[row] = memory
            if not self._is_findable(memory):
                self.leave_out(row)
        return rows[:k] if self.size == before else None

    def _words_met(self, encoded: "Encoded", term_weights: dict[str, float], rows: Rows) -> Floats:
        """For each memory, how well it meets the words of the text, and how well the text meets those of its title."""
        from somtum.search.encoder import likeness

        assert self.encoder
        numbers = self.index.numbers[rows].tolist()
        signs = search_index.token_signs(self.encoder.model.id, numbers)
        met = np.zeros((2, len(rows)), np.float32)
        if signed := [n for n, number in enumerate(numbers) if signs.get(number)]:
            alike, starts = likeness(encoded.tokens, [signs[numbers[n]] for n in signed])
            met[0, signed] = token_weights(encoded.pieces, term_weights) @ np.maximum.reduceat(alike, starts, axis=1)
            for n, best in zip(signed, np.split(alike.max(axis=0), starts[1:]), strict=True):
                of_title = best[: self.encoder.length(self._read[rows[n]].title)].tolist()
                met[1, n] = sum(of_title) / len(of_title)
        return met


def token_weights(pieces: list[str], term_weights: dict[str, float]) -> Floats:
    """Each token weighs as its word does in BM25, and less if the word takes several. They add up to 1."""
    spelt: list[list[str]] = []
    for piece in pieces:
        if spelt and piece.startswith("##"):
            spelt[-1].append(piece[2:])
        else:
            spelt.append([piece.lstrip("▁")])
    weights: list[float] = []
    for word in spelt:
        known = [term_weights.get(term.text, 1) for term in words.terms("".join(word)) if term.role != "common"]
        weights += [max(known, default=_COMMON_TOKEN_WEIGHT) / len(word) ** 0.5] * len(word)
    return np.array(weights, np.float32) / sum(weights)
