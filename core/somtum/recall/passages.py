"""The few short parts of a prompt that are worth looking up, in a time that its length hardly changes."""

import re
from collections.abc import Callable

from somtum import words

_SHORT = 200
"""A prompt up to this long is taken whole, and a passage is cut to it."""
_PARAGRAPH = 500
_EDGE = 1500
"""Sentences are taken from so many characters at each end. Between them is a paste."""
_SEARCHED = 200_000
_MAX_SENTENCES = 8
_BREAK = re.compile(r"(?<=[.?!:])\s+|(?<=[。？！])|\n")
_TROUBLE = ("error", "exception", "panic", "fatal", "fail")


def sentences(prompt: str) -> list[str]:
    """Those near the two ends that say something, in order."""
    if len(prompt) <= _SHORT:
        found = [prompt]
    elif len(prompt) <= 2 * _EDGE:
        found = _BREAK.split(prompt)
    else:
        found = _BREAK.split(prompt[:_EDGE]) + _BREAK.split(prompt[-_EDGE:])
    found = [each.strip() for each in found if words.says_something(each)]
    return found if len(found) <= 2 * _MAX_SENTENCES else found[:_MAX_SENTENCES] + found[-_MAX_SENTENCES:]


def of(prompt: str, rarity: Callable[[list[words.Term]], float]) -> list[str]:
    """The first and last sentences, the one with most words that the store knows, and the whole or its trouble."""
    found = sentences(prompt)
    if not found or len(prompt) <= _SHORT:
        return found
    richest = max((each[:_SHORT] for each in found), key=lambda each: rarity(words.query(each)))
    whole = prompt if len(prompt) <= _PARAGRAPH else _trouble(prompt[:_SEARCHED])
    chosen = dict.fromkeys([found[0][:_SHORT], found[-1][-_SHORT:], richest, whole])
    return [each for each in chosen if words.says_something(each)]


def _trouble(paste: str) -> str:
    """The first line that tells of a failure."""
    lower = paste.encode("ascii", "replace").lower()  # Unlike `str.lower`, this keeps every position.
    at = next((at for word in _TROUBLE if (at := lower.find(word.encode())) >= 0), None)
    if at is None:
        return ""
    start = max(paste.rfind("\n", 0, at) + 1, at - _SHORT // 4)
    return paste[start : start + _SHORT].partition("\n")[0].strip()
