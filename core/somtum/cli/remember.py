"""`remember`."""

import click

from somtum.cli import options, output
from somtum.git import checkout
from somtum.memory import write
from somtum.memory.visibility import View
from somtum.model import Kind, SomtumError


@click.command()
@click.argument("title")
@click.option("--body", default="", help="The details, such as the reason.")
@click.option("--kind", type=options.KINDS, default="other", help="A rule holds on every branch.")
@click.option("--file", "files", multiple=True, type=click.Path(), help="Bring it up when this file is opened.")
@click.option("--tag", "tags", multiple=True, help="A word to find it by.")
@click.option("--pin", is_flag=True, help="Add it at the start of every context.")
@click.option("--global", "everywhere", is_flag=True, help="It applies in every project.")
@click.option("--private", is_flag=True, help="Never share it through sync.")
@click.option("--replaces", metavar="ID", help="The memory that this one supersedes.")
@options.as_json
def remember_command(
    title: str,
    body: str,
    kind: Kind,
    files: tuple[str, ...],
    tags: tuple[str, ...],
    pin: bool,
    everywhere: bool,
    private: bool,
    replaces: str | None,
    as_json: bool,
) -> None:
    """Store a memory. One that is already stored is confirmed instead."""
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
    if as_json:
        return output.json(kept.memory)
    view, memory = View(project), kept.memory
    verb = "Remembered" if kept.outcome == "inserted" else "Already known, and now confirmed:"
    output.paragraph(memory.title, label=f"{verb} {view.short_id(memory.id)}  ")
    if kept.replaced:
        output.paragraph(kept.replaced.title, label=f"It replaces {view.short_id(kept.replaced.id)}  ")
    if memory.branch:
        output.line(f"Other branches will see it once {memory.branch} is merged.")
    return None
