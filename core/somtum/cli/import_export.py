"""`export` and `import`: moving memories in and out of files."""

import shlex
from pathlib import Path

import click
import msgspec

from somtum.cli import options, output
from somtum.config import home
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.kit.wording import plural
from somtum.memory import import_export, importing, markdown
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
    """Write out this project's memories and the global ones. `import` reads them back; only JSON holds everything."""
    project, exported = _read(include_deleted)
    form = "json" if as_json else form or {".jsonl": "jsonl", ".md": "markdown"}.get(path.suffix if path else "")
    if form == "markdown":
        content = markdown.written(project.name, exported).encode()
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
@click.argument("path", required=False, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--from", "source", metavar="TOOL", help="Another tool's memories: claude-code or claude-mem.")
@click.option(
    "--here", metavar="NAME", multiple=True, help="With --from: import that tool's project NAME into this project."
)
@click.option("--ignore", metavar="KEY", multiple=True, help="Skip this key of the file.")
@options.dry_run
@options.as_json
def import_command(
    path: Path | None, source: str | None, here: tuple[str, ...], ignore: tuple[str, ...], dry_run: bool, as_json: bool
) -> None:
    """Read memories from JSON, JSON Lines, a Markdown list or another tool; `-` is stdin.

    In JSON, only "title" is needed, and a row with a known id updates that memory. If a row is invalid or has an
    unknown key, nothing is imported.
    """
    if source:
        from somtum.cli import import_notes

        result, groups = import_notes.run(source, path, here, dry_run=dry_run)
        left_out = [{"project": g.name, "notes": len(g.notes), "reason": g.problem} for g in groups if not g.project]
        if as_json:
            return output.json(msgspec.to_builtins(result) | {"left_out": left_out})
        import_notes.show(source, groups, path)
    elif path and not here:
        result = _from_file(path, ignore, dry_run)
    else:
        raise click.UsageError("--here goes with --from." if path else "Give a file, or --from TOOL.")
    return output.json(result) if as_json else _summarise(result, dry_run)


def _from_file(path: Path, ignore: tuple[str, ...], dry_run: bool) -> importing.Imported:
    project = options.project()
    file = click.File("rb").convert(str(path), None, click.get_current_context())
    name, content = file.name, file.read(import_export.MAX_BYTES + 1)
    if content.startswith(files.SQLITE):
        command = shlex.join(["somtum", "import", "--from", "claude-mem", name])
        raise SomtumError(f"{name} is a SQLite database, not a text file. If it is claude-mem's: {command}")
    if len(content) > import_export.MAX_BYTES:
        raise SomtumError(f"{name} is over {import_export.MAX_BYTES >> 20} MB. Split it, and import each part.")
    rows, summaries = import_export.parse(project, files.decode(content, name), name, ignore)
    return importing.store(project, rows, summaries, dry_run=dry_run)


def _summarise(result: importing.Imported, dry_run: bool) -> None:
    summaries = result.skipped_summaries
    counts = f"{result.added:,} new, {result.updated:,} updated, {result.unchanged:,} already here"
    notes = {
        f"Skipped {plural(summaries, 'file summary', 'file summaries')}.": summaries,
        f"Skipped {result.skipped_forgotten:,} that you had forgotten.": result.skipped_forgotten,
        f"Gave a new id to {result.renumbered:,}, since the number was taken.": result.renumbered,
        f"{result.held:,} will not be used until you keep them: somtum review": result.held,
    }
    summary = f"{'Would import' if dry_run else 'Imported'}: {counts}."
    output.paragraph(" ".join([summary, *(note for note, count in notes.items() if count)]))
