"""Upkeep of the memories themselves."""

from somtum.hookspecs import Project, hookimpl
from somtum.memory import file_refs
from somtum.model import Finding, SessionEnd
from somtum.store import memories


@hookimpl
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    """Note merges, and follow renamed files, so that opening one under its new name still brings its memories."""
    from somtum.memory import maintenance

    maintenance.clear_merged(project)
    maintenance.rename_work_tree_files(project)
    for name in memories.files(project.id):
        if not (project.root / name).exists() and (new_name := file_refs.find_renamed(project, name)[0]):
            memories.add_file_alias(project.id, name, new_name)


@hookimpl(tryfirst=True)
def somtum_work() -> None:
    from somtum.projects import joining

    joining.gather()


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.memory import maintenance

    return maintenance.findings(project)
