"""`remember` and `edit`."""

from typing import Any

import click
import msgspec

from somtum.cli import options, output
from somtum.config import home
from somtum.git import checkout
from somtum.kit import files as disk
from somtum.memory import editing, reviewing, validation, write
from somtum.memory.visibility import View
from somtum.model import Kind, Memory, SomtumError
from somtum.projects import Project
from somtum.text.redaction import redact


@click.command()
@click.argument("title")
@click.option("--body", default="", help="The details, such as the reason.")
@click.option("--kind", type=options.KINDS, default="other", help="A rule applies on every branch.")
@click.option("--file", "files", multiple=True, type=click.Path(), help="Bring it up for this file, folder or glob.")
@click.option("--command", "commands", multiple=True, help="Bring it up when a command starts with this.")
@click.option("--error", "errors", multiple=True, help="Bring it up when a command prints this.")
@click.option("--tag", "tags", multiple=True, help="A word to find it by.")
@click.option("--pin", is_flag=True, help="Give it to the agent at the start of every session.")
@click.option("--global", "everywhere", is_flag=True, help="It applies in every project.")
@click.option("--private", is_flag=True, help="Never share it through sync.")
@click.option("--replaces", metavar="ID", help="The memory that this one replaces.")
@options.as_json
def remember_command(
    title: str,
    body: str,
    kind: Kind,
    files: tuple[str, ...],
    commands: tuple[str, ...],
    errors: tuple[str, ...],
    tags: tuple[str, ...],
    pin: bool,
    everywhere: bool,
    private: bool,
    replaces: str | None,
    as_json: bool,
) -> None:
    """Store a memory. The same text is not stored twice. Similar memories are listed, so you can replace one."""
    project = options.project()
    old = write.find(project, replaces) if replaces else None
    if old and old.deleted_at:
        raise SomtumError(f"{replaces} is already forgotten. Leave out --replaces.")
    if old and old.project is None and not everywhere:
        raise SomtumError(f"{replaces} applies in every project, so its replacement must too. Add --global.")
    statement = write.Statement(
        title=title,
        body=body,
        kind=kind,
        files=options.project_files(project, files),
        commands=commands,
        errors=errors,
        tags=tags,
        origin="typed",
        by_user=True,
        branch=checkout.branch_at(str(project.root)),
        pinned=pin,
        private=private,
        everywhere=everywhere,
        replaces=old.id if old else None,
    )
    kept = write.remember(project, statement)
    _say_if_redacted(project, msgspec.structs.asdict(statement))
    if as_json:
        return output.json(kept.memory)
    view, memory = View(project), kept.memory
    verb = "Remembered" if kept.outcome == "inserted" else "Already known, and now confirmed:"
    output.paragraph(memory.title, label=f"{verb} {view.short_id(memory.id)}  ")
    if kept.replaced:
        output.paragraph(kept.replaced.title, label=f"It replaces {view.short_id(kept.replaced.id)}  ")
    if memory.branch:
        output.line(f"Other branches will see it once {memory.branch} is merged.")
    for older in kept.similar:
        _offer_to_replace(view, memory, older)
    return None


def _offer_to_replace(view: View, memory: Memory, older: Memory) -> None:
    output.paragraph(older.title, label=f"It is similar to {view.short_id(older.id)}  ")
    may_ask = options.has_terminal() and write.can_replace(older, memory)
    if may_ask and click.confirm("Replace that one?", err=True):
        reviewing.replace_older(view.project, memory.id, [older.id])
        return output.line(f"Replaced. To undo: somtum restore {view.short_id(older.id)}")
    how = f"somtum review {view.short_id(memory.id)}"
    return output.line(f"Agents get both, the newer first. To decide later: {how}")


def _say_if_redacted(project: Project, fields: dict[str, Any]) -> None:
    if note := validation.redaction_note(project.settings, fields):
        output.progress(note)


class Form(msgspec.Struct, forbid_unknown_fields=True):
    """What the editor shows."""

    title: str
    kind: Kind = "other"
    pinned: bool = False
    private: bool = False
    files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    body: str = ""


@click.command()
@click.argument("id")
@click.option("--title", help="Replaces its title.")
@click.option("--body", help="Replaces its details.")
@click.option("--kind", type=options.KINDS, help="Replaces its kind.")
@click.option("--file", "files", multiple=True, type=click.Path(), help="Replaces its files, folders and globs.")
@click.option("--command", "commands", multiple=True, help="Replaces its commands.")
@click.option("--error", "errors", multiple=True, help="Replaces its errors.")
@click.option("--tag", "tags", multiple=True, help="Replaces its tags.")
@click.option("--pin/--unpin", "pinned", default=None, help="Give it at the start of every session, or not.")
@click.option("--private/--shared", default=None, help="Keep it out of sync, or share it.")
@options.as_json
def edit_command(id: str, as_json: bool, **flags: Any) -> None:
    """Change a memory by flags or, with none, in $EDITOR. The old wording stays in its history."""
    project = options.project()
    old = write.find(project, id)
    changes = {name: value for name, value in flags.items() if value not in (None, ())}
    if "files" in changes:
        changes["files"] = options.project_files(project, changes["files"])
    new = _edited(project, old, changes) if changes else in_editor(project, old)
    if as_json:
        output.json(new)
    else:
        output.line("Nothing changed." if new == old else f"Changed {View(project).short_id(new.id)}  {new.title}")


def _edited(project: Project, memory: Memory, changes: dict[str, Any], shown: dict[str, Any] | None = None) -> Memory:
    new = editing.edit(project, memory.id, started_from=shown, **changes)
    _say_if_redacted(project, {"title": memory.title} | changes)
    return new


def in_editor(project: Project, memory: Memory) -> Memory:
    import yaml

    from somtum.kit import yamlfile

    form = msgspec.convert(memory, Form, from_attributes=True)
    shown = yaml.safe_dump(msgspec.to_builtins(form), sort_keys=False, allow_unicode=True)
    try:
        text = click.edit(shown, extension=".yaml", require_save=False)
    except click.ClickException as error:
        raise SomtumError(f"{error.message}. Nothing changed. Set $EDITOR, or use --title and --body.") from None
    try:
        fields = yamlfile.parse(text or "", "Your edit") or {}
        edited = msgspec.convert({name: value for name, value in fields.items() if value is not None}, Form)
        return _edited(project, memory, msgspec.structs.asdict(edited), msgspec.structs.asdict(form))
    except (SomtumError, msgspec.ValidationError, AttributeError) as error:
        disk.write_atomically(draft := home.path("edit.yaml"), redact(text or "", project.settings))
        problem = "Keep the `key: value` lines" if isinstance(error, AttributeError) else str(error).rstrip(".")
        raise SomtumError(f"{problem}. Nothing changed, and what you wrote is in {draft}.") from None
