"""What commands share on the way out. Stored text is never read as markup or as terminal escapes."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import click
import msgspec

from somtum.kit import fence

T = TypeVar("T")
_PROGRESS_LINES = 10
_RAW_CONTROL = re.compile("[\x7f-\x9f]")


def json(value: object) -> None:
    text = msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=2).decode()
    click.echo(_RAW_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def line(text: str = "", *, colour: str | None = None, bold: bool = False, dim: bool = False) -> None:
    text = fence.printable(text)
    styled = (colour or bold or dim) and not os.environ.get("NO_COLOR")
    click.echo(click.style(text, fg=colour, bold=bold or None, dim=dim or None) if styled else text)


def progress(text: str) -> None:
    """To stderr, so that stdout stays a result."""
    click.echo(fence.printable(text), err=True)


def tracked(steps: Iterable[T], total: int, doing: str) -> Iterator[T]:
    """Show how far a long job is: as a bar in a terminal, and otherwise as a few lines."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(steps, doing, total, console=Console(stderr=True), transient=True)
        return
    for count, step in enumerate(steps, 1):
        yield step
        if count * _PROGRESS_LINES // total > (count - 1) * _PROGRESS_LINES // total:
            progress(f"{doing}: {count:,} of {total:,}")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. A heading that starts with `>` is set right; one that starts with `*` is the
    column that is cut to fit a terminal. Integers get thousands separators."""
    from rich.cells import cell_len, set_cell_size

    cells = [[heading.lstrip("*>") for heading in headings]]
    cells += [
        [f"{c:,}" if isinstance(c, int) else " ".join(fence.printable(str(c)).split()) for c in row] for row in rows
    ]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(headings))]
    excess = sum(widths) + 2 * (len(widths) - 1) - shutil.get_terminal_size().columns
    for column, heading in enumerate(headings):
        if heading.startswith("*") and excess > 0 and sys.stdout.isatty():
            cut = min(excess, max(widths[column] - 12, 0))
            widths[column], excess = widths[column] - cut, excess - cut

    def fitted(text: str, heading: str, width: int) -> str:
        gap = width - cell_len(text)
        if gap < 0:
            return set_cell_size(text, width - 1) + "…"
        return " " * gap + text if heading.startswith(">") else text + " " * gap

    lines = ["  ".join(map(fitted, row, headings, widths)).rstrip() for row in cells]
    line(lines[0], bold=True)
    if lines[1:]:
        click.echo("\n".join(lines[1:]))


def paragraph(text: str, *, label: str = "", colour: str | None = None) -> None:
    """Wrapped to a terminal's width, and hanging under its label."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for number, part in enumerate(fence.printable(text).splitlines() or [""]):
        first = label if number == 0 else " " * len(label)
        wrapped = textwrap.fill(
            part,
            width,
            initial_indent=first,
            subsequent_indent=" " * len(label),
            break_on_hyphens=False,
            break_long_words=False,
        )
        line(wrapped, colour=colour)
