"""The few short parts of a prompt that are worth looking up, in a time that its length hardly changes."""

import re
from collections.abc import Callable

from somtum.text import words

_SHORT = 80
"""A prompt up to this long is only taken whole."""
_SENTENCE = 200
_PARAGRAPH = 500
_EDGE = 1500
"""Sentences are taken from so many characters at each end. Between them is a paste."""
_SEARCHED = 200_000
_MAX_SENTENCES = 8
_MIN_TERMS = 3
_BREAK = re.compile(r"(?<=[.?!;])\s+|, (?=(?:and|but|then|so) )|(?<=[。？！])|\n\s*")
_TROUBLE = ("error", "exception", "panic", "fatal", "fail")


def sentences(prompt: str) -> list[str]:
    """Those near the two ends that say something, in order."""
    ends = [prompt] if len(prompt) <= 2 * _EDGE else [prompt[:_EDGE], prompt[-_EDGE:]]
    if len(prompt) > _PARAGRAPH:  # As in "Why does this fail: <paste>".
        ends[0] = ends[0].replace(": ", ":\n", 1)
    found = [each.strip() for end in ends for each in _BREAK.split(end)]
    found = found if len(found) <= 2 * _MAX_SENTENCES else found[:_MAX_SENTENCES] + found[-_MAX_SENTENCES:]
    return [each for each in found if words.says_something(each)]


def of(prompt: str, rarity: Callable[[list[words.Term]], float]) -> list[str]:
    """The whole, or a paste's trouble; the first and last sentences; the one with most words that the store knows."""
    found = sentences(prompt)
    if not found or len(prompt) <= _SHORT:
        return [prompt] if found else []
    whole = prompt if len(prompt) <= _PARAGRAPH else trouble(prompt)
    starts = [each[:_SENTENCE] for each in found]
    richest = max(starts, key=lambda each: rarity(words.query(each))) if starts[1:] else starts[0]
    parts = [starts[0], found[-1][-_SENTENCE:], richest]
    if whole == prompt:  # A scrap of a word or two would match too easily, and the whole already has it.
        parts = [each for each in parts if len(words.query(each)) >= _MIN_TERMS]
    return [each for each in dict.fromkeys([whole, *parts]) if words.says_something(each)]


def trouble(paste: str) -> str:
    """The first line that tells of a failure."""
    lower = paste[:_SEARCHED].encode("ascii", "replace").lower()  # Unlike `str.lower`, this keeps every position.
    at = next((at for word in _TROUBLE if (at := lower.find(word.encode())) >= 0), None)
    if at is None:
        return ""
    start = max(paste.rfind("\n", 0, at) + 1, at - _SENTENCE // 4)
    return paste[start : start + _SENTENCE].partition("\n")[0].strip()
