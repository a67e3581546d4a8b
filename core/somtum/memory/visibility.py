"""Decide whether a memory is shown or hidden here: on this branch, in this work tree, for this agent."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from somtum.git import repository
from somtum.hookspecs import Harness, Project
from somtum.memory import duplicates, file_refs, instruction_files
from somtum.model import Memory
from somtum.store import memories

Status = Literal[
    "current", "forgotten", "superseded", "other_branch", "held", "duplicate", "files_gone", "promoted", "not_shared"
]
WHY_HELD = {
    "unknown_origin": "it may belong to another project",
    "like_forgotten": "it is like one that was forgotten",
    "not_said": "a model gave it as your rule, but your words say otherwise",
}


class Visibility(Struct, frozen=True):
    status: Status = "current"
    reason: str = ""
    flags: tuple[str, ...] = ()
    """What a reader should be warned of."""
    linked_from: str | None = None
    """The name of the linked project whose memory it is."""

    @property
    def injectable(self) -> bool:
        return self.status == "current"

    @property
    def findable(self) -> bool:
        """A search still lists it."""
        return self.status in ("current", "files_gone", "promoted")


class View:
    """A project's memories as seen from one work tree, by one agent. Make one for each event or command."""

    def __init__(self, project: Project, harness: Harness | None = None, directory: Path | None = None) -> None:
        self.project = project
        self.directory = directory or project.root
        """In which the agent started."""
        self._harness = harness
        self.agent = harness.name if harness else None
        self._checked: dict[object, file_refs.FileChanges] = {}

    @cached_property
    def _repository(self) -> repository.State | None:
        return repository.state(self.project.root)

    @cached_property
    def _promoted(self) -> set[str]:
        harness = self._harness
        return instruction_files.promoted_lines(harness, self.project.root, self.directory) if harness else set()

    def _hidden(self, memory: Memory) -> Visibility | None:
        """Why not even a search lists it. Its files, which may take git to check, play no part."""
        if memory.deleted_at:
            why = "its turn was taken back" if memory.rewound else "forgotten"
            return Visibility("forgotten", "purged" if memory.purged else why)
        merge = self._merge_status(memory)
        if merge == "unmerged":
            return Visibility("other_branch", f"learned on {memory.branch}, which is not merged")
        if merge == "unknown":
            return Visibility("other_branch", f"learned on {memory.branch}, and git was too slow to check it")
        if successor := self.successor(memory):
            return Visibility("superseded", f"replaced by {self.short_id(successor)}")
        if memory.held:
            return Visibility("held", f"{WHY_HELD[memory.held]}, so it waits in somtum review")
        if original := self._duplicate_of(memory):
            return Visibility("duplicate", f"the same as {self.short_id(original.id)}")
        return None

    def visibility(self, memory: Memory) -> Visibility:
        if hidden := self._hidden(memory):
            return hidden
        merge = self._merge_status(memory)
        files = self._file_changes(memory) if memory.files else file_refs.FileChanges()
        if files.gone and len(files.gone) == len(memory.files):
            return Visibility("files_gone", f"its files are gone: {', '.join(files.gone)}")
        flags = (
            *([f"from {memory.branch}, deleted with no sign of a merge"] if merge == "deleted" else []),
            *([f"{', '.join(files.changed)} changed since"] if files.changed else []),
            *(f"{old} is now {new}" for old, new in files.moved),
            *([f"{', '.join(files.gone)} deleted since"] if files.gone else []),
        )
        if self._promoted and instruction_files.line(memory) in self._promoted:
            return Visibility("promoted", "the agent has it from its instructions file", flags)
        return Visibility(flags=flags)

    def _file_changes(self, memory: Memory) -> file_refs.FileChanges:
        """Many memories name the same files."""
        key = memory.project, memory.files, *memory.file_hashes.items()
        if key not in self._checked:
            self._checked[key] = file_refs.check(self.project, memory)
        return self._checked[key]

    def is_findable(self, memory: Memory) -> bool:
        return self._hidden(memory) is None

    def is_searchable(self, memory: Memory) -> bool:
        """Whoever asks is also shown other branches' memories, with that reason, unless they are replaced there."""
        here = memory if memory.successors else replace(memory, branch=None)
        return self.is_findable(here)

    def short_id(self, id: str) -> str:
        return memories.short_id(self.project.id, id)

    def successor(self, memory: Memory) -> str | None:
        """The id of a memory that replaces this one here, however far down the chain."""
        for id, later in self._chain(memory):
            if later is None:
                return id
            # Two machines may each have replaced one with the other. Then both stand.
            if self._stands(later) and all(each != memory.id for each, _ in self._chain(later)):
                return id
        return None

    def _stands(self, memory: Memory) -> bool:
        return not memory.deleted_at and self._merge_status(memory) == "merged"

    def _chain(self, memory: Memory) -> Iterator[tuple[str, Memory | None]]:
        """All that came after it, the nearest first."""
        pending, seen = list(memory.successors), {memory.id}
        while pending:
            if (id := pending.pop(0)) not in seen:
                seen.add(id)
                yield id, (later := memories.get(self.project.id, id))
                pending += later.successors if later else ()

    def _merge_status(self, memory: Memory) -> repository.MergeStatus:
        if memory.branch is None or self._repository is None or memory.branch == self._repository.branch:
            return "merged"
        merge = self._repository.merge_status(memory.branch, memory.commit, memory.created_at.timestamp())
        # This clone may never have had the branch. The author's next sync after a merge says that it holds everywhere.
        return "unmerged" if merge == "deleted" and memory.origin == "synced" else merge

    def _duplicate_of(self, memory: Memory) -> Memory | None:
        """The same fact may have been learned on two machines. One copy stands for all: ours, if there is one."""
        if memory.origin != "synced":
            return None
        for other in duplicates.candidates(self.project.id, memory):
            first = other.origin != "synced" or (bool(other.author), other.id) < (bool(memory.author), memory.id)
            if first and duplicates.covers(other, memory) and self.visibility(other).findable:
                return other
        return None
