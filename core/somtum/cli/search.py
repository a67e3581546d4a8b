"""`search`, `explain` and `reindex`."""

import click
import msgspec

from somtum.cli import options, output


@click.command()
@click.argument("query")
@click.option("-k", type=click.IntRange(1), default=8)
@options.as_json
def search_command(query: str, k: int, as_json: bool) -> None:
    """Find memories."""
    from somtum.recall import searching

    results = searching.search(options.project(), query, k=k)
    if as_json:
        output.json([msgspec.structs.asdict(match.memory) | {"score": match.score} for match in results.matches])
    else:
        output.table(("id", "*title"), ((match.memory.id[:8], match.memory.title) for match in results.matches))
