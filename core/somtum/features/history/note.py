"""The hand-off note: where a session stood, in few tokens and with no model."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from somtum.memory import render
from somtum.sessions import titles
from somtum.sessions.archive import Content
from somtum.sessions.digest import Line
from somtum.store.history import Session
from somtum.text import excerpts, tokens, words

TOKENS = 1400
"""With its fence, it stays under 1,500."""
_REQUESTS = 6
_SHORT_REQUEST = 60
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\((?:/|[A-Za-z]:)[^)\n]{1,400}\)")
_HEADING = re.compile(r"#{2,4} |\*\*(?:Step|File)|\d+\. \*\*")
_OFFER = re.compile(r"(?i)[?？]|\b(?:if you|want me|i can|next)\b")
_NO_FAILURE = ("The user doesn't want to", "<tool_use_error>Sibling", "aborted by user")


class _Part(NamedTuple):
    heading: str
    share: int
    """Of the tokens, if all parts want more than there are."""
    text: Callable[[int], str]
    """In about so many characters at most."""


def build(session: Session, content: Content, goal: Line | None = None) -> str:
    """`goal` is that of the session which this one continued."""
    branch = f", on branch {excerpts.start(session.branch, 100)}" if session.branch else ""
    head = f"{session.agent} session {session.id[:100]}{branch}, last active {render.age(session.at)}."
    parts = [part for part in _parts(content, goal) if part.text(100)]
    texts: dict[str, str] = {}
    left, shares = TOKENS - tokens.estimate(head), sum(part.share for part in parts)
    for part in sorted(
        parts, key=lambda part: len(part.text(8 * TOKENS)) / part.share
    ):  # The rest get what these leave.
        texts[part.heading] = _fitted(part, left * part.share // shares)
        left, shares = left - tokens.estimate(texts[part.heading]) - 1, shares - part.share
    return "\n".join([head, *(texts[part.heading] for part in parts)])


def _fitted(part: _Part, most: int) -> str:
    """The session's text is indented, so that none of it can pass for a heading."""
    chars = 5 * most
    while True:
        text = "\n  ".join([f"{part.heading}:", *filter(str.strip, part.text(chars).splitlines())])
        if (size := tokens.estimate(text)) <= most or chars < 20:
            return text
        chars = int(chars * max(min(most / size, 0.95), 0.5))


def _parts(content: Content, goal: Line | None) -> list[_Part]:
    lines = content.lines
    requests = [number for number, line in enumerate(lines) if titles.is_request(line)]
    first = -1 if goal else titles.first_request(lines) or 0
    goal, later = goal or lines[first], [number for number in requests if number > first][-_REQUESTS:]
    last = requests[-1] if requests else 0
    answers = [number for number, line in enumerate(lines) if line.role == "agent"]
    answered = answers[-1] if answers else -1
    steps = [_step(line) for line in lines[max(answered, last) + 1 :] if line.role in ("ran", "edited")]
    todos = [f"- {todo.text}" for todo in content.todos]
    source = "the user's first request" if goal.role == "user" else "a plan or a prompt that the session was given"
    return [
        _Part(f"Goal ({source})", 20 if len(later) == _REQUESTS else 32, lambda most: _outline(goal.text, most)),
        _Part(
            "Latest requests, oldest first",
            26,
            lambda most: _requests(lines, later, most),
        ),
        _Part(
            "The agent's last answer" + (" (the last request is not answered yet)" if answered < last else ""),
            30,
            lambda most: _answer(lines, answers, requests, most),
        ),
        _Part("What it did after that", 6, lambda most: _listed(steps[::-1], most, "\n", newest_first=True)),
        _Part("Open to-dos", 14, lambda most: _listed(todos, most, "\n")),
        _Part("Files changed", 10, lambda most: _listed(_files(lines), most, ", ")),
        _failure(lines, requests),
    ]


def _step(line: Line) -> str:
    return f"{line.role} {excerpts.start(line.text, 140)}" + " (failed)" * line.failed


def _plain(text: str) -> str:
    return _LINK.sub(r"\1", excerpts.prose(text) or text).replace("**", "")


