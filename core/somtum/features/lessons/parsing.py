"""gptme's lesson format: Markdown, with YAML front matter that says when it applies."""

import re
import warnings
from collections.abc import Iterable
from importlib import import_module
from itertools import groupby
from typing import Any

from somtum.features.lessons.matching import Lesson, Trigger
from somtum.kit import front_matter, yamlfile
from somtum.model import SomtumError

MAX_FRONT_MATTER_CHARS = 10_000

_TITLE = re.compile(r"^#[ \t]++(.+)", re.MULTILINE)
_LISTS = ("keywords", "patterns", "tools")
MAX_CHARS = 1000
MAX_UNROLLED = 2000

_parser = import_module("re._parser")  # Python has no public way to see a pattern's structure.
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_SURROGATES = range(0xD800, 0xE000)
_MAX_GROUPS = 3

Group = tuple[str, ...]


def parse(text: str) -> Lesson:
    """Never raises. As in gptme, a bad keyword or pattern is left out and the rest still work."""
    try:
        front, body = _split(text)
        return _lesson(front, body.strip())
    except SomtumError as error:
        return Lesson(problems=(str(error),))


def _split(text: str) -> tuple[dict[Any, Any], str]:
    source, body = front_matter.split(text)
    if not source and front_matter.OPENING.match(text):
        raise SomtumError("Its front matter never ends. Close it with a line of three dashes.")
    if len(source) > MAX_FRONT_MATTER_CHARS:
        raise SomtumError(f"Its front matter is over {MAX_FRONT_MATTER_CHARS:,} characters. Split the lesson.")
    front = yamlfile.parse(source, "Its front matter") or {}
    if not isinstance(front, dict):
        raise SomtumError("Its front matter must hold `key: value` lines. Fix it.")
    return front, body


def _lesson(front: dict[Any, Any], body: str) -> Lesson:
    if "globs" in front:  # A Cursor rule.
        return Lesson()
    match = front.get("match") or {}
    if not isinstance(match, dict):
        raise SomtumError("`match` must hold keywords, patterns or tools. Write: match: {keywords: [...]}")
    problems: list[str] = []
    keywords, expressions, tools = (_strings(match.get(name), name, problems) for name in _LISTS)
    triggers = _triggers(keywords, expressions, problems)
    if isinstance(name := front.get("name"), str) and name.strip():
        spellings = {name.lower().replace("-", gap) for gap in ("-", " ", "")}
        triggers.append(Trigger("name", name, (tuple(sorted(filter(str.strip, spellings))),)))
    if not (triggers or tools or problems):
        if match.keys() - set(_LISTS) or any(name in front for name in _LISTS):
            problems.append("It never matches. Put `keywords`, `patterns` or `tools` under `match`.")
    elif not body:
        raise SomtumError("It has no text. Write the lesson below its front matter.")
    status = front.get("status", "active")
    return Lesson(
        title=title[1].strip() if (title := _TITLE.search(body)) else "",
        body=body if triggers or tools else "",
        status=status.strip().lower() if isinstance(status, str) else "inactive",
        triggers=tuple(triggers),
        tools=tuple(dict.fromkeys(tool.lower() for tool in tools)),
        problems=tuple(problems),
    )


def _strings(value: object, name: str, problems: list[str]) -> list[str]:
    values = [each for each in (value if isinstance(value, list) else [value]) if each is not None]
    usable = [str(each).strip() for each in values if type(each) in (str, int)]
    if len(usable) < len(values):
        problems.append(f"One of its {name} is not text, and is ignored. Put it in quotes.")
    return list(filter(None, usable))


def _triggers(keywords: list[str], expressions: list[str], problems: list[str]) -> list[Trigger]:
    triggers: list[Trigger] = []
    for keyword in keywords:
        parts = [part for part in keyword.lower().split("*") if part]
        if parts:  # A lone star would match everything.
            pattern = r"\w*".join(map(re.escape, parts)) if len(parts) > 1 else ""
            triggers.append(Trigger("keyword", keyword, ranked((part,) for part in parts), pattern))
    for number, pattern in enumerate(expressions, 1):
        try:
            triggers.append(Trigger("pattern", pattern, needs(pattern), pattern))
        except SomtumError as error:
            problems.append(f"Pattern {number} {error}, and is ignored. Fix it.")
    return triggers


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
