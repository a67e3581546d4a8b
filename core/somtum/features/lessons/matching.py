"""A lesson's triggers, and scoring lessons against a text and the tools just used."""

import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

if TYPE_CHECKING:
    import regex

MAX_TEXT_CHARS = 100_000
"""Of a longer text, the two ends are matched."""
PATTERN_SECONDS = 0.02
TOTAL_SECONDS = 0.2

_POINTS = {"keyword": 1.0, "pattern": 1.0, "name": 1.5, "tool": 2.0}
_GRAM = 4
_BATCH = 100


class Trigger(Struct, frozen=True, array_like=True, gc=False):
    """One way for a lesson to match a text."""

    kind: Literal["keyword", "pattern", "name"]
    written: str
    needs: tuple[tuple[str, ...], ...]
    """Only a text that holds a string of each group can match. In lower case, the most telling group first."""
    pattern: str = ""
    """If set, it must match too."""


class Lesson(Struct, frozen=True, array_like=True, gc=False):
    """A Markdown file in a lesson folder. With no triggers and no tools, it never matches."""

    title: str = ""
    body: str = ""
    status: str = "active"
    triggers: tuple[Trigger, ...] = ()
    tools: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """Each is one line: the cause, then the next step."""

    @property
    def active(self) -> bool:
        return self.status == "active" and bool(self.triggers or self.tools)


class Match(Struct, frozen=True, gc=False):
    position: int
    """In the list of lessons."""
    score: float
    reasons: list[tuple[str, str]]
    """Each is a kind, and what the lesson says."""


class Matcher:
    """Files each trigger under the last letters of what it needs, so that a text meets only the few that may match."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._triggers: list[tuple[int, Trigger]] = []
        self._by_gram: dict[str, list[tuple[str, str, int]]] = {}
        """Each needle, another gram that the text must hold, and its trigger's number."""
        self._by_tool: dict[str, list[int]] = {}
        for position, lesson in enumerate(lessons):
            if not lesson.active:
                continue
            for tool in lesson.tools:
                self._by_tool.setdefault(tool, []).append(position)
            for trigger in lesson.triggers:
                first, last = trigger.needs[0], trigger.needs[-1]
                for needle in first:
                    other = _gram((last[0] if len(last) == 1 else needle)[:_GRAM])
                    self._by_gram.setdefault(_gram(needle[-_GRAM:]), []).append((needle, other, len(self._triggers)))
                self._triggers.append((position, trigger))

    def match(self, text: str, tools: Iterable[str] = ()) -> list[Match]:
        """Best first, and otherwise in the lessons' order."""
        if len(text) > MAX_TEXT_CHARS:
            text = f"{text[: MAX_TEXT_CHARS // 2]}\n{text[-MAX_TEXT_CHARS // 2 :]}"
        reasons: dict[int, list[tuple[str, str]]] = {}
        for position, trigger in self._fired(text.lower()) if self._triggers and text.strip() else ():
            reasons.setdefault(position, []).append((trigger.kind, trigger.written))
        for tool in tools:
            for position in self._by_tool.get(tool, ()):
                reasons.setdefault(position, []).append(("tool", tool))
        matches = [Match(at, sum(_POINTS[kind] for kind, _ in why), why) for at, why in sorted(reasons.items())]
        return sorted(matches, key=lambda match: -match.score)

    def _fired(self, text: str) -> list[tuple[int, Trigger]]:
        deadline = time.thread_time() + TOTAL_SECONDS
        grams = {text[start : start + _GRAM] for start in range(len(text) - _GRAM + 1)} | {""}
        possible = [each for gram in grams & self._by_gram.keys() for each in self._by_gram[gram] if each[1] in grams]
        present: set[int] = set()
        for start in range(0, len(possible), _BATCH):
            if time.thread_time() < deadline:
                hits = [number for needle, _, number in possible[start : start + _BATCH] if needle in text]
                present.update(number for number in hits if _holds_the_rest(text, self._triggers[number][1]))
        candidates = [self._triggers[number] for number in sorted(present)]
        fired = [each for each in candidates if not each[1].pattern]
        unsure = [each for each in candidates if each[1].pattern]
        for done, (position, trigger) in enumerate(unsure):
            if (left := deadline - time.thread_time()) <= 0:
                break
            # Each has a share of the time that is left, so that slow patterns cannot starve the ones after them.
            if search(trigger.pattern, text, min(PATTERN_SECONDS, left / (len(unsure) - done + 1))):
                fired.append((position, trigger))
        return fired


def _gram(letters: str) -> str:
    """Too few letters give the empty gram, which every text has."""
    return letters if len(letters) == _GRAM else ""


def _holds_the_rest(text: str, trigger: Trigger) -> bool:
    return all(any(map(text.__contains__, group)) for group in trigger.needs[1:])


def search(pattern: str, text: str, seconds: float) -> bool | None:
    """Whether the pattern is in the text. None if there was no telling in time."""
    try:
        return bool((expression := compiled(pattern)) and expression.search(text, timeout=seconds))
    except (TimeoutError, MemoryError):
        return None


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> "regex.Pattern[str] | None":
    import regex  # Unlike `re`, it has a time limit.

    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, ValueError):
        return None
