"""Read the memories of linked projects. They come as notes that name their project, and cannot be changed."""

from msgspec.structs import replace

from somtum import projects
from somtum.hookspecs import Project
from somtum.memory import trust
from somtum.memory.visibility import View, Visibility
from somtum.model import Memory, SomtumError
from somtum.projects import links
from somtum.store import memories
from somtum.text.redaction import redact


class LinkedView(View):
    """A linked project's memories, as its reader sees them."""

    def __init__(self, source: Project, reader: Project) -> None:
        super().__init__(source)
        self._reader = reader

    def _hidden(self, memory: Memory) -> Visibility | None:
        if memory.project is None or memory.private:  # The reader has the global ones already.
            return Visibility("not_shared", "not shared with linked projects")
        return super()._hidden(memory)

    def visibility(self, memory: Memory) -> Visibility:
        own, name = super().visibility(memory), self.project.name
        return replace(own, flags=(f"from the project {name}", *own.flags), linked_from=name)

    def note(self, memory: Memory) -> Memory:
        """A rule there is none here, and its cues and its past are about other code."""
        return replace(
            trust.distrusted(memory),
            kind="other" if memory.kind == "rule" else memory.kind,
            title=self._redacted(memory.title),
            body=self._redacted(memory.body),
            tags=tuple(map(self._redacted, memory.tags)),
            files=tuple(map(self._redacted, memory.files)),
            commands=(),
            errors=(),
            pinned=False,
            evidence=None,
            session=None,
            file_hashes={},
            confirmations=(),
            history=(),
        )

    def _redacted(self, text: str) -> str:
        """Either project may have added a pattern since it was stored."""
        return redact(redact(text, self.project.settings), self._reader.settings)


def views(reader: Project, agent: str | None) -> list[LinkedView]:
    """`agent` is None for the user, at a terminal."""
    return [LinkedView(source, reader) for source in links.sources(reader, agent)]


def given(reader: Project, id: str) -> Memory | None:
    """The memory that a session was given under this id, also if its link has gone since. It is for spotting echoes."""
    found = (memories.get(project.id, id) for project in (reader, *projects.known()))
    return next(filter(None, found), None)


def find(reader: Project, prefix: str, agent: str | None) -> tuple[Memory, Visibility] | None:
    """A linked memory by its id, unless one of the reader's own starts so."""
    if not prefix or memories.starting_with(reader.id, prefix, 1):
        return None
    found = [
        (view.note(memory), visibility)
        for view in views(reader, agent)
        for memory in memories.starting_with(view.project.id, prefix, 2)
        if (visibility := view.visibility(memory)).findable
    ]
    found = [each for each in found if each[0].id == prefix] or found
    if len({memory.id for memory, _ in found}) > 1:
        raise SomtumError(f'Several memories start with "{prefix}". Give more of the id.')
    return next(iter(found), None)


def anywhere(reader: Project, id: str, agent: str | None) -> Memory | None:
    """The reader's own memory with this whole id, or else a linked one."""
    return memories.get(reader.id, id) or (find(reader, id, agent) or [None])[0]
