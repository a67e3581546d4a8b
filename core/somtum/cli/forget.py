"""`forget`, `restore`, `purge` and `reset`."""

import time

import click

from somtum import config
from somtum.cli import options, output, promote
from somtum.features.sync import addresses
from somtum.kit.wording import plural
from somtum.memory import editing, maintenance, write
from somtum.memory.visibility import View
from somtum.model import Memory, SomtumError
from somtum.runtime import worker
from somtum.store import memories


def _report(verb: str, chosen: list[Memory], as_json: bool, after: str = "") -> None:
    if as_json:
        return output.json(chosen)
    output.line(f"{verb} {plural(len(chosen), 'memory', 'memories')}. {after}".rstrip())
    for memory in chosen[:20]:
        output.paragraph(memory.title, label=f"  {memories.short_id(memory.project or memories.GLOBAL, memory.id)}  ")
    if chosen[20:]:
        output.line(f"  … and {len(chosen[20:]):,} more")
    return None


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--branch", metavar="NAME", help="All that was learned on this branch.")
@click.option("--unused", is_flag=True, help="All that are over 90 days old and were never recalled.")
@click.option("--all", "everything", is_flag=True, help="All of this project's, on this machine only.")
@options.dry_run
@options.yes
@options.as_json
def forget_command(
    ids: tuple[str, ...], branch: str | None, unused: bool, everything: bool, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Stop using memories, and do not extract them again. `restore` undoes it."""
    if sum(map(bool, (ids, branch, unused, everything))) != 1:
        raise click.UsageError("Give ids, or one of --branch, --unused and --all.")
    project = options.project()
    if ids or unused:
        chosen = [write.find(project, id) for id in ids or maintenance.unused(project)]
    else:
        chosen = [
            memory for memory in memories.listed(project.id) if memory.project and branch in (None, memory.branch)
        ]
    if dry_run:
        return _report("Would forget", chosen, as_json)
    if chosen and not ids:
        options.confirm(f"Forget {plural(len(chosen), 'memory', 'memories')} of {project.name}?", yes)
    view = View(project)
    replaced = {memory.id for memory in memories.superseded(project.id) if view.successor(memory)}
    forgotten = editing.forget(project, chosen, here_only=everything)
    _report("Forgot", forgotten, as_json, "To undo: somtum restore ID" if forgotten else "")
    for memory in () if as_json else memories.superseded(project.id):
        if memory.id in replaced and view.is_findable(memory):
            output.paragraph(memory.title, label=f"This brings back {view.short_id(memory.id)}  ")
    return promote.offer_removal(project, ask=not as_json)


@click.command()
@click.argument("id")
@click.option("--forgotten", is_flag=True, help="Only undo a forget.")
@click.option("--replaced", is_flag=True, help="Only undo a replacement.")
@options.as_json
def restore_command(id: str, forgotten: bool, replaced: bool, as_json: bool) -> None:
    """Bring back a forgotten or replaced memory, or make a branch's memory apply on all branches."""
    project = options.project()
    old = memory = write.find(project, id)
    if not (forgotten or replaced):
        forgotten, replaced = bool(old.deleted_at), not old.deleted_at and bool(old.superseded_by)
    if forgotten:
        memory = editing.restore(project, old.id)
    if replaced:
        memory = editing.undo_replacement(project, old.id)
    if not (forgotten or replaced):
        if not old.branch:
            raise SomtumError(f"{id} is neither forgotten nor replaced. See: somtum show {id}")
        memory = editing.free_from_branch(project, old.id)
    if as_json:
        return output.json(memory)
    view = View(project)
    restored = f"Restored {view.short_id(memory.id)}  {memory.title}"
    output.line("There was nothing to undo." if memory == old else restored)
    if reason := view.visibility(memory).reason:
        output.line(f"Agents still do not get it: {reason}.")
    return None


@click.command()
@click.option("--older-than", type=options.Moment(), default="60d", help="Forgotten this long ago: 60d, or 0d for all.")
@options.dry_run
@options.yes
@options.as_json
def purge_command(older_than: float, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Erase forgotten memories for good. Only each one's id, times and hashes stay."""
    project = options.project()
    chosen = editing.purgeable(project, older_than)
    if dry_run:
        return _report("Would purge", chosen, as_json)
    if chosen:
        options.confirm(f"Erase {plural(len(chosen), 'forgotten memory', 'forgotten memories')} for good?", yes)
    with worker.holding_lock():
        editing.purge(project, chosen)
    promote.offer_removal(project, ask=not as_json)
    remotes = (config.flattened(config.written(scope)).get("sync.remote") for scope in (project.id, None))
    if chosen and any(remote and not addresses.parse(remote, project.root).is_postgres for remote in remotes):
        output.progress("The git history of your sync remote keeps whatever was pushed before.")
    if as_json:
        return output.json({"purged": len(chosen)})
    left = len(editing.purgeable(project, time.time()))
    hint = f" To include the {left:,} forgotten more recently: --older-than 0d" if left else ""
    turns = " Stored turns with the same words are erased too. Paraphrases remain, and so do the agents' transcripts."
    return output.paragraph(f"Purged {plural(len(chosen), 'memory', 'memories')}.{turns if chosen else ''}{hint}")


@click.command()
@options.dry_run
@options.yes
@options.as_json
def reset_command(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Erase this project's memories, history, summaries and cached answers, on this machine only.

    Global memories, settings and token counts stay.
    """
    project = options.project()
    count = len(memories.changed_since(project.id, 0))
    what = f"{plural(count, 'memory', 'memories')} and all else stored for {project.name}"
    if not dry_run:
        options.confirm(f"Erase {what}?", yes)
        with worker.holding_lock():
            editing.reset(project)
    if as_json:
        return output.json({"erased": count})
    return output.line(f"{'Would erase' if dry_run else 'Erased'} {what}.")
