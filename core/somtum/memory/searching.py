"""Search memories for a person or an agent who asked. No relevance gate applies."""

from typing import TYPE_CHECKING

from msgspec import Struct

from somtum.hookspecs import Harness, Project
from somtum.memory import linked
from somtum.memory.visibility import View, Visibility
from somtum.model import Memory, SomtumError
from somtum.search import passages, strategies
from somtum.settings import Strategy
from somtum.store import search_index
from somtum.text import words

if TYPE_CHECKING:
    from somtum.search.ranking import Ranker

_MIN_COSINE = 0.15
"""Below this, a memory that shares no word with the query is not listed."""
_SHORTLIST = 30
_MAX_PARTS = 12
_PART_CHARS = 400


class Match(Struct, frozen=True):
    memory: Memory
    score: float
    visibility: Visibility


class Results(Struct, frozen=True):
    matches: list[Match]
    notes: list[str]
    """What the reader should know of how the search was done."""


def search(
    project: Project,
    query: str,
    *,
    k: int = 8,
    strategy: Strategy | None = None,
    harness: Harness | None = None,
    local: bool = False,
    agent: str | None = None,
    min_cosine: float = _MIN_COSINE,
) -> Results:
    """The best `k` memories, linked projects' too. With `local`, no tokens are spent, whatever the settings say.

    `agent` names the one that asks, which need not have a harness.
    """
    own = _in_project(project, query, k, strategy, harness, local, min_cosine)
    others = [
        Match(view.note(memory), score, view.visibility(memory))
        for view in linked.views(project, harness.name if harness else agent)
        for memory, score in _in_linked(view, query.strip(), k, min_cosine)
    ]
    matches = sorted(own.matches + others, key=lambda match: -match.score)[:k] if others else own.matches
    return Results(matches, own.notes)


def _in_linked(view: View, query: str, k: int, min_cosine: float) -> list[tuple[Memory, float]]:
    """Never through a model, since the source has not agreed to this project's backend."""
    from somtum.search.ranking import Ranker

    ranker = Ranker(view.project, strategies.choose(view.project.settings), view.is_findable)
    return _ranked(ranker, query, max(k, _SHORTLIST), min_cosine)[:k] if query else []


def _in_project(
    project: Project,
    query: str,
    k: int,
    strategy: Strategy | None,
    harness: Harness | None,
    local: bool,
    min_cosine: float,
) -> Results:
    retrieval, view = project.settings.retrieval, View(project, harness)
    if strategy in ("hybrid", "embeddings") and not retrieval.embeddings.enabled:
        switch_on = "somtum config set retrieval.embeddings.enabled true"
        raise SomtumError(f"{strategy} needs embeddings, which are off. Use --strategy bm25, or: {switch_on}")
    method = strategies.choose(project.settings, strategy)
    if search_index.is_empty(project.id) or not query.strip():
        return Results([], method.notes)
    from somtum.search.ranking import Ranker

    ranker, by_index = Ranker(project, method, view.is_searchable), (strategy or retrieval.strategy) == "index"
    found = _ranked(ranker, ranker.corrected(query.strip()), max(k, _SHORTLIST), min_cosine)
    notes = ranker.method.notes
    if (
        (model := ranker.method.model)
        and ranker.lacks_vectors
        and (waiting := search_index.without_vectors(project.id, model.id))
    ):
        notes.append(f"Memories with no vector yet, found by words alone: {len(waiting):,}. Run: somtum reindex")
    if not local and (by_index or (retrieval.rerank and found[1:])):
        from somtum.memory import model_search

        try:
            ask = model_search.pick if by_index else model_search.reorder
            picked = ask(view, harness, query, [memory for memory, _ in found], k)
            found = [(memory, 1 / rank) for rank, memory in enumerate(picked, 1)]
        except SomtumError as error:
            notes.append(f"These results are local, since the model could not be asked. {error}")
    return Results([Match(memory, score, view.visibility(memory)) for memory, score in found[:k]], notes)


def _ranked(ranker: "Ranker", query: str, k: int, min_cosine: float) -> list[tuple[Memory, float]]:
    best: dict[int, tuple[Memory, float]] = {}
    for text in passages.of(query, ranker.index.rarity) or [query[:_PART_CHARS]]:
        # A query of common words or of signs alone is meant to the letter.
        encoded = ranker.encode(text) if any(term.role != "common" for term in words.terms(text)) else None
        for shortlist in [ranker.by_words(text, k), *([ranker.by_meaning(text, encoded, k)] if encoded else [])]:
            for n, row in enumerate(shortlist.rows.tolist()):
                if shortlist.cosines is None:
                    listed = not (encoded and ranker.index.embedded[row])
                else:
                    listed = shortlist.cosines[n] >= min_cosine or shortlist.word_scores.bm25[row] > 0
                if listed and (row not in best or shortlist.scores[n] > best[row][1]):
                    best[row] = shortlist.memories[n], float(shortlist.scores[n])
    return sorted(best.values(), key=lambda each: -each[1])


def nearest(project: Project, text: str, k: int) -> list[Memory]:
    """The memories most like a text, which may be a whole digest: by all its words, and by parts of its meaning."""
    if search_index.is_empty(project.id):
        return []
    import numpy as np

    from somtum.search.ranking import Ranker

    ranker, terms = Ranker(project, strategies.choose(project.settings), View(project).is_findable), words.query(text)
    starts = range(0, len(text), max(_PART_CHARS, len(text) // _MAX_PARTS))
    parts = filter(None, (ranker.encode(text[start : start + _PART_CHARS]) for start in starts))
    cosines = np.zeros(len(ranker.among), np.float32)
    for part in parts:
        cosines = np.maximum(cosines, ranker.index.cosines(part.vector))
    while True:
        bm25 = ranker.index.word_scores(terms, ranker.among).bm25
        # The root keeps a long memory from winning by its many words alone.
        shares = bm25 / np.sqrt(ranker.index.lengths + 1)
        related = ranker.among & ((bm25 > 0) | (cosines >= _MIN_COSINE))
        if (rows := ranker.best(shares / (shares.max() or 1) + cosines, related, k)) is not None:
            return ranker.memories(rows)
