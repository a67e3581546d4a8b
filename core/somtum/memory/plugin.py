"""Upkeep of the memories themselves."""

from somtum.hookspecs import Project, hookimpl
from somtum.model import Finding, SessionEnd


@hookimpl
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    """Note merges, and follow renamed files, so that opening one under its new name still brings its memories."""
    from somtum.memory import branches, ties
    from somtum.store import memories

    branches.release_merged(project)
    for name in memories.files(project.id):
        if not (project.root / name).exists() and (new_name := ties.whereabouts(project, name)[0]):
            memories.tie_also(project.id, name, new_name)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.memory import upkeep

    return upkeep.findings(project)
