"""Telling other machines that a branch was merged.

A clone that never had a branch cannot see that it was squashed, and would hide its memories for ever.
"""

from somtum.features.sync.links import Link
from somtum.git import checkout
from somtum.kit.jsonl import identity
from somtum.memory import branches
from somtum.store import memories


def clear_merged(link: Link) -> None:
    tied = memories.own_on_branches(link.scope) if link.project else []
    if not (tied and link.project and (found := checkout.find(link.project.root))):
        return
    judged = identity(found.git("show-ref"), *(memory.id for memory in tied))
    if judged != link.state.branches_judged:  # Each branch takes several git commands.
        branches.clear_merged(link.project)
        link.note(branches_judged=judged)
