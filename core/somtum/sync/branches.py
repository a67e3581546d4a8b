"""Telling other machines that a branch was merged.

A clone that never had a branch cannot see that it was squashed, and would hide its memories for ever.
"""

from somtum import checkout
from somtum.kit.jsonl import identity
from somtum.memory import keeping, repository
from somtum.store import database, memories
from somtum.store import sync as stored
from somtum.sync.links import Link


def release_merged(link: Link) -> None:
    """Let my memories from branches that have reached the trunk hold on every branch."""
    tied = stored.own_on_branches(link.scope) if link.project else []
    if not (tied and link.project and (found := checkout.find(link.project.root))):
        return
    state = repository.state(link.project.root)
    if state is None or state.branch not in state.trunks:  # Elsewhere, "merged" may mean into that branch alone.
        return
    judged = identity(found.git("rev-parse", "HEAD"), *(memory.id for memory in tied))
    if judged == link.state.branches_judged:  # Each branch takes several git commands.
        return
    merged = [
        memory.id
        for memory in tied
        if memory.branch and state.fate(memory.branch, memory.commit, memory.created_at.timestamp()) == "merged"
    ]
    with database.writing():
        latest = stored.held(link.scope, merged).values()
        memories.save(keeping.changed(memory, branch=None, commit=None) for memory, _ in latest)
    link.note(branches_judged=judged)
