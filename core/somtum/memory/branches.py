"""Make a merged branch's memories valid on every branch, before git prunes the proof of the merge."""

from somtum.git import repository
from somtum.hookspecs import Project
from somtum.memory import write
from somtum.store import database, memories


def promote_merged(project: Project) -> None:
    """Let one's own memories from branches that have reached the trunk hold on every branch."""
    tied = memories.own_on_branches(project.id)
    if not tied or (state := repository.state(project.root)) is None:
        return
    merged = {
        memory.id
        for memory in tied
        if state.merge_status(memory.branch or "", memory.commit, memory.created_at.timestamp(), here=False) == "merged"
    }
    if merged:
        with database.writing():
            latest = [memory for memory in memories.own_on_branches(project.id) if memory.id in merged]
            memories.save(write.revised(memory, branch=None, commit=None) for memory in latest)