def _ends(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{_head(text, most * 3 // 5)} […] {_tail(text, most * 2 // 5)}"


def _head(text: str, most: int) -> str:
    """Cut at a space, if one is near."""
    return re.sub(r"\s\S{0,30}$", "", text[:most])


def _tail(text: str, most: int) -> str:
    return text if len(text) <= most else re.sub(r"^\S{0,30}\s", "", text[len(text) - most :])


def _outline(text: str, most: int) -> str:
    """Of a plan, its start and then its headings."""
    rows = text.splitlines()
    if len(plain := _plain(text)) <= most or sum(bool(_HEADING.match(row)) for row in rows) < 3:
        return _ends(plain, most)

    def headings(after: int) -> list[str]:
        return [row.lstrip("# ") for row in plain[after:].splitlines()[1:] if _HEADING.match(row)]

    size = most - min(len("; ".join(headings(most // 2))), most // 2)
    start = _head(plain, size)
    rest = _listed(headings(len(start)), most - size, "; ")
    return f"{start} […]" + (f"\nIts other parts: {rest}" if rest else "")


def _requests(lines: Sequence[Line], numbers: list[int], most: int) -> str:
    """The later, the more room. A short one such as "do it" comes with the end of what it answers."""
    rows: list[str] = []
    for place, number in enumerate(reversed(numbers)):
        room = most if place == len(numbers) - 1 else most // 2
        if place and room < min(len(lines[number].text), 2 * _SHORT_REQUEST):
            break
        line = lines[number]
        text = _outline(line.text, room).replace("\n", "\n  ")
        asked = next((each.text for each in reversed(lines[:number]) if each.role == "agent"), "")
        refers_back = not words.says_something(line.text) or bool(_OFFER.search(asked[-300:]))
        if len(line.text) < _SHORT_REQUEST < room - len(text) and asked and refers_back:
            end = _tail(" ".join(_plain(asked).split()), min(room - len(text), 200 if place else 400))
            text += f'\n  (the agent had ended with: "{end}")'
        rows.insert(0, f"- {text}" if line.role == "user" else f"- (a plan or a script) {text}")
        most -= len(rows[0])
    return "\n".join(rows)


def _answer(lines: Sequence[Line], answers: list[int], requests: list[int], most: int) -> str:
    """A short last answer, as in the middle of the work, comes after those before it."""
    rows: list[str] = []
    for number in reversed(answers):
        if rows and (most < 200 or sum(map(len, rows)) > 700):
            break
        earlier = rows and any(number < request < answers[-1] for request in requests)
        if earlier and len(lines[number].text) < 200:
            break
        rows.insert(0, "(to an earlier request) " * bool(earlier) + _ends(_plain(lines[number].text), most))
        most -= len(rows[0])
    return "\n".join(rows)


def _files(lines: Sequence[Line]) -> list[str]:
    names = (name for line in reversed(lines) if line.role == "edited" for name in line.text.split(", "))
    return [name for name in dict.fromkeys(names) if not name.endswith("…")]


def _listed(items: list[str], most: int, separator: str, *, newest_first: bool = False) -> str:
    kept = [excerpts.start(item, max(most // len(items), 100)) for item in items[: max(most // 4, 1)]]
    while kept[1:] and len(separator.join(kept)) > most:
        kept.pop()
    kept = [excerpts.start(item, most) for item in kept]
    kept += [f"({len(items) - len(kept):,} more)"] if len(kept) < len(items) else []
    return separator.join(kept[::-1] if newest_first else kept)


def _failure(lines: Sequence[Line], requests: list[int]) -> _Part:
    failed = (n for n in reversed(range(len(lines))) if lines[n].failed and lines[n].role in ("ran", "error"))
    for number in failed:
        turn = [line for line in lines[max(number - 1, 0) : number + 1] if line.turn == lines[number].turn]
        if not turn[-1].text.startswith(_NO_FAILURE):
            break
    else:
        return _Part("Last failure", 1, lambda most: "")
    command = turn[0].text if turn[0].role == "ran" else ""
    # The digest gives an output only once, so that of a repeated failure is further up.
    turns = {line.turn for line in lines[: number + 1] if line.role == "ran" and line.text == command} or {turn[0].turn}
    error = next((line.text for line in reversed(lines) if line.role == "error" and line.turn in turns), "")
    passed = any(line.role == "ran" and line.text == command and not line.failed for line in lines[number:])
    since = sum(request > number for request in requests)
    remarks = [f"before the last {since:,} requests" if since > 1 else "before the last request"] * bool(since)
    remarks += ["the same command passed later"] * passed

    def text(most: int) -> str:
        shown = f"$ {excerpts.start(command, most // 3)}\n" if command else ""
        return shown + _ends(error, most - len(shown))

    return _Part(
        "Last failure" + (f" ({'; '.join(remarks)})" if remarks else ""), 4 if passed else 7 if since else 12, text
    )
