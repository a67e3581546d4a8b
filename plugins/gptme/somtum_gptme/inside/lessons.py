"""Hands gptme's lessons over to Somtum, which holds them to a budget. Skills and Cursor rules stay with gptme."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gptme.config import get_config
from gptme.tools import has_tool
from gptme.tools import lessons as built_in

HOOK = "lessons.auto_include_lessons"
_USUAL_LIMIT = 20
_GIVEN = re.compile(r"^\*Path: (.+)\*$", re.MULTILINE)


def terms(log: list[Any]) -> dict[str, Any]:
    """The folders that gptme would take lessons from, and how many. A limit of 0 tells Somtum to give none."""
    if not has_tool("lessons"):
        return {"lesson_limit": 0}
    index = built_in._get_lesson_index()
    folders = _folders(index)
    return {"lesson_dirs": folders, "lesson_limit": 0 if _stay_with_gptme(log, index) else _limit()}


def given_by_somtum(log: list[Any]) -> bool:
    return any(message.role == "system" and "<somtum-lessons" in message.content for message in log)


def include(manager: Any, *, skills_only: bool) -> Iterator[Any]:
    """Run gptme's own hook, if need be on an index without the lessons that Somtum gives."""
    index = built_in._get_lesson_index()
    if skills_only:
        rest, folders = copy.copy(index), _folders(index)
        rest.lessons = [lesson for lesson in index.lessons if not _is_handed_over(lesson, folders)]
        built_in._lesson_index_var.set(rest)
    try:
        messages = list(built_in.auto_include_lessons_hook(manager))
    finally:
        built_in._lesson_index_var.set(index)
    yield from messages


def _stay_with_gptme(log: list[Any], index: Any) -> bool:
    config = get_config()
    if not config.get_env_bool("GPTME_LESSONS_AUTO_INCLUDE", True):
        return True
    if config.get_env("GPTME_LESSONS_HOLDOUT") or config.get_env_bool("GPTME_LESSONS_USE_HYBRID", False):
        return True  # Somtum would choose other lessons than these ask for.
    # Once gptme has given some, before Somtum was set up or while it was away, Somtum would give them again.
    blocks = (message.content for message in log if message.content.startswith("# Relevant Lessons"))
    given = {path for block in blocks for path in _GIVEN.findall(block)}
    folders = _folders(index)
    return bool(given) and any(_is_handed_over(each, folders) for each in index.lessons if str(each.path) in given)


def _limit() -> int:
    try:
        return max(int(get_config().get_env("GPTME_LESSONS_MAX_SESSION") or _USUAL_LIMIT), 0)
    except ValueError:
        return _USUAL_LIMIT


def _folders(index: Any) -> list[Path]:
    return [folder.absolute() for folder in index.lesson_dirs if folder.name not in ("skills", ".cursor")]


def _is_handed_over(lesson: Any, folders: list[Path]) -> bool:
    path = lesson.path
    if path.suffix != ".md" or path.name.upper() == "SKILL.MD" or lesson.metadata.globs:
        return False
    parts = path.absolute().parts
    return any(parts[: len(folder.parts)] == folder.parts for folder in folders)
