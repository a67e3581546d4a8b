"""`lessons list`, `match` and `check`."""

import click

from somtum import registry
from somtum.cli import options, output
from somtum.features.lessons import folders, reports
from somtum.kit.wording import plural


@click.group()
def lessons_command() -> None:
    """List, try and check lessons: Markdown files that are added to an agent's context when they match."""


@lessons_command.command("list")
@options.as_json
def list_lessons(as_json: bool) -> None:
    """List the lessons that this project can get."""
    project = options.project()
    lessons = reports.listed(project)
    if as_json:
        output.json(lessons)
    elif lessons:
        rows = [(each.path, each.status, each.tokens) for each in lessons]
        output.table(["*Lesson", "Status", ">~Tokens"], rows)
    else:
        output.line("No lessons yet. They are looked for in:")
        for folder in folders.of(project):
            output.line(f"  {folder.path}")


@lessons_command.command()
@click.argument("prompt")
@click.option("--tool", "tools", multiple=True, metavar="NAME", help="As if this tool was used: shell, patch, save…")
@click.option("--agent", metavar="NAME", help="Use this agent's budget. By default, the first agent that is set up.")
@options.as_json
def match(prompt: str, tools: tuple[str, ...], agent: str | None, as_json: bool) -> None:
    """Show what a prompt would get in a new session. Records nothing."""
    project = options.project()
    agents = registry.harnesses()
    agent = agent or next((name for name, harness in agents.items() if harness.installed()), next(iter(agents)))
    trial = reports.trial(project, agent, prompt, tools)
    if not (project.settings.enabled and project.settings.lessons.enabled and project.settings.injection.enabled):
        output.progress("Lessons are switched off here, so none is added. See: somtum config get")
    if as_json:
        output.json(trial)
    elif not trial.lessons:
        output.line("No lesson matches. See what they match on: somtum lessons list --json")
    else:
        rows = [
            (
                f"{each.score:g}",
                each.tokens,
                "added" if each.added else "dropped",
                each.path,
                ", ".join(each.matched_by),
            )
            for each in trial.lessons
        ]
        output.table([">Score", ">~Tokens", "Status", "Lesson", "*Matched by"], rows)
        added = sum(each.added for each in trial.lessons)
        limit = f", {trial.max_bytes:,} bytes a hook" if trial.max_bytes else ""
        output.line(
            f"\n{added:,} added, {len(rows) - added:,} dropped ({agent}: {trial.budget_tokens:,} tokens{limit})."
        )


@lessons_command.command()
@options.as_json
@click.pass_context
def check(context: click.Context, as_json: bool) -> None:
    """List broken lessons. Exits 1 if there is one."""
    project = options.project()
    problems, count = reports.problems(project), len(reports.listed(project))
    if as_json:
        output.json({"lessons": count, "problems": problems})
    else:
        for each in problems:
            output.line(f"{each.path}\n  {each.problem}")
        output.line(f"{plural(count, 'lesson')} read, {plural(len(problems), 'problem')}.")
    context.exit(1 if problems else 0)
