"""Offer memories for injection: for a prompt, for files, and the pinned ones."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from somtum.kit import fence
from somtum.memory import render
from somtum.memory.visibility import View, Visibility
from somtum.model import Addition, Memory, Section
from somtum.projects import file_paths
from somtum.search import passages, strategies
from somtum.store import clones, memories, search_index

if TYPE_CHECKING:
    from somtum.features.recall.selection import Judged


def for_prompt(view: View, prompt: str) -> list[Addition]:
    if not passages.sentences(prompt) or (
        search_index.is_empty(view.project.id) and not clones.sources(view.project.id)
    ):
        return []
    from somtum.features.recall import selection
    from somtum.search import ranking  # Only now is numpy worth its import.

    ranker = ranking.Ranker(view.project, strategies.choose(view.project.settings), view.is_findable)
    return chosen(view, selection.with_linked(selection.judge(ranker, view, prompt), view, prompt))


def chosen(view: View, judged: "list[Judged]") -> list[Addition]:
    passed = [each for each in judged if each.outcome == "chosen"]
    return _additions(_memories_section(view), ((each.memory, each.visibility) for each in passed), view)


def for_files(view: View, paths: Iterable[str]) -> list[Addition]:
    names = [name for path in paths if (name := file_paths.relative(path, view.project.root))]
    return _injectable(_memories_section(view), memories.for_files(view.project.id, names) if names else [], view)


def pins(view: View) -> list[Addition]:
    limit = view.project.settings.injection.pins_max_chars
    section = Section(name="pins", note=fence.NOTES, max_chars=limit, may_cut=True, order=-1)
    return _injectable(section, memories.pinned(view.project.id), view)


def _memories_section(view: View) -> Section:
    injection = view.project.settings.injection
    return Section(
        name="memories", note=fence.NOTES, max_items=injection.k, max_chars=injection.max_chars, may_cut=True
    )


def _injectable(section: Section, found: list[Memory], view: View) -> list[Addition]:
    """With no prompt to go by, the user's rules come first, and then the newest."""
    ordered = sorted(found, key=lambda memory: (memory.kind == "rule", memory.created_at), reverse=True)
    judged = ((memory, view.visibility(memory)) for memory in ordered)
    return _additions(section, (each for each in judged if each[1].injectable), view)


def _additions(section: Section, best_first: Iterable[tuple[Memory, Visibility]], view: View) -> list[Addition]:
    return [
        Addition(section=section, key=memory.id, text=render.note(memory, visibility, view), score=-rank)
        for rank, (memory, visibility) in enumerate(islice(best_first, section.max_items))
    ]
