"""`review`."""

import click

from somtum.cli import edit, options, output, promote
from somtum.kit.wording import plural
from somtum.memory import editing, render, write
from somtum.model import Memory, SomtumError
from somtum.projects import Project
from somtum.reports import review
from somtum.reports.review import Item
from somtum.store import memories


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--keep", is_flag=True, help="Keep these as they are, without asking.")
@click.option("--replace", is_flag=True, help="Let these replace the older memories that they conflict with.")
@options.as_json
def review_command(ids: tuple[str, ...], keep: bool, replace: bool, as_json: bool) -> None:
    """Step through new captures, conflicts, near duplicates and stale memories. One key decides each.

    Without a terminal, it lists them.
    """
    if (keep and replace) or ((keep or replace) and not ids):
        raise click.UsageError("Give ids, and one of --keep and --replace.")
    project = options.project()
    items = review.queue(project, [write.find(project, id) for id in ids] if ids else None)
    if replace and (alone := [item.short_id for item in items if not item.older]):
        raise SomtumError(
            f"{alone[0]} conflicts with nothing, so nothing changed. Use: somtum remember … --replaces ID"
        )
    decided = [_decide(project, item, "k" if keep else "r") for item in items] if keep or replace else []
    if as_json:
        output.json(items)
    elif not items:
        output.line("Nothing to review.")
    elif decided:
        for item, outcome in zip(items, decided, strict=True):
            output.line(f"{item.short_id}  {outcome}")
    elif options.has_terminal():
        _step_through(project, items)
    else:
        output.table(("id", "why", "*title"), ((item.short_id, ", ".join(item.reasons), item.title) for item in items))
        output.line("To decide: somtum review ID --keep, somtum review ID --replace, somtum forget ID", dim=True)


def _step_through(project: Project, items: list[Item]) -> None:
    for number, listed in enumerate(items, 1):
        # An earlier decision, or another process, may have settled it.
        while found := _as_it_is_now(project, listed):
            _show(item := found[0], f"{number}/{len(items)}")
            if (key := _key(item)) in "sq":
                break
            if [each.stamp for each in _as_it_is_now(project, item)] != [item.stamp]:
                output.line("It changed meanwhile, so nothing was done.", colour="yellow")
                continue
            try:
                output.line(_decide(project, item, key), colour="green")
            except SomtumError as error:
                output.paragraph(str(error), colour="red")
        if found and key == "q":
            break
    left = len(review.queue(project))
    output.line(f"\nLeft to review: {plural(left, 'memory', 'memories')}." if left else "\nNothing is left to review.")
    promote.offer_removal(project, ask=True)


def _as_it_is_now(project: Project, item: Item) -> list[Item]:
    """Empty if it no longer needs a review."""
    return review.queue(project, filter(None, [memories.get(project.id, item.id)]))


def _show(item: Item, position: str) -> None:
    memory = item.memory
    output.line()
    output.paragraph(" ".join(item.reasons.values()), label=f"{position}  ", colour="yellow")
    _show_memory(memory, "this")
    if memory.evidence:
        output.paragraph(f'{memory.evidence.speaker}: "{memory.evidence.quote}"', label="  quote     ")
    for label, others in (("older", item.older), ("replaced", item.replaced)):
        for other in others:
            _show_memory(other, label)


def _show_memory(memory: Memory, label: str) -> None:
    facts = [memories.short_id(memory.project or memories.GLOBAL, memory.id), memory.kind]
    facts += [render.age(memory.created_at.timestamp()), *(["pinned"] if memory.pinned else [])]
    output.paragraph(f"{memory.title}  ({', '.join(facts)})\n{memory.body}", label=f"  {label:<10}")


def _key(item: Item) -> str:
    keep = "keep both" if item.older else "keep: still true" if "stale" in item.reasons else "keep"
    names = [keep, *(["replace the older"] if item.older else []), "edit", "forget", "skip", "quit"]
    output.line("  ".join(f"[{name[0]}]{name[1:]}" for name in names), bold=True)
    while (key := click.getchar().lower()) not in [name[0] for name in names]:
        if not key:  # The terminal has closed.
            raise click.Abort
    return key


def _decide(project: Project, item: Item, key: str) -> str:
    """Returns what happened."""
    if key == "f":
        editing.forget(project, [item.memory])
        return f"Forgotten. To undo: somtum restore {item.short_id}"
    if key == "e":
        return "Nothing changed." if edit.in_editor(project, item.memory) == item.memory else "Changed."
    if key == "r":
        replaced = review.replace_older(project, item)
        return f"It replaces {plural(len(replaced), 'memory', 'memories')}."
    review.keep(project, [item])
    return "Kept."
