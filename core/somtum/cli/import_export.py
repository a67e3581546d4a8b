"""`export` and `import`: moving memories in and out of files."""

from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from somtum.cli import options, output
from somtum.config import home
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.kit.wording import plural
from somtum.memory import import_export, importing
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
@click.option("--ignore", metavar="KEY", multiple=True, help="A key of the file that you do not want.")
@options.dry_run
@options.as_json
def import_command(file: BinaryIO, ignore: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Read memories from a JSON array or JSON Lines; `-` is stdin. Only "title" is needed.

    A row with a known id changes that memory, unless the id is only a number and the text is another's.
    One bad row or unknown key stops it all.
    """
    project = options.project()
    content = file.read(import_export.MAX_BYTES + 1)
    if len(content) > import_export.MAX_BYTES:
        raise SomtumError(f"{file.name} is over {import_export.MAX_BYTES >> 20} MB. Split it, and import each part.")
    rows, summaries = import_export.parse(project, files.decode(content, file.name), file.name, ignore)
    result = importing.store(project, rows, summaries, dry_run=dry_run)
    if as_json:
        return output.json(result)
    counts = f"{result.added:,} new, {result.updated:,} updated, {result.unchanged:,} already here"
    notes = {
        f"Skipped {plural(summaries, 'file summary', 'file summaries')}.": summaries,
        f"Skipped {result.skipped_forgotten:,} that you had forgotten.": result.skipped_forgotten,
        f"Gave a new id to {result.renumbered:,}, since the number was taken.": result.renumbered,
        f"Held {result.held:,} for: somtum review": result.held,
    }
    summary = f"{'Would import' if dry_run else 'Imported'}: {counts}."
    return output.paragraph(" ".join([summary, *(note for note, count in notes.items() if count)]))
