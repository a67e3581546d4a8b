"""`export`, `import` and `suggest-claude-md`: moving memories in and out of files."""

import difflib
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from somtum.cli import options, output
from somtum.config import home
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.kit.wording import plural
from somtum.memory import import_export, promotion
from somtum.model import Memory, SomtumError
from somtum.store import database


@click.command()
@click.option(
    "--format", "form", type=click.Choice(["json", "jsonl", "markdown"]), help="Default: by --output, or json."
)
@click.option("-o", "--output", "path", type=click.Path(dir_okay=False, path_type=Path), help="Instead of stdout.")
@click.option("--include-deleted", is_flag=True, help="Also forgotten and purged ones.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def export_command(form: str | None, path: Path | None, include_deleted: bool, as_json: bool) -> None:
    """Write out this project's memories and the global ones. `import` reads the JSON forms."""
    project, exported = _read(include_deleted)
    form = "json" if as_json else form or {".jsonl": "jsonl", ".md": "markdown"}.get(path.suffix if path else "")
    if form == "markdown":
        content = import_export.as_markdown(project.name, exported).encode()
    elif form == "jsonl":
        content = msgspec.json.Encoder().encode_lines(exported)
    else:
        content = msgspec.json.format(msgspec.json.encode(exported), indent=2) + b"\n"
    if path is None:
        click.echo(content, nl=False)
    else:
        # A device or a pipe must not be replaced by a file.
        path.write_bytes(content) if path.exists() and not path.is_file() else files.write_atomically(path, content)
        output.progress(f"Wrote {plural(len(exported), 'memory', 'memories')} to {path}.")


def _read(include_deleted: bool) -> tuple[Project, list[Memory]]:
    """From a scratch copy if the database is damaged or the home is read-only."""
    try:
        return (project := options.project()), import_export.exportable(project, include_deleted=include_deleted)
    except (*database.Error, OSError, home.DamagedError) as error:
        from somtum.runtime import repair

        output.progress(f"The database cannot be used as it is ({error}), so this is what can be recovered from it.")
        with repair.working_copy():
            return (project := options.project()), import_export.exportable(project, include_deleted=include_deleted)


@click.command()
@click.argument("file", type=click.File("rb"))
@options.dry_run
@options.as_json
def import_command(file: BinaryIO, dry_run: bool, as_json: bool) -> None:
    """Read memories from a JSON array or JSON Lines; `-` is stdin. Only "title" is needed.

    Given ids are kept, and only equal ids are merged. One bad row stops it all.
    """
    project = options.project()
    content = file.read(import_export.MAX_BYTES + 1)
    if len(content) > import_export.MAX_BYTES:
        raise SomtumError(f"{file.name} is over {import_export.MAX_BYTES >> 20} MB. Split it, and import each part.")
    parsed, summaries = import_export.parse(project, files.decode(content, file.name), file.name)
    result = import_export.store(project, parsed, summaries, dry_run=dry_run)
    if as_json:
        return output.json(result)
    skipped = f" Skipped {plural(summaries, 'file summary', 'file summaries')}." if summaries else ""
    counts = f"{result.added:,} new, {result.updated:,} updated, {result.unchanged:,} already here"
    return output.line(f"{'Would import' if dry_run else 'Imported'}: {counts}.{skipped}")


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
