"""Make a merged branch's memories valid on every branch."""

from somtum.git import repository
from somtum.hookspecs import Project
from somtum.memory import transaction, write
from somtum.store import memories


def clear_merged(project: Project) -> None:
    """Git prunes the proof of a squash, and people reuse branch names, so a merge is recorded while it shows."""
    tied = memories.own_on_branches(project.id)
    if not tied or (state := repository.state(project.root, patient=True)) is None:
        return
    merged = {
        memory.id
        for memory in tied
        if state.merge_status(memory.branch or "", memory.commit, memory.created_at.timestamp(), here=False) == "merged"
    }
    if merged:
        with transaction.begin():
            latest = [memory for memory in memories.own_on_branches(project.id) if memory.id in merged]
            transaction.save(project, (write.revised(memory, branch=None, commit=None) for memory in latest))
