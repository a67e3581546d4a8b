"""What a session is about, from its first real request."""

import re
from collections.abc import Sequence

from somtum.sessions.digest import Line
from somtum.text import excerpts, words

_TITLE = 100
_HEADING = re.compile(r"^#{1,2} +(?:(?:Implementation )?Plan: *)?(.+)", re.MULTILINE)


def is_request(line: Line) -> bool:
    return line.role in ("user", "relayed")


def first_request(lines: Sequence[Line]) -> int | None:
    """Its place among the lines. "hi" or "go on" counts only if nothing else was asked."""
    requests = [number for number, line in enumerate(lines) if is_request(line)]
    return next((each for each in requests if words.says_something(lines[each].text[:500])), next(iter(requests), None))


def title(lines: Sequence[Line]) -> str:
    """The request's start, or the heading of the plan that it holds."""
    text = lines[first_request(lines) or 0].text if lines else ""
    heading = _HEADING.search(text[: 3 * _TITLE])
    planned = heading and text[: heading.start()].strip().count("\n") == 0 and " " in heading[1]
    return excerpts.command(heading[1] if heading and planned else text, _TITLE)
