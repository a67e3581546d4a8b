"""The hand-off note: where a session stood, in few tokens and with no model."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from somtum.kit.wording import plural
from somtum.memory import render
from somtum.sessions import file_contents, titles
from somtum.sessions.archive import Content
from somtum.sessions.digest import Line
from somtum.store.history import Session
from somtum.text import excerpts, tokens, words

TOKENS = 1400
"""With its fence, it stays under 1,500."""
_REQUESTS = 6
_SHORT_REQUEST = 60
_RECENT_STEPS = 10
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\((?:/|[A-Za-z]:)[^)\n]{1,400}\)")
_BOLD = re.compile(r"(`[^`\n]{0,300}`)|(?<![\w/(])\*\*(?![\s/])([^*\n]{1,300})\*\*(?![\w/])")  # Not in code or a glob.
_HEADING = re.compile(r"#{2,4} |\*\*(?:Step|File)|\d+\. \*\*")
_OFFER = re.compile(r"(?i)[?？]|\b(?:if you|want me|i can|next)\b")
_BARE_COMMAND = re.compile(r"/[\w:-]+")
_NO_FAILURE = ("The user doesn't want to", "<tool_use_error>", "aborted by user")


class _Part(NamedTuple):
    heading: str
    share: int
    """Of the tokens, if all parts want more than there are."""
    text: Callable[[int], str]
    """In about so many characters at most."""


def build(session: Session, content: Content, goal: Line | None = None, remarks: Sequence[str] = ()) -> str:
    """`goal` is that of the session which this one continued. `remarks` are sentences for the first line."""
    branch = f", on branch {excerpts.start(session.branch, 100)}" if session.branch else ""
    head = f"{session.agent} session {session.id[:100]}{branch}, last active {render.age(session.at)}."
    head = " ".join([head, *remarks])
    parts = [part for part in _parts(content, goal) if part.text(100)]
    texts: dict[str, str] = {}
    left, shares = TOKENS - tokens.estimate(head), sum(part.share for part in parts)
    # The shortest go first, and the rest get what those leave.
    for part in sorted(parts, key=lambda part: len(part.text(8 * TOKENS)) / part.share):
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
    requests = _request_numbers(lines)
    first = -1 if goal else titles.first_request(lines) or 0
    goal, later = goal or lines[first], [number for number in requests if number > first]
    # Short replies, such as "yes" or the answers to a form, must not push out the request that they belong to.
    task = next((number for number in reversed(later) if len(lines[number].text) > _SHORT_REQUEST), first)
    earlier = lines[task].text if task in later[: -_REQUESTS // 2] else ""
    later = [number for number in later[-_REQUESTS:] if not earlier or number > task]
    last = requests[-1] if requests else 0
    answers = [number for number, line in enumerate(lines) if line.role == "agent"]
    answered = answers[-1] if answers else -1
    steps = [_step(line) for line in lines[max(answered, last) + 1 :] if line.role in ("ran", "edited")]
    todos = [f"- {todo.text}" for todo in content.todos]
    listed_at = max((todo.at for todo in content.todos), default=0)
    since = sum(lines[number].at > listed_at for number in requests)
    moved_on = earlier or len(later) == _REQUESTS
    source = "the user's first request" if goal.role == "user" else "a plan or a prompt that the session was given"
    return [
        _Part(f"Goal ({source})", 20 if moved_on else 32, lambda most: _outline(goal.text, most)),
        _Part("The last longer request", 16, lambda most: _outline(earlier, most)),
        _Part("Latest requests, oldest first", 26, lambda most: _requests(lines, later, most)),
        _Part(
            "The agent's last answer" + (" (the last request is not answered yet)" if answered < last else ""),
            30,
            lambda most: _answer(lines, answers, requests, most),
        ),
        _Part("What it did after that", 6, lambda most: _listed(steps[::-1], most, "\n", newest_first=True)),
        _Part(
            "Open to-dos" + (f" (listed {since:,} requests ago)" if since > 2 else ""),
            14,
            lambda most: _listed(todos, most, "\n"),
        ),
        _Part("Files changed", 10, lambda most: _listed(_files(lines), most, ", ")),
        _failure(lines),
    ]


def _request_numbers(lines: Sequence[Line]) -> list[int]:
    """Of a request that was sent twice in a row, the second. A bare command such as /model is none."""
    found = [n for n, line in enumerate(lines) if titles.is_request(line) and not _BARE_COMMAND.fullmatch(line.text)]
    return [list(same)[-1] for _, same in groupby(found, key=lambda number: lines[number].text)]


def _step(line: Line) -> str:
    return f"{line.role} {excerpts.start(line.text, 140)}" + " (failed)" * line.failed


def _plain(text: str) -> str:
    return _BOLD.sub(r"\1\2", _LINK.sub(r"\1", excerpts.prose(text) or text))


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
    """A short last answer comes after those before it, and at most one that answered an earlier request."""
    asked = max((number for number in requests if answers and number < answers[-1]), default=0)
    rows: list[str] = []
    for number in reversed(answers):
        said, text = sum(map(len, rows)), _plain(lines[number].text)
        if rows and (most - said < 200 or said > 700):
            break
        if number < asked:
            if said < 400 and len(text) > 200:
                rows[:0] = [f"(to an earlier request) {_ends(text, min(most - said, 900))}", "(then)"]
            break
        rows.insert(0, _ends(text, most - said))
    return "\n".join(rows)


def _files(lines: Sequence[Line]) -> list[str]:
    """The latest first, and those of the work tree before any others."""
    names = (name for line in reversed(lines) if line.role == "edited" for name in line.text.split(", "))
    whole = (name for name in dict.fromkeys(names) if not name.endswith("…"))
    return sorted(whole, key=lambda name: Path(name).is_absolute())


def _listed(items: list[str], most: int, separator: str, *, newest_first: bool = False) -> str:
    kept = [excerpts.start(item, max(most // len(items), 100)) for item in items[: max(most // 4, 1)]]
    while kept[1:] and len(separator.join(kept)) > most:
        kept.pop()
    kept = [excerpts.start(item, most) for item in kept]
    kept += [f"({len(items) - len(kept):,} more)"] if len(kept) < len(items) else []
    return separator.join(kept[::-1] if newest_first else kept)


def _last_failure(lines: Sequence[Line]) -> tuple[int, str, str] | None:
    """Its place, command and output. A refused or malformed call is no failure, nor is a grep that finds nothing."""
    commands = {line.turn: line.text for line in lines if line.role == "ran"}
    outputs: dict[str, str] = {}  # The digest gives an output only once, so a repeated failure has none.
    found = None
    for number, line in enumerate(lines):
        if line.failed and line.role in ("ran", "error"):
            command = commands.get(line.turn, "")
            if line.role == "error":
                outputs[command] = line.text
            elif number + 1 < len(lines) and lines[number + 1].turn == line.turn:
                continue
            output = outputs.get(command, "")
            if not output.startswith(_NO_FAILURE) and (output or not file_contents.printed_by(command)):
                found = number, command, output
    return found


def _failure(lines: Sequence[Line]) -> _Part:
    if not (found := _last_failure(lines)):
        return _Part("Last failure", 1, lambda most: "")
    number, command, output = found
    later = [line for line in lines[number + 1 :] if line.role in ("ran", "edited")]
    passed = any(line.text == command and not line.failed for line in later)
    remark = "the same command passed later" if passed else f"{plural(len(later), 'step')} ago" if later else ""
    is_past = passed or len(later) > _RECENT_STEPS

    def text(most: int) -> str:
        most = min(most, 300) if is_past else most
        shown = f"$ {excerpts.start(command, most // 3)}\n" if command else ""
        return shown + _ends(output, most - len(shown))

    return _Part("Last failure" + (f" ({remark})" if remark else ""), 6 if is_past else 12, text)
