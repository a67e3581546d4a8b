"""Install Somtum into agents, and record who pays for extraction."""

from somtum import config, registry
from somtum.config import home
from somtum.hookspecs import Harness
from somtum.llm import payers
from somtum.model import Setup, SomtumError


def setup() -> Setup:
    """Hooks are installed for all projects, so a feature that any project has switched on counts."""
    saves_outputs = any(config.load(project).large_outputs.enabled for project in (None, *config.projects()))
    return Setup(
        command=home.command(),
        home=home.path(),
        resident=config.load().hooks.resident,
        outputs=home.path("outputs") if saves_outputs else None,
    )


def installed(*, or_unreadable: bool = False) -> list[Harness]:
    """An agent whose settings do not parse cannot be changed, so it is usually left out, for `doctor` to report."""
    found = []
    for harness in registry.harnesses().values():
        try:
            found += [harness] if harness.installed() else []
        except SomtumError:
            found += [harness] if or_unreadable else []
    return found


def backend_names() -> list[str]:
    return [payers.AGENT, payers.LOCAL, *registry.backends()]


def refresh(before: Setup) -> list[str]:
    """Install again wherever Somtum is installed, if a change of settings calls for it."""
    now = setup()
    return [sentence for harness in installed() for sentence in harness.install(now)] if now != before else []


def record_payers(project: str | None, harnesses: list[Harness], *, keep: bool = False) -> list[str]:
    """Record who pays for the chosen backend, and say so. With `agent`, that is each of these agents.

    With `keep`, a payer that is already recorded stays.
    """
    settings = config.load(project)

    def record(name: str) -> str:
        if name == payers.LOCAL:
            return "Extraction is local: it calls no model, and nobody pays."
        known = settings.payers.get(name) if keep else None
        said = payers.describe(name, known) if known else payers.record(name, project)
        try:
            payers.resolve(name, config.load(project))
        except payers.NotNowError as error:
            return f"{said} Its work waits for now: {error}"
        return said

    if settings.extraction.backend != payers.AGENT:
        return [record(settings.extraction.backend)]
    said = []
    for harness in harnesses:
        try:
            said.append(record(harness.backend or payers.LOCAL))
        except SomtumError as error:
            said.append(f"{harness.title}'s sessions will wait: {error}")
    return said or ["Each session is extracted through its own agent. None is set up yet: somtum init"]
