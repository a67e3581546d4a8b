"""Whether a memory holds here and now. Everything that shows or injects memories asks this."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from somtum import fingerprints
from somtum.hookspecs import Harness, Project
from somtum.memory import duplicates, instructions, repository, ties
from somtum.model import Memory
from somtum.store import memories

Status = Literal["current", "forgotten", "superseded", "other_branch", "duplicate", "files_gone", "promoted"]


class Standing(Struct, frozen=True):
    status: Status = "current"
    reason: str = ""
    flags: tuple[str, ...] = ()
    """What a reader should be warned of."""

    @property
    def injectable(self) -> bool:
        return self.status == "current"

    @property
    def findable(self) -> bool:
        """A search still lists it."""
        return self.status in ("current", "files_gone", "promoted")


class View:
    """A project's memories as seen from one work tree, by one agent. Make one for each event or command."""

    def __init__(self, project: Project, harness: Harness | None = None) -> None:
        self.project = project
        self._harness = harness

    @cached_property
    def _repository(self) -> repository.State | None:
        return repository.state(self.project.root)

    @cached_property
    def _promoted(self) -> set[str]:
        names = self._harness.instructions_files if self._harness else ()
        return instructions.promoted_lines(self.project.root, names)

    def standing(self, memory: Memory) -> Standing:
        if memory.deleted_at:
            return Standing("forgotten", "purged" if memory.purged else "forgotten")
        fate = self._fate(memory)
        if fate == "unmerged":
            return Standing("other_branch", f"learned on {memory.branch}, which is not merged")
        if successor := self.successor(memory):
            return Standing("superseded", f"replaced by {self.short_id(successor)}")
        if twin := self._twin(memory):
            return Standing("duplicate", f"the same as {self.short_id(twin.id)}")
        tied = ties.check(self.project, memory) if memory.files else ties.Ties()
        if tied.gone and len(tied.gone) == len(memory.files):
            return Standing("files_gone", f"its files are gone: {', '.join(tied.gone)}")
        flags = (
            *([f"from {memory.branch}, deleted with no sign of a merge"] if fate == "deleted" else []),
            *([f"{', '.join(tied.changed)} changed since"] if tied.changed else []),
            *(f"{old} is now {new}" for old, new in tied.moved),
            *([f"{', '.join(tied.gone)} deleted since"] if tied.gone else []),
        )
        if self._promoted and instructions.line(memory) in self._promoted:
            return Standing("promoted", "the agent has it from its instructions file", flags)
        return Standing(flags=flags)

    def short_id(self, id: str) -> str:
        return memories.short_id(self.project.id, id)

    def successor(self, memory: Memory) -> str | None:
        """The id of a memory that replaces this one here, however far down the chain."""
        pending, seen = list(memory.successors), {memory.id}
        while pending:
            if (id := pending.pop(0)) in seen:
                continue
            seen.add(id)
            later = memories.get(self.project.id, id)
            if later is None or (not later.deleted_at and self._fate(later) == "merged"):
                return id
            pending += later.successors
        return None

    def _fate(self, memory: Memory) -> repository.Fate:
        if memory.branch is None or self._repository is None or memory.branch == self._repository.branch:
            return "merged"
        fate = self._repository.fate(memory.branch, memory.commit, memory.created_at.timestamp())
        # This clone may never have had the branch. The author's next sync after a merge says that it holds everywhere.
        return "unmerged" if fate == "deleted" and memory.origin == "synced" else fate

    def _twin(self, memory: Memory) -> Memory | None:
        """The same fact may have been learned on two machines. One copy stands for all: ours, if there is one."""
        if memory.origin != "synced":
            return None
        for other in memories.with_fingerprints(self.project.id, fingerprints.of_title(memory.title)):
            first = other.origin != "synced" or (bool(other.author), other.id) < (bool(memory.author), memory.id)
            if first and not other.deleted_at and duplicates.same(other, memory) and self.standing(other).findable:
                return other
        return None
