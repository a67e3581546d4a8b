"""Select the lessons for an event, within the lesson budget."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from somtum import registry
from somtum.features.lessons import library
from somtum.features.lessons.library import Entry
from somtum.features.lessons.matching import Match
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.model import Addition, Event, Section
from somtum.settings import Settings

SECTION = Section(name="lessons", note="guidance from lesson files that match your task", remembered=False, order=30)
MAX_OFFERED_CHARS = 2_500_000
"""Measuring more than this, only to drop it, would hold a prompt up."""


def budget(settings: Settings, agent: str) -> int:
    """A variable that is not a positive number is ignored."""
    for name in (
        name for harness in registry.harnesses(on_demand=False).values() for name in harness.lesson_budget_variables
    ):
        value = os.environ.get(name, "").strip()
        if value.isdecimal() and len(value) < 15 and int(value):
            return int(value)
    chosen = settings.lessons.budget_tokens
    return registry.harness(agent).lesson_tokens if chosen is None else chosen


def for_event(event: Event, project: Project, text: str, tools: Iterable[str] = ()) -> list[Addition]:
    if event.lesson_limit == 0:
        return []
    lessons = library.load(project, event.lesson_dirs, library.HOOK_SECONDS)
    matches = lessons.matcher.match(text, tools)
    if not matches:
        return []
    return additions(lessons.entries, matches, budget(project.settings, event.agent), event.lesson_limit)


def additions(entries: list[Entry], matches: list[Match], tokens: int, limit: int | None = None) -> list[Addition]:
    section = replace(SECTION, max_context_tokens=tokens, max_context_items=limit)
    offers: list[Addition] = []
    chars = 0
    for match in matches:
        entry = entries[match.position]
        text = rendered(entry)
        if (chars := chars + len(text)) > MAX_OFFERED_CHARS:
            break
        key = f"lesson:{identity(entry.name)}"
        offers.append(Addition(section=section, key=key, text=text, score=match.score, label=entry.shown))
    return offers


def rendered(entry: Entry) -> str:
    return f"Lesson {entry.shown}:\n{entry.lesson.body}"
