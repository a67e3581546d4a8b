"""`search`, `explain` and `reindex`."""

import sys
from typing import get_args

import click

from somtum import registry
from somtum.cli import browse, options, output
from somtum.kit.wording import plural
from somtum.memory.lookup import Listed
from somtum.memory.visibility import View
from somtum.settings import Strategy


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(1, 1000), default=8, metavar="N", help="How many to list. The default is 8.")
@click.option("--strategy", type=click.Choice(get_args(Strategy)), help="For this search. `index` spends tokens.")
@options.as_json
def search_command(query: tuple[str, ...], k: int, strategy: Strategy | None, as_json: bool) -> None:
    """Find memories, best first. Every word is taken literally; put -- before one that starts with a dash."""
    from somtum.memory import searching

    project = options.project()
    results, view = searching.search(project, " ".join(query), k=k, strategy=strategy), View(project)
    listing = [Listed(match.memory, view.short_id(match.memory.id), match.visibility) for match in results.matches]
    if as_json:
        scores = (round(match.score, 4) for match in results.matches)
        output.json([browse.listed_json(each) | {"score": next(scores)} for each in listing])
    elif listing:
        browse.table(listing)
    else:
        output.line("No memory matches.")
    for note in results.notes:
        output.progress(note)


@click.command()
@click.argument("prompt", nargs=-1, required=True)
@click.option("--agent", metavar="NAME", help="As this agent would get it, given its instructions file and its limits.")
@options.as_json
def explain_command(prompt: tuple[str, ...], agent: str | None, as_json: bool) -> None:
    """Show which memories a prompt would get in a new session, which it would not, and why.

    Nothing is recorded. With `-`, the prompt is read from stdin.
    """
    from somtum.features.recall import explanation

    project = options.project()
    text = sys.stdin.read() if prompt == ("-",) else " ".join(prompt)
    explained = explanation.explain(project, text, registry.harness(agent) if agent else None)
    if as_json:
        return output.json(explained)
    view = View(project)
    for added, heading in ((True, "Would add"), (False, "Would not add")):
        verdicts = [each for each in explained.memories if each.added == added]
        if verdicts or added:
            output.line(heading if verdicts else "Would add nothing.", bold=True)
        for each in verdicts:
            label = f"  {view.short_id(each.memory.id)}  "
            output.paragraph(each.memory.title, label=label)
            score = f" (score {each.score:.2f})" if each.score else ""
            output.paragraph(each.reason + score, label=" " * len(label), colour="green" if added else "yellow")
    for note in explained.notes:
        output.paragraph(note)
    return None


@click.command()
@options.as_json
def reindex_command(as_json: bool) -> None:
    """Fetch the embedding model if it is missing, and make the word index and this project's vectors anew."""
    from somtum.search import embeddings, strategies
    from somtum.store import memories

    project = options.project()
    status = embeddings.rebuild(project)
    count = sum(number for kind, number in memories.counts(project.id).items() if kind != "forgotten")
    if as_json:
        output.json({"memories": count, "strategy": strategies.choose(project.settings).basis, "status": status})
    else:
        output.paragraph(f"Indexed {plural(count, 'memory', 'memories')}. {status}")
