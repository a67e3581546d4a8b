"""Memories as additions: for a prompt, for files, and the pinned ones."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from somtum.memory import notes, ties
from somtum.memory.standing import Standing, View
from somtum.model import Addition, Memory, Section
from somtum.recall import methods, passages
from somtum.store import memories, search

if TYPE_CHECKING:
    from somtum.recall.choosing import Judged


def for_prompt(view: View, prompt: str) -> list[Addition]:
    if not passages.sentences(prompt) or search.is_empty(view.project.id):
        return []
    from somtum.recall import choosing, ranking  # Only now is numpy worth its import.

    return chosen(view, choosing.judge(ranking.Ranker(view, methods.choose(view.project.settings)), prompt))


def chosen(view: View, judged: "list[Judged]") -> list[Addition]:
    passed = [each for each in judged if each.outcome == "chosen"]
    return _additions(_memories_section(view), ((each.memory, each.standing) for each in passed), view)


def for_files(view: View, paths: Iterable[str]) -> list[Addition]:
    names = [name for path in paths if (name := ties.relative(path, view.project.root))]
    return _injectable(_memories_section(view), memories.tied_to(view.project.id, names) if names else [], view)


def pins(view: View) -> list[Addition]:
    limit = view.project.settings.injection.pins_max_chars
    section = Section(name="pins", note=notes.NOTE, max_chars=limit, may_cut=True, order=-1)
    return _injectable(section, memories.pinned(view.project.id), view)


def _memories_section(view: View) -> Section:
    injection = view.project.settings.injection
    return Section(name="memories", note=notes.NOTE, max_items=injection.k, max_chars=injection.max_chars, may_cut=True)


def _injectable(section: Section, found: list[Memory], view: View) -> list[Addition]:
    """With no prompt to go by, the user's rules come first, and then the newest."""
    ordered = sorted(found, key=lambda memory: (memory.kind == "rule", memory.created_at), reverse=True)
    judged = ((memory, view.standing(memory)) for memory in ordered)
    return _additions(section, (each for each in judged if each[1].injectable), view)


def _additions(section: Section, best_first: Iterable[tuple[Memory, Standing]], view: View) -> list[Addition]:
    return [
        Addition(section=section, key=memory.id, text=notes.note(memory, standing, view), score=-rank)
        for rank, (memory, standing) in enumerate(islice(best_first, section.max_items))
    ]
