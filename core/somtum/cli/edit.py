"""`edit`."""

from typing import Any

import click
import msgspec

from somtum.cli import options, output
from somtum.config import home
from somtum.kit import files as disk
from somtum.memory import editing, write
from somtum.model import Kind, Memory, SomtumError
from somtum.projects import Project
from somtum.text.redaction import redact


class Form(msgspec.Struct, forbid_unknown_fields=True):
    """What the editor shows."""

    title: str
    kind: Kind = "other"
    pinned: bool = False
    private: bool = False
    files: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    body: str = ""


@click.command()
@click.argument("id")
@click.option("--title", help="Replaces its title.")
@click.option("--body", help="Replaces its details.")
@click.option("--kind", type=options.KINDS, help="Replaces its kind.")
@click.option("--file", "files", multiple=True, type=click.Path(), help="Replaces its files.")
@click.option("--tag", "tags", multiple=True, help="Replaces its tags.")
@click.option("--pin/--unpin", "pinned", default=None, help="Whether it starts every context.")
@click.option("--private/--shared", default=None, help="Whether sync leaves it out.")
@options.as_json
def edit_command(id: str, as_json: bool, **flags: Any) -> None:
    """Change a memory by flags or, with none, in $EDITOR. The old wording stays in its history."""
    project = options.project()
    old = write.find(project, id)
    changes = {name: value for name, value in flags.items() if value not in (None, ())}
    if "files" in changes:
        changes["files"] = options.project_files(project, changes["files"])
    new = editing.edit(project, old.id, **changes) if changes else _in_editor(project, old)
    if as_json:
        output.json(new)
    else:
        output.line("Nothing changed." if new == old else f"Changed {id}  {new.title}")


def _in_editor(project: Project, memory: Memory) -> Memory:
    import yaml

    from somtum.kit import yamlfile

    form = msgspec.to_builtins(msgspec.convert(memory, Form, from_attributes=True))
    shown = yaml.safe_dump(form, sort_keys=False, allow_unicode=True)
    try:
        text = click.edit(shown, extension=".yaml", require_save=False)
    except click.ClickException as error:
        raise SomtumError(f"{error.message}. Nothing changed. Set $EDITOR, or use --title and --body.") from None
    try:
        fields = yamlfile.parse(text or "", "Your edit") or {}
        edited = msgspec.convert({name: value for name, value in fields.items() if value is not None}, Form)
        return editing.edit(project, memory.id, **msgspec.structs.asdict(edited))
    except (SomtumError, msgspec.ValidationError, AttributeError) as error:
        disk.write_atomically(draft := home.path("edit.yaml"), redact(text or "", project.settings))
        problem = "Keep the `key: value` lines" if isinstance(error, AttributeError) else str(error).rstrip(".")
        raise SomtumError(f"{problem}. Nothing changed, and what you wrote is in {draft}.") from None
