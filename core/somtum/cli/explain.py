"""`brief` and `explain`."""

import sys

import click

from somtum import registry
from somtum.cli import options, output
from somtum.memory.visibility import View
from somtum.reports import explain

_agent = click.option(
    "--agent", metavar="NAME", help="As this agent would get it. The default is the first that is set up."
)
_WHEN = {"start": "at the start", "prompt": "with the prompt", "file": "with the file", "command": "after the command"}


@click.command()
@_agent
@options.as_json
def brief_command(agent: str | None, as_json: bool) -> None:
    """Show what a new session would be given at its start, and its size. Nothing is recorded."""
    from somtum.text import tokens

    project = options.project()
    explained = explain.explain(project, harness=registry.harness(agent) if agent else None)
    size, cap = tokens.count(explained.text), project.settings.injection.brief_tokens
    if as_json:
        sizes = {"tokens": size, "estimated": not tokens.exact(), "brief_tokens": cap}
        return output.json({name: getattr(explained, name) for name in ("agent", "text", "memories", "notes")} | sizes)
    for line in explained.text.splitlines() or ["A new session would be given nothing."]:
        output.line(line)
    if size:
        rest = f" The first prompt adds the titles nearest to it, up to {cap:,} in all (injection.brief_tokens)."
        output.line("")
        output.paragraph(f"{'' if tokens.exact() else 'About '}{size:,} tokens in {explained.agent}.{rest * bool(cap)}")
    for verdict in (each for each in explained.memories if not each.added):
        output.paragraph(f"{verdict.memory.title} ({verdict.reason})", label="Left out: ", colour="yellow")
    for note in explained.notes:
        output.paragraph(note)
    return None


@click.command()
@click.argument("prompt", nargs=-1)
@click.option("--file", "files", multiple=True, type=click.Path(), help="The agent then opens this file.")
@click.option("--command", default="", help="The agent then runs this command.")
@click.option("--error", default="", help="A command fails with this output.")
@_agent
@options.as_json
def explain_command(
    prompt: tuple[str, ...], files: tuple[str, ...], command: str, error: str, agent: str | None, as_json: bool
) -> None:
    """Show what a new session would get at each moment, what it would not, and why.

    Nothing is recorded. With `-`, the prompt is read from stdin.
    """
    if not (prompt or files or command or error):
        raise click.UsageError("Give a prompt, --file, --command or --error. For the start alone: somtum brief")
    project = options.project()
    explained = explain.explain(
        project,
        sys.stdin.read() if prompt == ("-",) else " ".join(prompt),
        registry.harness(agent) if agent else None,
        files=options.project_files(project, files),
        command=command,
        error=error,
    )
    if as_json:
        return output.json(explained)
    view = View(project)
    for moment in dict.fromkeys(each.name for each in explained.moments):
        _part(explained, view, f"Would add {_WHEN[moment]}", moment)
    if not explained.text:
        output.line("Would add nothing.", bold=True)
    _part(explained, view, "Would not add", None)
    for note in explained.notes:
        output.paragraph(note)
    return None


def _part(explained: explain.Explanation, view: View, heading: str, moment: str | None) -> None:
    """What is added at a moment. With none, what is left out."""
    verdicts = [each for each in explained.memories if (each.moment if each.added else None) == moment]
    others = [each for each in explained.others if (each.moment if each.added else None) == moment]
    if verdicts or others:
        output.line(heading, bold=True)
    for reason in dict.fromkeys(each.reason for each in verdicts):
        output.paragraph(reason, label="  ", colour="green" if moment else "yellow")
        for each in (each for each in verdicts if each.reason == reason):
            score = f" (score {each.score:.2f})" if each.score else ""
            output.paragraph(each.memory.title + score, label=f"    {view.short_id(each.memory.id)}  ")
    for other in others:
        output.paragraph(other.label + ("" if moment else " (no room left)"), label=f"  {other.section}  ")
