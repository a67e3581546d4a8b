"""The memories nearest to a task, which may be a plan of several pages. No gate applies."""

import numpy as np

from somtum.features.recall import indexing
from somtum.memory import trust
from somtum.model import Memory
from somtum.search.ranking import Ranker
from somtum.store import recall_index
from somtum.text import words

_MAX_CHARS = 20_000
_ENCODED_CHARS = 400
"""A plan says at its start what it is about."""
_MAX_MEMORIES = 100
_TYPED_BONUS = 2
"""For the user's own words that the start had no room for."""


def to_task(ranker: Ranker, task: str) -> list[Memory]:
    """Best first, by words, meaning and how useful each is in any task."""
    index = ranker.index
    if not ranker.size:
        return []
    scores = _standardised(index.word_scores(words.query(task[:_MAX_CHARS]), ranker.among).bm25)
    if encoded := ranker.encode(task[:_ENCODED_CHARS]):
        scores += _standardised(ranker.cosines(encoded))
    rows = np.flatnonzero(ranker.among)
    if len(rows) > _MAX_MEMORIES:
        rows = rows[np.argpartition(-scores[rows], _MAX_MEMORIES)[:_MAX_MEMORIES]]
    found = {row: each for row, each in index.memories(rows.tolist()).items() if each}
    met = recall_index.times_needed(ranker.project.id)

    def place(row: int) -> tuple[float, int]:
        memory = found[row]
        usefulness = indexing.usefulness(memory, met.get(memory.id, 0)) + _TYPED_BONUS * trust.leads_brief(memory)
        return scores.item(row) + usefulness, index.numbers.item(row)

    return [found[row] for row in sorted(found, key=place, reverse=True)]


def _standardised(scores: np.ndarray) -> np.ndarray:
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))
