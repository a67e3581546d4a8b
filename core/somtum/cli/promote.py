"""`suggest-claude-md`."""

import difflib

import click

from somtum.cli import options, output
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
    """Move proven memories into the file that the agent always loads.

    They are ranked by kind, confirmations and use. Only the lines between Somtum's markers change.
    """
    project = options.project()
    proposal = promotion.propose(project, project.root / to if to else promotion.default_file(project), limit)
    name, changes = proposal.path.name, proposal.after != proposal.before
    diff = list(
        difflib.unified_diff(proposal.before.splitlines(), proposal.after.splitlines(), name, name, lineterm="")
    )
    if not as_json:
        for line in diff or [f"Nothing to suggest for {name}."]:
            output.line(line, colour={"+": "green", "-": "red"}.get(line[0]))
    if changes and not dry_run:
        options.confirm(f"Write this to {name}?", yes)
        promotion.apply(proposal)
        output.progress(f"Wrote {proposal.path}.")
    if as_json:
        written = changes and not dry_run
        output.json({"file": proposal.path, "added": proposal.added, "removed": proposal.removed, "written": written})
