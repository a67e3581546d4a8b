"""Making a merge lasting. Git prunes the proof of a squash, and people use a branch's name again."""

from somtum.hookspecs import Project
from somtum.memory import keeping, repository
from somtum.store import database, memories


def release_merged(project: Project) -> None:
    """Let one's own memories from branches that have reached the trunk hold on every branch."""
    tied = memories.own_on_branches(project.id)
    if not tied or (state := repository.state(project.root)) is None:
        return
    merged = {
        memory.id
        for memory in tied
        if state.fate(memory.branch or "", memory.commit, memory.created_at.timestamp(), here=False) == "merged"
    }
    if merged:
        with database.writing():
            latest = [memory for memory in memories.own_on_branches(project.id) if memory.id in merged]
            memories.save(keeping.changed(memory, branch=None, commit=None) for memory in latest)
