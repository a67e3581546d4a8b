"""gptme's lesson format: Markdown, with YAML front matter that says when it applies."""

import re
from typing import Any

from somtum.features.lessons import patterns
from somtum.features.lessons.lesson import Lesson, Trigger
from somtum.kit import yamlfile
from somtum.model import SomtumError

MAX_FRONT_MATTER_CHARS = 10_000

_OPENING = re.compile(r"\s*+(?<![ \t])---[ \t]*+\n")
_CLOSING = re.compile(r"^---[ \t]*+$", re.MULTILINE)
_TITLE = re.compile(r"^#[ \t]++(.+)", re.MULTILINE)
_LISTS = ("keywords", "patterns", "tools")


def parse(text: str) -> Lesson:
    """Never raises. As in gptme, a bad keyword or pattern is left out and the rest still work."""
    try:
        front, body = _split(text)
        return _lesson(front, body.strip())
    except SomtumError as error:
        return Lesson(problems=(str(error),))


def _split(text: str) -> tuple[dict[Any, Any], str]:
    if not (opening := _OPENING.match(text)):
        return {}, text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise SomtumError("Its front matter never ends. Close it with a line of three dashes.")
    if closing.start() > MAX_FRONT_MATTER_CHARS:
        raise SomtumError(f"Its front matter is over {MAX_FRONT_MATTER_CHARS:,} characters. Split the lesson.")
    source = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]  # Keeps the line numbers true.
    front = yamlfile.parse(source, "Its front matter") or {}
    if not isinstance(front, dict):
        raise SomtumError("Its front matter must hold `key: value` lines. Mend it.")
    return front, text[closing.end() :]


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
            triggers.append(Trigger("keyword", keyword, patterns.ranked((part,) for part in parts), pattern))
    for number, pattern in enumerate(expressions, 1):
        try:
            triggers.append(Trigger("pattern", pattern, patterns.needs(pattern), pattern))
        except SomtumError as error:
            problems.append(f"Pattern {number} {error}, and is ignored. Mend it.")
    return triggers
