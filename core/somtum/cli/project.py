"""`project`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from somtum import projects
from somtum.cli import options, output
from somtum.kit.wording import plural
from somtum.memory import regrouping
from somtum.model import SomtumError
from somtum.projects import Project, links

_other = click.argument("other", metavar="PATH", type=click.Path())


@click.group(invoke_without_command=True)
@click.pass_context
def project_command(context: click.Context) -> None:
    """Show, link, join and split projects.

    PATH is any folder of the other project, or its id from `list` if its folder is gone.
    """
    if context.invoked_subcommand is None:
        context.invoke(list_)


def _named(name: str) -> Project:
    path = options.directory() / Path(name).expanduser()
    if name and path.is_dir():
        return projects.at(path)
    found = [each for each in projects.known() if len(name) >= regrouping.SHORT_ID and each.id.startswith(name)]
    found = found or [each for each in projects.known() if name and each.root == path.resolve()]
    if len(found) != 1:
        raise SomtumError(f'"{name}" is neither a folder nor a project\'s id. See: somtum project list')
    return found[0]


def _memories(count: int) -> str:
    return plural(count, "memory", "memories")


@contextmanager
def _alone() -> Iterator[None]:
    """Work that is under way would store its results under the old id."""
    from somtum.features.sync import remote
    from somtum.runtime import worker

    with worker.holding_lock(), remote.alone(wait=True):
        yield


@project_command.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List the projects, with their clones and links. This one comes first."""
    listed = regrouping.listing(options.project())
    if as_json:
        return output.json(listed)
    names = {each.id: each.name for each in listed}
    for each in listed:
        marks = [_memories(each.memories), *["this project"] * each.current, *["switched off"] * (not each.enabled)]
        output.line(f"{each.name}  {each.id[: regrouping.SHORT_ID]}  ({', '.join(marks)})", bold=True)
        for clone in each.clones:
            output.line(f"  {clone.path}{'' if clone.present else ' (gone)'}  {clone.remote or ''}".rstrip())
        if each.links:
            output.line(f"  reads: {', '.join(names[id] for id in each.links)}")
    return None


@project_command.command()
@_other
@options.as_json
def link(other: str, as_json: bool) -> None:
    """Let this project read another's memories.

    They come as notes, and are not changed, synced or passed on. Its private memories and its history stay out.
    """
    project, source = options.project(), _named(other)
    links.link(project, source)
    if as_json:
        return output.json({"project": project.id, "reads": source.id})
    output.line(f"{project.name} now reads the memories of {source.name} ({source.root}).")
    if not source.settings.enabled:
        output.line(f"{source.name} is switched off, so it gives none until it is switched on.")
    return None


@project_command.command()
@_other
@options.as_json
def unlink(other: str, as_json: bool) -> None:
    """Stop reading another project's memories."""
    project, source = options.project(), _named(other)
    links.unlink(project, source)
    if as_json:
        return output.json({"project": project.id, "no_longer_reads": source.id})
    return output.line(f"{project.name} no longer reads the memories of {source.name} ({source.root}).")


@project_command.command()
@_other
@options.dry_run
@options.yes
@options.as_json
def join(other: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Merge this project with another one.

    Each switch and privacy setting takes the stricter value. Sync pauses until you confirm, unless both used it.
    """
    project, into = options.project(), _named(other)
    if project.id == into.id:
        raise SomtumError(f"{into.root} is part of this project already. See: somtum project list")
    counts = [regrouping.count(each) for each in (project, into)]
    both = f"{project.root} ({_memories(counts[0])}) and {into.root} ({_memories(counts[1])})"
    changed = []
    if not dry_run:
        options.confirm(f"Make {both} one project?", yes)
        with _alone():
            changed = regrouping.join(project, into)
    if as_json:
        return output.json({"project": into.id, "memories": regrouping.count(into) + dry_run * counts[0]})
    output.paragraph(f"{'Would join' if dry_run else 'Joined'} {both}.")
    if changed:
        output.paragraph(f"Settings that changed for one of them: {', '.join(changed)}. See: somtum config get")
    return None


@project_command.command()
@options.dry_run
@options.yes
@options.as_json
def split(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Make this clone and its work trees a separate project.

    It takes the memories that it learned and a copy of the settings. Those of unknown origin wait in `review` in both.
    """
    project = options.project()
    done = regrouping.split(project, dry_run=True)
    if not dry_run:
        options.confirm(f"Make {project.root} a project of its own, with {_memories(done.taken)}?", yes)
        with _alone():
            done = regrouping.split(project)
    if as_json:
        return output.json({"project": None if dry_run else done.clone.project, "taken": done.taken, "held": done.held})
    verb = "would be" if dry_run else "is now"
    output.paragraph(f"{project.root} {verb} a project of its own, with {_memories(done.taken)}.")
    if done.held:
        output.paragraph(f"Memories that may belong to either project, unused until you keep them: {done.held:,}.")
        output.line("To decide: somtum review")
    return None
