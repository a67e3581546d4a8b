"""`suggest-claude-md`, and taking back from an instruction file what is no longer true."""

import difflib

import click

from somtum.cli import options, output
from somtum.hookspecs import Project
from somtum.memory import promotion


@click.command()
@click.option("--to", metavar="FILE", help="Relative to the project's root. Default: CLAUDE.md, or AGENTS.md.")
@click.option(
    "--limit", metavar="N", type=click.IntRange(0), default=10, show_default=True, help="The most memories to add."
)
@options.dry_run
@options.yes
@options.as_json
def suggest_claude_md_command(to: str | None, limit: int, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Copy the most used memories to CLAUDE.md or AGENTS.md.

    They are ranked by kind, confirmations and use. Only the lines between Somtum's markers change.
    """
    project = options.project()
    proposal = promotion.propose(project, project.root / to if to else promotion.default_file(project), limit)
    others = [] if to else [each for each in promotion.removals(project) if not each.is_for(proposal.path)]
    changing = [each for each in (proposal, *others) if each.after != each.before]
    if not as_json:
        for each in changing:
            _show(each)
        if not changing:
            output.line(f"Nothing to suggest for {proposal.path.name}.")
    if changing and not dry_run:
        options.confirm(f"Write this to {' and '.join(each.path.name for each in changing)}?", yes)
        for each in changing:
            promotion.apply(each)
            output.progress(f"Wrote {each.path}.")
    if as_json:
        removed, written = [line for each in changing for line in each.removed], bool(changing) and not dry_run
        output.json({"file": proposal.path, "added": proposal.added, "removed": removed, "written": written})


def _show(proposal: promotion.Proposal) -> None:
    name, before, after = proposal.path.name, proposal.before.splitlines(), proposal.after.splitlines()
    for line in difflib.unified_diff(before, after, name, name, lineterm=""):
        output.line(line, colour={"+": "green", "-": "red"}.get(line[0]))


def offer_removal(project: Project, *, ask: bool) -> None:
    """Agents load these files themselves, so they still get what Somtum has stopped giving."""
    for proposal in promotion.removals(project):
        if ask and options.has_terminal():
            _show(proposal)
            if click.confirm(f"Agents still read this in {proposal.path.name}. Remove it?", default=True, err=True):
                promotion.apply(proposal)
        else:
            output.progress(
                f"{proposal.path.name} still says what was forgotten or replaced, and agents read it there. "
                "To remove it: somtum suggest-claude-md --limit 0"
            )
