"""Keeps the answers to read-only questions, and offers one when its question is asked again."""

from somtum import Addition, Project, PromptSubmit, SessionEnd, hookimpl


@hookimpl
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition]:
    from somtum.savers.cache import questions

    if not (project.settings.cache.enabled and questions.is_self_contained(event.prompt)):
        return []
    from somtum.savers.cache import serving

    return serving.offer(event, project)


@hookimpl
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    if project.settings.cache.enabled:
        from somtum.savers import session_files
        from somtum.savers.cache import keeping

        keeping.keep(event, project, session_files.turns(event))


@hookimpl
def somtum_work() -> None:
    from somtum import config
    from somtum.savers.cache import freshness
    from somtum.store import answers, sightings

    sightings.expire()
    for project in answers.projects():
        settings = config.load(project)
        answers.trim(project, settings.cache.max_entries, freshness.oldest(settings))


@hookimpl
def somtum_project_reset(project: Project) -> None:
    from somtum.store import answers

    answers.clear(project.id)
