"""Keeps the answers to read-only questions, and offers one when its question is asked again."""

import time
from collections.abc import Sequence

from somtum import Addition, Memory, Project, PromptSubmit, SessionEnd, config, hookimpl
from somtum.features.prompt_cache import questions
from somtum.store import cached_answers, seen_events


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition]:
    if not (project.settings.cache.enabled and questions.is_self_contained(event.prompt)):
        return []
    from somtum.features.prompt_cache import lookup

    return lookup.offer(event, project)


@hookimpl
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    if project.settings.cache.enabled:
        from somtum.features.prompt_cache import write
        from somtum.sessions import reader

        write.keep(event, project, reader.turns(event, project.id, blanks=True))


@hookimpl
def somtum_work() -> None:
    from somtum.features.prompt_cache import freshness

    seen_events.expire()
    for project in cached_answers.projects():
        settings = config.load(project)
        cached_answers.trim(project, settings.cache.max_entries, freshness.oldest(settings))


@hookimpl
def somtum_memories_purged(project: Project, memories: Sequence[Memory]) -> None:
    from somtum.sessions import erasing
    from somtum.text.phrases import Phrases

    phrases = Phrases.of(memories)
    for each in erasing.concerned(project, memories):
        for answer in cached_answers.listed(each.id):
            if phrases.in_text(f"{answer.question}\n{answer.text}"):
                cached_answers.withdraw(each.id, answer.key, time.time())


@hookimpl
def somtum_project_reset(project: Project) -> None:
    cached_answers.clear(project.id)
