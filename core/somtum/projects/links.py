"""Links, by which one project reads another's memories. A link goes one way, and no further than one step."""

from somtum import hookspecs, projects
from somtum.model import SomtumError
from somtum.projects import Project
from somtum.store import cached_answers, clones


def link(reader: hookspecs.Project, source: hookspecs.Project) -> None:
    if reader.id == source.id:
        raise SomtumError(f"{source.root} is part of this project already. Name another project.")
    reading, read = (projects.clone_of(each) or clones.of(each.id)[0].id for each in (reader, source))
    clones.link(reading, read)


def unlink(reader: hookspecs.Project, source: hookspecs.Project) -> None:
    if source.id not in clones.sources(reader.id):
        raise SomtumError(f"This project does not read {source.name}. See: somtum project list")
    clones.unlink(reader.id, source.id)
    cached_answers.clear(reader.id)  # They may repeat its memories.


def sources(reader: hookspecs.Project, agent: str | None) -> list[Project]:
    """The linked projects whose own settings let this agent have their memories. None is the user, at a terminal."""
    linked = filter(None, map(projects.by_id, clones.sources(reader.id)))
    return [each for each in linked if each.settings.enabled and (agent is None or each.settings.privacy.allows(agent))]
