"""Upkeep of memories: record merged branches, and find repeated rules, unused memories and outdated promotions."""

import os
import shlex
import time

from msgspec import Struct

from somtum import registry
from somtum.git import repository
from somtum.hookspecs import Project
from somtum.memory import promotion, transaction, write
from somtum.memory.visibility import View
from somtum.model import Finding
from somtum.projects import file_paths
from somtum.store import ledger, memories

UNUSED_DAYS = 90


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


def rename_work_tree_files(project: Project) -> None:
    """Some memories name a file by its path in a nested work tree, which no other work tree has."""
    names = {
        name: file_paths.relative(name, project.root) for name in memories.files(project.id) if "worktrees/" in name
    }
    renamed = {old: new for old, new in names.items() if new and new != old}
    with transaction.begin():
        for memory in memories.for_files(project.id, renamed):
            files = tuple(dict.fromkeys(renamed.get(name, name) for name in memory.files))
            hashes = {renamed.get(name, name): hash for name, hash in memory.file_hashes.items()}
            transaction.save(project, [write.revised(memory, files=files, file_hashes=hashes)])


class RepeatedRule(Struct, frozen=True):
    """A rule that the user had to state again."""

    id: str
    short_id: str
    title: str
    pinned: bool
    missed: int
    """Times that the session had not been given it."""
    ignored: int


def repeated_rules(project: str | None, since: float = 0) -> list[RepeatedRule]:
    found: list[RepeatedRule] = []
    for memory in memories.confirmed(project):
        marks = [each.correction for each in memory.confirmations if each.correction and each.at.timestamp() >= since]
        if marks and not memory.superseded_by:
            short_id = memories.short_id(memory.project or memories.GLOBAL, memory.id)
            counts = marks.count("missed"), marks.count("ignored")
            found.append(RepeatedRule(memory.id, short_id, memory.title, memory.pinned, *counts))
    return sorted(found, key=lambda rule: -rule.missed - rule.ignored)


def unused(project: Project) -> list[str]:
    """The ids of this project's old memories that were never recalled, and never said again."""
    uses = ledger.uses(project.id)
    return [id for id in memories.unconfirmed_before(project.id, time.time() - UNUSED_DAYS * 86_400) if id not in uses]


def findings(project: Project) -> list[Finding]:
    found = _of_repeated_rules(project)
    if ids := unused(project):
        message = f"Over {UNUSED_DAYS} days old and never recalled: {len(ids):,}. See them: somtum list --unused"
        found.append(Finding("advice", "unused memories", message, "somtum forget --unused"))
    for proposal in promotion.removals(project):
        name = os.path.relpath(proposal.path, project.root)
        message = f"{name} still says what has been replaced or forgotten: {proposal.removed[0][2:80]}"
        fix = f"somtum suggest-claude-md --to {shlex.quote(name)} --limit 0"
        found.append(Finding("advice", "promoted memories", message, fix))
    return found


def _of_repeated_rules(project: Project) -> list[Finding]:
    found: list[Finding] = []
    for rule in repeated_rules(project.id):
        memory = memories.get(project.id, rule.id)
        views = (View(project, harness) for harness in registry.harnesses().values())
        if memory is None or not all(view.visibility(memory).injectable for view in views):
            continue
        if rule.ignored and memory.project and not memory.private:
            message = f'You repeated "{rule.title}" though the agent had been given it ({rule.ignored}x ignored).'
            found.append(Finding("advice", "repeated rule", message, "somtum suggest-claude-md"))
        elif not rule.pinned:
            message = f'You repeated "{rule.title}" ({rule.missed}x missed, {rule.ignored}x ignored).'
            found.append(Finding("advice", "repeated rule", message, f"somtum edit {shlex.quote(rule.short_id)} --pin"))
    return found
