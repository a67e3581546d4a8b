"""Ranking a project's memories for one text."""

import numpy as np
from msgspec import Struct

from somtum import words
from somtum.memory.standing import Standing, View
from somtum.model import Memory
from somtum.recall import index
from somtum.store import memories


class Match(Struct, frozen=True):
    memory: Memory
    score: float
    standing: Standing
    matched: int = 0


def ranked(view: View, terms: list[words.Term], k: int) -> list[Match]:
    found = index.current(view.project.id, None)
    scores = found.word_scores(terms, found.live)
    matches: list[Match] = []
    for row in np.argsort(-scores.share)[: np.count_nonzero(scores.share)]:
        for memory in memories.numbered([int(found.numbers[row])]).values():
            if (standing := view.standing(memory)).findable:
                matches.append(Match(memory, float(scores.share[row]), standing, int(scores.matched[row])))
        if len(matches) >= k:
            break
    return matches
