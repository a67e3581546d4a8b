"""Memories as additions: for a prompt, for files, and the pinned ones."""

from collections.abc import Iterable

from somtum import words
from somtum.memory import notes, ties
from somtum.memory.standing import Standing, View
from somtum.model import Addition, Memory, Section
from somtum.store import memories, search


def for_prompt(view: View, prompt: str) -> list[Addition]:
    injection, terms = view.project.settings.injection, words.query(prompt[:1000] + " " + prompt[1000:][-1000:])
    if not terms or search.is_empty(view.project.id):
        return []
    from somtum.recall import ranking

    needed = injection.min_matched_terms if len(terms) >= 3 else 1
    return [
        _addition(_section(view), match.memory, match.standing, view, match.score)
        for match in ranking.ranked(view, terms, 10)
        if match.standing.injectable and match.matched >= needed
    ]


def for_files(view: View, paths: Iterable[str]) -> list[Addition]:
    names = [name for path in paths if (name := ties.relative(path, view.project.root))]
    return _standing(_section(view), memories.tied_to(view.project.id, names) if names else [], view)


def pins(view: View) -> list[Addition]:
    limit = view.project.settings.injection.pins_max_chars
    section = Section(name="pins", note=notes.NOTE, max_chars=limit, may_cut=True, order=-1)
    return _standing(section, memories.pinned(view.project.id), view)


def _section(view: View) -> Section:
    injection = view.project.settings.injection
    return Section(name="memories", note=notes.NOTE, max_items=injection.k, max_chars=injection.max_chars, may_cut=True)


def _standing(section: Section, found: list[Memory], view: View) -> list[Addition]:
    return [
        _addition(section, memory, standing, view, memory.created_at.timestamp())
        for memory in found
        if (standing := view.standing(memory)).injectable
    ]


def _addition(section: Section, memory: Memory, standing: Standing, view: View, score: float) -> Addition:
    return Addition(section=section, key=memory.id, text=notes.note(memory, standing, view), score=score)
