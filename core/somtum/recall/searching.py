"""Searching, for a person or an agent who asked. No gate applies."""

from msgspec import Struct

from somtum import words
from somtum.hookspecs import Harness, Project
from somtum.memory.standing import View
from somtum.model import Memory
from somtum.recall import ranking
from somtum.recall.ranking import Match
from somtum.settings import Strategy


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
) -> Results:
    """The best `k` memories. With `local`, no tokens are spent, whatever the settings say."""
    return Results(ranking.ranked(View(project, harness), words.query(query, literal=True), k), [])


def nearest(project: Project, text: str, k: int) -> list[Memory]:
    """The memories most like a text, which may be a whole digest."""
    return [match.memory for match in ranking.ranked(View(project), words.query(text), k)]
