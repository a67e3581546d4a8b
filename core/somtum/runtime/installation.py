"""Install Somtum into agents, and record who pays for extraction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from somtum import config, registry
from somtum.config import home
from somtum.hookspecs import Harness
from somtum.llm import payers
from somtum.model import Setup, SomtumError
from somtum.settings import Allowed, Settings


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


def who_pays(name: str, settings: Settings, allowed: Allowed | None = None) -> str:
    """For a backend whose payer is recorded."""
    if name == payers.LOCAL:
        return "Extraction is local: it calls no model, and nobody pays."
    payer = (allowed and allowed.payer) or settings.payers[name]
    said = payers.describe(name, payer, None if allowed else settings.extraction.model)
    try:
        payers.resolve(name, settings, allowed)
    except payers.NotNowError as error:
        return f"{said} Its work waits for now: {error}"
    return f"{said} {advice}" if (advice := payers.hidden_key(name, payer)) else said


@contextmanager
def changing(key: str, project: str | None) -> Iterator[None]:
    """Around a change of this setting: keep each model and endpoint with the backend that it was set for."""
    if key == "extraction.backend":
        _mark_owners(project, config.owner)
    elif key in ("extraction.model", "extraction.base_url"):
        backend = config.load(project).extraction.backend
        with config.editing(project) as settings:
            if (extraction := settings.get("extraction", {})).pop("set_for", backend) != backend:
                extraction.update(model=None, base_url=None)
    yield
    if key in ("extraction.backend", "extraction.model", "extraction.base_url"):
        _mark_owners(project, lambda _, backend: None if backend in (payers.AGENT, payers.LOCAL) else backend)


def _mark_owners(project: str | None, owner: Callable[[config.Tree, str], str | None]) -> None:
    """Global values that no backend has yet go to this project's, since it uses them."""
    for layer, seen_from in dict.fromkeys([*((each, each) for each in (None, *config.projects())), (None, project)]):
        written = config.written(layer).get("extraction")
        if isinstance(written, dict) and written.keys() & {"model", "base_url"} and "set_for" not in written:
            backend = config.written(seen_from).get("extraction", {}).get("backend") or config.global_backend()
            with config.editing(layer, check=False) as settings:
                settings["extraction"]["set_for"] = owner(written, backend)


def record_payers(project: str | None, harnesses: list[Harness], *, keep: bool = False) -> list[str]:
    """Record who pays for the chosen backend, and say so. With `agent`, that is each of these agents.

    With `keep`, a payer that is already recorded stays.
    """
    settings = config.load(project)

    def record(name: str) -> str:
        if name != payers.LOCAL and not (keep and name in settings.payers):
            payers.record(name, project)
        return who_pays(name, config.load(project))

    if settings.extraction.backend != payers.AGENT:
        return [record(settings.extraction.backend)]
    said = []
    for harness in harnesses:
        try:
            said.append(record(harness.backend or payers.LOCAL))
        except SomtumError as error:
            said.append(f"{harness.title}'s sessions will wait: {error}")
    return said or ["Each session is extracted through its own agent. None is set up yet: somtum init"]
