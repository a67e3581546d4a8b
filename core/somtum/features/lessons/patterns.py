"""Regular expressions from a stranger's repository: which are safe to compile, and when one is worth running.

Running a thousand patterns takes longer than a hook may, so each is filed under the words that it needs.
"""

import re
import warnings
from collections.abc import Iterable
from importlib import import_module
from itertools import groupby
from typing import Any

from somtum.model import SomtumError

MAX_CHARS = 1000
MAX_UNROLLED = 2000

_parser = import_module("re._parser")  # Python has no public way to see a pattern's structure.
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_SURROGATES = range(0xD800, 0xE000)
_MAX_GROUPS = 3

Group = tuple[str, ...]


def needs(pattern: str) -> tuple[Group, ...]:
    """Every match holds a string of each group, in lower case. Raises `SomtumError` if it cannot be used."""
    if len(pattern) > MAX_CHARS:
        raise SomtumError(f"is over {MAX_CHARS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(pattern, re.IGNORECASE)
        if _unrolled(tree) > MAX_UNROLLED:
            raise SomtumError(f"repeats to over {MAX_UNROLLED:,} characters")
        return _needed(tree)
    except re.error as error:
        raise SomtumError(f"is not a regular expression ({error.msg})") from None
    except (OverflowError, RecursionError, ValueError):
        raise SomtumError("nests or repeats too much") from None


def ranked(groups: Iterable[Group]) -> tuple[Group, ...]:
    """The few that rule out the most texts. With none, the empty string stands in, which is in every text."""
    telling = sorted((group for group in groups if all(group)), key=lambda group: -min(map(len, group)))
    return tuple(telling[:_MAX_GROUPS]) or (("",),)


def _needed(sequence: Any) -> tuple[Group, ...]:
    groups: list[Group] = []
    for is_text, run in groupby(sequence, _is_text):
        if is_text:
            groups.append(("".join(chr(value) for _, value in run).lower(),))
            continue
        for operator, value in run:
            if operator is _parser.SUBPATTERN or (operator in _REPEATS and value[0]):
                groups += _needed(value[-1])
            elif operator is _parser.BRANCH:
                groups.append(tuple(string for branch in value[1] for string in _needed(branch)[0]))
    return ranked(groups)


def _is_text(item: Any) -> bool:
    return item[0] is _parser.LITERAL and item[1] not in _SURROGATES


def _unrolled(node: Any) -> int:
    """The `regex` package compiles `a{1000}` as a thousand copies, and no time limit covers that."""
    if isinstance(node, _parser.SubPattern):
        return 1 + sum(
            (value[0] + 1) * _unrolled(value[2]) if operator in _REPEATS else max(_unrolled(value), 1)
            for operator, value in node
        )
    return sum(map(_unrolled, node)) if isinstance(node, tuple | list) else 0
