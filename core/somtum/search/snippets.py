"""A passage as one line, with the words that match a query."""

import re
from itertools import groupby

from somtum.text import words

Snippet = list[tuple[str, bool]]
"""Pieces of text, each with whether it matches."""

_WORD = re.compile(rf"{words.UNSPACED_LETTER}|(?:(?!{words.UNSPACED_LETTER})[\w\u0300-\u036f\u0900-\u0dff])+(?:\+\+)?")


def at(text: str, offset: int, length: int, query: str) -> Snippet:
    """About `length` characters from `offset`, or from further on if the first match is far in."""
    wanted = {term.text for term in words.query(query)}
    passage = " ".join(text[offset : offset + 4 * length].split())
    marked = [False] * len(passage)
    found = list(_WORD.finditer(passage))
    for word, after in zip(found, [*found[1:], None], strict=False):
        pair = after and after.start() == word.end() and word[0] + after[0]
        if after and pair and _matches(pair, wanted, "pair"):
            marked[word.start() : after.end()] = [True] * len(pair)
        elif _matches(word[0], wanted):
            marked[word.start() : word.end()] = [True] * len(word[0])
    first = marked.index(True) if any(marked) else 0
    start = first - length // 4 if first > length // 2 else 0
    start = passage.find(" ", start, first) + 1 or start if start else 0
    end = start + length
    if end < len(passage):
        end = max(passage.rfind(" ", end - 30, end), 0) or end
    runs = groupby(zip(passage[start:end], marked[start:end], strict=True), key=lambda each: each[1])
    pieces = [("".join(letter for letter, _ in run), matches) for matches, run in runs]
    return [("…", False)] * (start > 0) + pieces + [("…", False)] * (end < len(passage))


def _matches(text: str, wanted: set[str], role: words.Role | None = None) -> bool:
    return any(term.text in wanted and role in (None, term.role) for term in words.terms(text))
