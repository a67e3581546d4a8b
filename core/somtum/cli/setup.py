"""`init`, `uninstall`, `doctor` and `completion`."""

import sys

import click
from click.shell_completion import get_completion_class
from msgspec.structs import replace

from somtum import config, registry
from somtum.cli import history_setup, import_notes, options, output
from somtum.features.history import consent
from somtum.hookspecs import Harness
from somtum.llm import payers
from somtum.model import Setup, SomtumError
from somtum.reports import doctor
from somtum.runtime import installation
from somtum.search import embeddings
from somtum.text import tokens

_agents = click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="NAME",
    shell_complete=options.completing(registry.harnesses),
    help="Only this agent. Repeatable.",
)
_COLOURS = {"ok": None, "advice": "yellow", "fault": "red"}


def _section(title: str, sentences: list[str]) -> None:
    output.line(title, bold=True)
    for sentence in sentences:
        output.paragraph(sentence, label="  ")


def _each(harnesses: list[Harness], action: str, *, statusline: bool = False) -> None:
    """One agent's broken settings do not stop the others."""
    failures = []
    for harness in harnesses:
        try:
            said = getattr(harness, action)(replace(installation.setup(), statusline=statusline))
        except SomtumError as error:
            failures.append(str(error))
            continue
        _section(harness.title, said or ["Nothing to change."])
    if failures:
        raise SomtumError(" ".join(failures))


@click.command()
@_agents
@click.option(
    "--backend",
    metavar="NAME",
    shell_complete=options.completing(installation.backend_names),
    help="What extracts memories: agent (the default), local (free, finds less), anthropic, openai, …",
)
@click.option(
    "--file-gating", is_flag=True, help="Give the agent a summary when it first reads a file. Summaries cost tokens."
)
@click.option("--statusline", is_flag=True, help="Show costs and limits in the status line, unless you have one.")
@click.option(
    "--resident/--one-shot", default=None, help="Run hooks in the MCP server (faster), or as a new process each time."
)
@options.dry_run
@options.yes
def init_command(
    agents: tuple[str, ...],
    backend: str | None,
    file_gating: bool,
    resident: bool | None,
    statusline: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Set up every agent on this machine, for all your projects. Safe to repeat."""
    harnesses = [registry.harness(name) for name in agents] or [h for h in registry.harnesses().values() if h.present()]
    if backend and backend not in installation.backend_names():
        raise SomtumError(f'No backend is called "{backend}". Choose from: {", ".join(installation.backend_names())}.')
    chosen = config.flattened(config.written(None)).get("extraction.backend")
    extractor = backend or chosen or (payers.AGENT if harnesses else payers.LOCAL)
    _show_plan(harnesses, extractor, file_gating)
    if statusline:
        output.paragraph("Its status line will be added to each agent that can show one and has none.")
    if not consent.is_decided():
        output.paragraph("It can also keep a searchable history of your sessions. That choice comes at the end.")
    setup = replace(installation.setup(), statusline=statusline)
    _show_files(harnesses, setup if resident is None else replace(setup, resident=resident))
    if dry_run:
        return
    options.confirm("Set this up?", yes)

    project, first = options.project(), not installation.installed(or_unreadable=True)
    with config.rolled_back_on_error():
        with installation.changing("extraction.backend", None), config.editing(None) as settings:
            if backend or harnesses:
                settings.setdefault("extraction", {})["backend"] = extractor
            if file_gating:
                settings.setdefault("file_gating", {})["enabled"] = True
            if resident is not None:
                settings.setdefault("hooks", {})["resident"] = resident
        # Repeating init from a shell that holds another key must not change the payer.
        paying = installation.record_payers(None, harnesses, keep=not backend)
    try:
        _each(harnesses, "install", statusline=statusline)
    finally:
        _section("Who pays", paying)
        counted = "Tokens are counted exactly." if tokens.fetch_vocabulary() else _NO_VOCABULARY
        _section("Search and token counts", [embeddings.prepare(project), counted])
        history_setup.ask(yes=yes, first=first)
    import_notes.offer(yes=yes)
    if harnesses:
        output.line("\nTo check it all: somtum doctor\nTo learn from past sessions: somtum backfill")


_NO_VOCABULARY = "tiktoken's vocabulary could not be downloaded, so token counts are estimates for now."


def _show_files(harnesses: list[Harness], setup: Setup) -> None:
    output.line("It will change these files:")
    for harness in harnesses:
        try:
            for path in harness.changed_files(setup):
                output.line(f"  {path}")
        except SomtumError as error:
            output.paragraph(f"Nothing of {harness.title}'s. {error}", label="  ")
    output.line(f"  {setup.home} (Somtum's own settings and data)")


def _show_plan(harnesses: list[Harness], backend: str, file_gating: bool) -> None:
    if harnesses:
        output.paragraph(f"Somtum will add its hooks and tools to {', '.join(each.title for each in harnesses)}.")
    else:
        titles = ", ".join(each.title for each in registry.harnesses().values())
        output.paragraph(f"No agent was found. Install one ({titles}), and run somtum init again.")
    budget = f"at most {config.load().budget.daily_tokens:,} tokens a day"
    how = {
        payers.LOCAL: "by local rules, at no cost",
        payers.AGENT: f"through the agent that ran the session, on that agent's account, with {budget}",
    }
    output.paragraph(f"Memories will be extracted {how.get(backend, f'through {backend}, with {budget}')}.")
    if file_gating and backend != payers.LOCAL:
        output.paragraph("Files that the agents read will be sent there too, to be summarised within that budget.")


@click.command()
@_agents
@options.dry_run
@click.option("-y", "--yes", is_flag=True, expose_value=False, help="Accepted for scripts. It never asks.")
def uninstall_command(agents: tuple[str, ...], dry_run: bool) -> None:
    """Remove what `init` added to the agents. Your memories and settings stay."""
    harnesses = [registry.harness(name) for name in agents] or installation.installed(or_unreadable=True)
    if not harnesses:
        output.line("Somtum is not set up in any agent.")
    elif dry_run:
        output.line(f"Would remove Somtum from {', '.join(harness.title for harness in harnesses)}.")
    else:
        _each(harnesses, "uninstall")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print a completion script. Load it in your shell's start-up file:

    \b
      bash  eval "$(somtum completion bash)"
      zsh   eval "$(somtum completion zsh)"    # after compinit
      fish  somtum completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "somtum", "_SOMTUM_COMPLETE").source())


@click.command()
@options.as_json
def doctor_command(as_json: bool) -> None:
    """Check everything without spending a token. Exits 1 if something is broken."""
    findings = doctor.examine(options.directory())
    if as_json:
        output.json(findings)
    for finding in () if as_json else sorted(findings, key=lambda each: list(_COLOURS).index(each.level)):
        output.paragraph(
            f"{finding.subject}: {finding.message}", label=f"{finding.level:<8}", colour=_COLOURS[finding.level]
        )
        if finding.fix.endswith("."):  # A sentence. A command stays on one line, to be copied.
            output.paragraph(finding.fix, label=f"{'':<8}fix: ")
        elif finding.fix:
            output.line(f"{'':<8}fix: {finding.fix}", bold=True)
    sys.exit(any(finding.level == "fault" for finding in findings))
