"""Find memories as a person types: those that hold the very letters first, and then those that are merely related."""

from collections.abc import Iterator

from somtum.hookspecs import Project
from somtum.memory import literal, searching
from somtum.memory.searching import Match, Results
from somtum.memory.visibility import View
from somtum.model import Memory
from somtum.store import memories

_PAGE = 100
_RANKED = 60
_RELATED_COSINE = 0.35
"""Nonsense comes about this close to some memory of a large store."""


def holding(project: Project, query: str, ranked: list[Match]) -> Iterator[Memory]:
    """Forgotten ones too. Of equally close ones, those that a search ranked come first, and then the newest."""
    typed, ranks = literal.Query(query), {match.memory.id: rank for rank, match in enumerate(ranked)}
    found = [
        (closeness, ranks.get(id, len(ranks)), -number)
        for number, id, title, rest in memories.texts(project.id)
        if (closeness := typed.closeness(title, rest))
    ]
    numbers = [-each[2] for each in sorted(found)]
    for start in range(0, len(numbers), _PAGE):
        page = memories.numbered(wanted := numbers[start : start + _PAGE])
        yield from (page[number] for number in wanted if number in page)


def related(project: Project, query: str) -> Results:
    """Those that share a word with the query, or are clearly near it in meaning. It spends no tokens."""
    return searching.search(project, query, k=_RANKED, local=True, min_cosine=_RELATED_COSINE)


def literal_first(project: Project, word: str, ranked: list[Match], k: int) -> list[Match]:
    """A search knows only whole words, and this one may be half typed."""
    view, best = View(project), max((match.score for match in ranked), default=1.0)
    found: dict[str, Match] = {}
    for memory in filter(view.is_searchable, holding(project, word, ranked)):
        found[memory.id] = Match(memory, best, view.visibility(memory))
        if len(found) == k:
            break
    return [*found.values(), *(match for match in ranked if match.memory.id not in found)][:k]
