"""`cache list` and `clear`."""

import click

from somtum.cli import options, output
from somtum.features.prompt_cache import lookup
from somtum.kit.wording import plural
from somtum.memory import render
from somtum.store import cached_answers


@click.group()
def cache_command() -> None:
    """List or clear the answers that are added when a question is asked again."""


@cache_command.command("list")
@options.as_json
def list_answers(as_json: bool) -> None:
    """List this project's cached answers, newest first."""
    cached = lookup.listed(options.project())
    if as_json:
        output.json(cached)
    elif cached:
        rows = [
            (
                each.question,
                each.branch or "",
                render.age(each.answered_at.timestamp()),
                each.hits,
                each.stale or "fresh",
            )
            for each in cached
        ]
        output.table(["*Question", "*Branch", "Answered", ">Hits", "*State"], rows)
    else:
        output.line("No cached answers. One is kept when a session ends in which a self-contained")
        output.line("question was answered by reading files, with nothing changed or run.")


@cache_command.command()
@options.yes
@options.dry_run
@options.as_json
def clear(yes: bool, dry_run: bool, as_json: bool) -> None:
    """Erase this project's cached answers."""
    project = options.project()
    count = len(cached_answers.listed(project.id))
    what = plural(count, "cached answer")
    if not dry_run:
        options.confirm(f"Erase {what}?", yes or not count)
        cached_answers.clear(project.id)
    if as_json:
        output.json({"erased": count})
    else:
        output.line(f"{'Would erase' if dry_run else 'Erased'} {what}.")
