"""`list` and `show`."""

import click
import msgspec

from somtum.cli import options, output
from somtum.kit.wording import plural
from somtum.memory import lookup, render
from somtum.memory.lookup import Listed
from somtum.model import Revision

_SHOWN = 50


def listed_json(listed: Listed) -> dict[str, object]:
    visibility = listed.visibility
    return msgspec.structs.asdict(listed.memory) | {"status": visibility.status, "flags": visibility.flags}


def _pins_left_out(listing: list[Listed]) -> dict[str, str]:
    if not any(each.memory.pinned for each in listing):
        return {}
    from somtum.reports import explain

    return explain.pins_that_do_not_fit(options.project(), (each.memory for each in listing))


def _marks(listed: Listed, left_out: dict[str, str]) -> str:
    memory, visibility = listed.memory, listed.visibility
    pin = "pinned, but does not fit" if memory.id in left_out else "pinned"
    marks = [
        *([] if visibility.injectable else [visibility.status.replace("_", " ")]),
        *(visibility.flags if visibility.linked_from else ["may be out of date"] if visibility.flags else []),
        *(
            name
            for name, has in ((pin, memory.pinned), ("global", not memory.project), ("private", memory.private))
            if has
        ),
        *([f"by {memory.author}"] if memory.author else []),
    ]
    return f"({', '.join(marks)}) " if marks else ""


def _earlier(wording: Revision) -> str:
    said = f'\n{wording.evidence.speaker}: "{wording.evidence.quote}"' if wording.evidence else ""
    return f"{wording.at.astimezone():%Y-%m-%d} {wording.title} {wording.body}{said}"


def table(listing: list[Listed]) -> None:
    left_out = _pins_left_out(listing)
    rows = (
        (
            each.short_id,
            each.memory.kind,
            render.age(each.memory.created_at.timestamp()),
            _marks(each, left_out) + each.memory.title,
        )
        for each in listing
    )
    output.table(("id", "kind", "age", "*title"), rows)


@click.command()
@click.option("--kind", type=options.KINDS, help="Only this kind.")
@click.option("--file", type=click.Path(), help="Only those tied to this file.")
@click.option("--pinned", is_flag=True, help="Only pinned ones.")
@click.option("--unused", is_flag=True, help="Only those over 90 days old and never recalled.")
@click.option("--all", "everything", is_flag=True, help="Also replaced and forgotten ones, and other branches'.")
@click.option(
    "-n",
    "limit",
    metavar="N",
    type=click.IntRange(1, 10**9),
    help=f"How many. A table stops at {_SHOWN} without it or --all.",
)
@options.as_json
def list_command(
    kind: str | None, file: str | None, pinned: bool, unused: bool, everything: bool, limit: int | None, as_json: bool
) -> None:
    """List this project's memories and the global ones, newest first."""
    project = options.project()
    limit = limit or (None if as_json or everything or unused else _SHOWN)
    file = options.project_files(project, (file,))[0] if file else None
    listing = lookup.listing(
        project,
        kind=kind,
        everything=everything,
        pinned=pinned,
        file=file,
        limit=None if unused or not limit else limit + 1,
    )
    if unused:
        from somtum.memory import maintenance

        ids = set(maintenance.unused(project))
        listing = [each for each in listing if each.memory.id in ids]
    if as_json:
        output.json([listed_json(each) for each in listing[:limit]])
    elif listing:
        table(listing[:limit])
        if limit and len(listing) > limit:
            output.line("There are more: somtum list -n N", dim=True)
    elif not lookup.listing(project, everything=True, limit=1):
        output.line("No memories here. Add some: somtum remember TITLE, or somtum backfill")
    elif given := [name for name, on in {"kind": kind, "file": file, "pinned": pinned, "unused": unused}.items() if on]:
        output.line(f"No memory matches --{' and --'.join(given)}. To see the others: somtum list --all")
    else:
        output.line("All memories here are hidden, such as forgotten ones. To see them: somtum list --all")


@click.command()
@click.argument("id")
@options.as_json
def show_command(id: str, as_json: bool) -> None:
    """Show a memory, with the quote that it came from, its history and what it replaced."""
    from somtum.features.history.lookup import command_to_read, source_of

    detail = lookup.detail(options.project(), id)
    turn = source_of(detail.listed.memory)
    if as_json:
        chain = [
            {"id": link.memory.id, "title": link.memory.title, "status": link.visibility.status}
            for link in detail.chain
        ]
        return output.json(listed_json(detail.listed) | {"uses": detail.uses, "chain": chain, "turn": turn and turn[1]})
    memory, visibility = detail.listed.memory, detail.listed.visibility
    left_out = _pins_left_out([detail.listed])
    output.line(_marks(detail.listed, left_out) + memory.title, bold=True)
    if memory.body:
        output.paragraph(memory.body)
    output.line()
    source = " ".join(filter(None, [memory.origin, memory.agent and f"in {memory.agent}", memory.session]))
    facts = [
        ("id", memory.id),
        ("kind", memory.kind),
        ("status", "; ".join([visibility.reason or "current", *visibility.flags])),
        ("left out", left_out.get(memory.id)),
        ("learned", f"{memory.created_at.astimezone():%Y-%m-%d %H:%M}, {source}"),
        ("branch", memory.branch),
        ("evidence", memory.evidence and f'{memory.evidence.speaker}: "{memory.evidence.quote}"'),
        ("said in", turn and command_to_read(*turn)),
        ("files", ", ".join(memory.files)),
        ("commands", ", ".join(memory.commands)),
        ("errors", ", ".join(memory.errors)),
        ("tags", ", ".join(memory.tags)),
        ("recalled", plural(detail.uses, "time")),
        *(
            ("confirmed", f"{each.at.astimezone():%Y-%m-%d} {each.agent or 'typed'} {each.correction or ''}")
            for each in memory.confirmations
        ),
        ("reworded", memory.history and f"{memory.wording.at.astimezone():%Y-%m-%d %H:%M}"),
        *(("earlier", _earlier(old)) for old in memory.history),
    ]
    for name, value in facts:
        if value:
            output.paragraph(value, label=f"{name:<11}")
    if detail.chain:
        output.line("\nReplacements, oldest first:")
        table(detail.chain)
    return None
