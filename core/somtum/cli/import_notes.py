"""`import --from`, and `init`'s offer to do the same."""

import shlex
from pathlib import Path

import click
import msgspec

from somtum.cli import options, output
from somtum.features.imports import notes
from somtum.kit.wording import plural
from somtum.memory.importing import Imported
from somtum.model import SomtumError
from somtum.text import excerpts
from somtum.text.redaction import redact

_SHOWN = 3


def run(name: str, path: Path | None, here: tuple[str, ...], *, dry_run: bool) -> tuple[Imported, list[notes.Group]]:
    """The sum of what was imported, and the groups."""
    source = notes.source(name)
    if path and not path.exists():
        raise SomtumError(f"There is no file or folder {path}.")
    if not (path := path or source.locate()):
        raise SomtumError(f"{source.title} was not found here. If it is elsewhere: somtum import --from {name} PATH")
    groups = notes.grouped(source.read(path), options.project(), here)
    counts = [msgspec.structs.astuple(result) for _, result in notes.store(groups, dry_run=dry_run)]
    return Imported(*map(sum, zip(*counts, strict=True))) if counts else Imported(0, 0, 0, 0), groups


def show(name: str, groups: list[notes.Group], path: Path | None = None) -> None:
    """Where each group goes, with its latest titles."""
    for group in groups:
        count = plural(len(group.notes), "note")
        if group.project:
            output.line(f"  {group.project.root}: {count}")
            for note in group.notes[-_SHOWN:]:
                output.line(f"    {excerpts.start(' '.join(redact(note.title, group.project.settings).split()), 100)}")
        else:
            command = shlex.join(
                ["somtum", "import", "--from", name, *([str(path)] if path else []), f"--here={group.name}"]
            )
            output.paragraph(f"{group.name}: {count} left out, since {group.problem}.", label="  ")
            output.line(f"    To import them, run this in their project: {command}")


def offer(*, yes: bool) -> None:
    """`--yes` imports nothing."""
    for name, source in notes.sources().items():
        try:
            path = source.locate()
            groups = notes.grouped(source.read(path), options.project()) if path else []
            new = [group for group, result in notes.store(groups, dry_run=True) if result.added]
        except (SomtumError, OSError) as error:
            output.paragraph(f"{source.title} was found, but cannot be imported. {error}")
            continue
        if not (shown := new + [group for group in groups if not group.project]):
            continue
        output.line(source.title, bold=True)
        show(name, shown)
        if new and not yes and options.has_terminal() and click.confirm("Import these, as private notes?", err=True):
            added = sum(result.added for _, result in notes.store(new))
            output.line(f"  Imported {plural(added, 'note')}. To see a project's: somtum list")
        elif new:
            output.line(f"  Nothing was imported. To import them as private notes: somtum import --from {name}")
