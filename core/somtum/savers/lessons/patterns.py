"""Regular expressions from a stranger's repository: which are safe to compile, and when one is worth running.

Running a thousand patterns takes longer than a hook may, so each is filed under the words that it needs.
"""

import re
import warnings
from importlib import import_module
from typing import Any

from somtum.model import SomtumError

MAX_CHARS = 1000
MAX_UNROLLED = 2000

_parser = import_module("re._parser")  # Python has no public way to see a pattern's structure.
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_ANY_TEXT: tuple[str, ...] = ("",)


def needles(pattern: str) -> tuple[str, ...]:
    """Lower-case strings, one of which is in every match. Raises `SomtumError` for a pattern that cannot be used."""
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


def _needed(sequence: Any) -> tuple[str, ...]:
    choices = [_ANY_TEXT]
    run = ""
    for operator, value in sequence:
        run = run + chr(value).lower() if operator is _parser.LITERAL and value not in range(0xD800, 0xE000) else ""
        choices.append((run,))
        if operator is _parser.SUBPATTERN or (operator in _REPEATS and value[0]):
            choices.append(_needed(value[-1]))
        elif operator is _parser.BRANCH:
            choices.append(tuple(needle for branch in value[1] for needle in _needed(branch)))
    return max(choices, key=lambda choice: min(map(len, choice)))


def _unrolled(node: Any) -> int:
    """The `regex` package compiles `a{1000}` as a thousand copies, and no time limit covers that."""
    if isinstance(node, _parser.SubPattern):
        return 1 + sum(
            (value[0] + 1) * _unrolled(value[2]) if operator in _REPEATS else max(_unrolled(value), 1)
            for operator, value in node
        )
    return sum(map(_unrolled, node)) if isinstance(node, tuple | list) else 0
