"""What `somtum lessons` and `doctor` say, as plain values."""

import re
from collections.abc import Iterable

from msgspec import Struct

from somtum import registry
from somtum.features.lessons import library, matching, selection
from somtum.hookspecs import Project
from somtum.runtime import injection
from somtum.text import tokens

_PROBE_CHARS = 300


class Listed(Struct, frozen=True):
    path: str
    title: str
    status: str
    tokens: int
    """Estimated."""
    keywords: list[str]
    patterns: list[str]
    tools: tuple[str, ...]


class Matched(Struct, frozen=True):
    path: str
    title: str
    score: float
    matched_by: list[str]
    tokens: int
    added: bool


class Trial(Struct, frozen=True):
    """What a prompt would get in a new session."""

    agent: str
    budget_tokens: int
    max_bytes: int | None
    lessons: list[Matched]


class Problem(Struct, frozen=True):
    path: str
    problem: str


def listed(project: Project) -> list[Listed]:
    return [
        Listed(
            entry.shown,
            lesson.title,
            lesson.status,
            tokens.estimate(selection.rendered(entry)),
            [trigger.written for trigger in lesson.triggers if trigger.kind != "pattern"],
            [trigger.written for trigger in lesson.triggers if trigger.kind == "pattern"],
            lesson.tools,
        )
        for entry in library.load(project).entries
        if (lesson := entry.lesson).triggers or lesson.tools
    ]


def trial(project: Project, agent: str, prompt: str, tools: Iterable[str]) -> Trial:
    lessons, max_bytes = library.load(project), registry.harness(agent).max_reply_bytes
    budget = selection.budget(project.settings, agent)
    matches = lessons.matcher.match(prompt, {tool.lower() for tool in tools})
    blocks = injection.plan(selection.additions(lessons.entries, matches, budget), [], project.settings, max_bytes)
    added = {addition.label for block in blocks for addition in block.added}
    matched = [
        Matched(
            (entry := lessons.entries[match.position]).shown,
            entry.lesson.title,
            match.score,
            [f"{kind}:{written}" for kind, written in match.reasons],
            tokens.estimate(selection.rendered(entry)),
            entry.shown in added,
        )
        for match in matches
    ]
    return Trial(agent, budget, max_bytes, matched)


def problems(project: Project) -> list[Problem]:
    found: list[Problem] = []
    for entry in library.load(project).entries:
        found += [Problem(entry.shown, problem) for problem in entry.lesson.problems]
        patterns = [trigger.pattern for trigger in entry.lesson.triggers if trigger.kind == "pattern"]
        if trouble := next(filter(None, map(_trouble, patterns)), None):
            found.append(Problem(entry.shown, trouble))
    return found


def _trouble(pattern: str) -> str | None:
    """Backtracking blows up on a long run of what a pattern repeats, followed by something else."""
    if not matching.compiled(pattern):
        return "One of its patterns cannot be compiled, and is ignored. Fix it."
    repeats = re.search(r"\)[*+{]|[*+].*[*+]", pattern)
    for run in {"a", "1", " ", "a ", *re.findall(r"\w", pattern.lower())} if repeats else ():
        if matching.search(pattern, run * _PROBE_CHARS + "\0!", matching.PATTERN_SECONDS) is None:
            return "One of its patterns is too slow on some texts, and then does not match. Simplify it."
    return None
