"""`search` and `reindex`."""

from typing import get_args

import click

from somtum.cli import browse, options, output
from somtum.kit.wording import plural
from somtum.memory.lookup import Listed
from somtum.memory.visibility import View
from somtum.settings import Strategy


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(1, 1000), default=8, metavar="N", help="How many to list. The default is 8.")
@click.option(
    "--strategy", type=click.Choice(get_args(Strategy)), help="How to search. `index` asks a model, which costs tokens."
)
@options.as_json
def search_command(query: tuple[str, ...], k: int, strategy: Strategy | None, as_json: bool) -> None:
    """Find memories, best first. Every word is taken literally; put -- before one that starts with a dash."""
    from somtum.memory import finding, searching

    project = options.project()
    text, view = " ".join(query), View(project)
    results = searching.search(project, text, k=k, strategy=strategy)
    is_one_word = len(text.split()) == 1 and not strategy and project.settings.retrieval.strategy != "index"
    matches = finding.literal_first(project, text, results.matches, k) if is_one_word else results.matches
    listing = [Listed(match.memory, view.short_id(match.memory.id), match.visibility) for match in matches]
    if as_json:
        scores = (round(match.score, 4) for match in matches)
        output.json([browse.listed_json(each) | {"score": next(scores)} for each in listing])
    elif listing:
        browse.table(listing)
    else:
        output.line("No memory matches.")
    for note in results.notes:
        output.progress(note)


@click.command()
@options.as_json
def reindex_command(as_json: bool) -> None:
    """Download the embedding model if it is missing, and rebuild this project's search indexes."""
    from somtum.features.recall import indexing
    from somtum.search import embeddings, strategies
    from somtum.store import memories

    project = options.project()
    indexing.rebuild()
    status = embeddings.rebuild(project)
    count = sum(number for kind, number in memories.counts(project.id).items() if kind != "forgotten")
    if as_json:
        output.json({"memories": count, "strategy": strategies.choose(project.settings).basis, "status": status})
    else:
        output.paragraph(f"Indexed {plural(count, 'memory', 'memories')}. {status}")
