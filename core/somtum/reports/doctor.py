"""The checks of `doctor` that belong to no feature, and the findings of all the features."""

import contextlib
import difflib
import shlex
import stat
import sys
from pathlib import Path

from somtum import config, projects, registry
from somtum.config import home
from somtum.hookspecs import Harness, Project
from somtum.model import Finding, SomtumError
from somtum.reports import stats
from somtum.runtime import installation, repair
from somtum.store import database
from somtum.text import tokens

BREAKEVEN = 1.5
ENOUGH_MEMORIES = 20


def examine(directory: Path) -> list[Finding]:
    """Everything. The rest cannot be checked while the database or the settings are broken."""
    try:
        if problem := repair.problem():
            return [Finding("fault", "database", f"{home.path('somtum.db')} is damaged: {problem}.", "somtum repair")]
    except (*database.Error, OSError) as error:
        fix = "Check the disk, its permissions, and which programs have the file open."
        return [Finding("fault", "database", f"{home.path('somtum.db')}: {error}.", fix)]
    except SomtumError as error:
        message, _, fix = str(error).rpartition(". ")
        return [Finding("fault", "database", f"{message}.", fix)]
    try:
        project = projects.at(directory)
        config.load(project.id)
    except config.InvalidSettingError as error:
        return [Finding("fault", "settings", str(error).removesuffix(f" {error.fix}"), error.fix)]
    except SomtumError as error:
        return [_broken_settings(error)]
    return [Finding("ok", "database", f"{home.path('somtum.db')} is intact."), *findings(project)]


def findings(project: Project, *, quick: bool = False) -> list[Finding]:
    """With `quick`, no agent or hook is run."""
    answers, failures = registry.attempt("somtum_doctor", project=project)
    broken = registry.broken | {name: type(error).__name__ for name, error in failures.items()}
    return [
        *([] if quick else _agents(project)),
        *_privacy(),
        *_contradictions(project),
        *_unknown_agents(project),
        _vocabulary(),
        *answers,
        *([] if quick else _breakeven(project)),
        *(
            Finding("fault", "plugin", f"{name} failed: {why}", "Upgrade or uninstall it.")
            for name, why in broken.items()
        ),
    ]


def _broken_settings(error: SomtumError) -> Finding:
    path = home.path("config.yaml")
    message = f"{str(error).rstrip('.')}. Or set the file aside, and run init again."
    return Finding("fault", "settings", message, shlex.join(["mv", str(path), f"{path}.broken"]))


def _agents(project: Project) -> list[Finding]:
    with contextlib.chdir(project.root):  # An agent also reads the settings of the project that it starts in.
        found = [finding for harness in registry.harnesses().values() for finding in _agent(harness)]
    return found or [Finding("advice", "agents", "No agent was found. Install one, then set it up.", "somtum init")]


def _agent(harness: Harness) -> list[Finding]:
    try:
        if harness.installed():
            return harness.check(installation.setup())
        if harness.present():
            return [
                Finding("advice", harness.title, "Somtum is not set up in it.", f"somtum init --agent {harness.name}")
            ]
    except Exception as error:  # noqa: BLE001 - a harness is a plugin
        return [Finding("fault", harness.title, str(error), f"somtum init --agent {harness.name}")]
    return []


def _privacy() -> list[Finding]:
    path = home.path("somtum.db")
    if sys.platform != "win32" and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return [
            Finding(
                "fault",
                "privacy",
                "Other users can read the database.",
                shlex.join(["chmod", "-R", "go=", str(home.path())]),
            )
        ]
    return []


def _contradictions(project: Project) -> list[Finding]:
    settings = project.settings
    extraction, injection = settings.extraction, settings.injection
    local = extraction.backend == "local"
    # Each is a condition, what it means, and the setting to take back.
    rules = [
        (not settings.enabled, "Somtum is switched off, so nothing is added or captured.", "enabled"),
        (injection.enabled and not injection.k, "Injection is on, but injection.k is 0.", "injection.k"),
        (
            injection.enabled and injection.max_chars < 200,
            "injection.max_chars leaves no room for a memory.",
            "injection.max_chars",
        ),
        (
            extraction.enabled and not local and settings.budget.daily_tokens < 3000,
            "The daily budget is too small for any extraction.",
            "budget.daily_tokens",
        ),
        (
            extraction.base_url and extraction.backend in ("local", "agent"),
            f"extraction.base_url does nothing with the {extraction.backend} backend.",
            "extraction.base_url",
        ),
        (
            extraction.model and extraction.backend == "agent" and len(installation.installed()) > 1,
            "extraction.model names one model, but each agent extracts through its own vendor.",
            "extraction.model",
        ),
    ]
    return [
        Finding("advice", "settings", message, f"somtum config unset {key}{_scope(key, project)}")
        for holds, message, key in rules
        if holds
    ]


def _unknown_agents(project: Project) -> list[Finding]:
    """The fix keeps a list, since taking the setting back would give the memories to every agent."""
    named, known = project.settings.privacy.agents or (), list(registry.harnesses())
    if not (unknown := [name for name in named if name not in known]):
        return []
    meant = ",".join(close for name in named for close in difflib.get_close_matches(name.lower(), known, n=1))
    fix = f"somtum config set privacy.agents {shlex.quote(meant or '[]')}{_scope('privacy.agents', project)}"
    return [Finding("advice", "settings", f'privacy.agents names "{unknown[0]}", which does not exist.', fix)]


def _scope(key: str, project: Project) -> str:
    return "" if key in config.flattened(config.written(project.id)) else " --global"


def _vocabulary() -> Finding:
    if tokens.exact():
        return Finding("ok", "vocabulary", "The tokens that Somtum adds are counted exactly.")
    return Finding(
        "advice", "vocabulary", "tiktoken's vocabulary is missing, so token counts are estimates.", "somtum init"
    )


def _breakeven(project: Project) -> list[Finding]:
    report = stats.report(project.id, 0)
    ratio, own = report.estimate.breakeven, report.ledger
    if (
        ratio is None
        or ratio >= BREAKEVEN
        or not own.extraction.tokens
        or project.settings.extraction.backend == "local"
    ):
        return []
    message = f"Memories have saved an estimated {ratio:.1f} tokens for each that Somtum spent. The aim is {BREAKEVEN}."
    if report.active_memories < ENOUGH_MEMORIES:
        message += f" That is expected with fewer than about {ENOUGH_MEMORIES} memories."
    return [
        Finding(
            "advice",
            "breakeven",
            f"{message} To spend nothing, use the local backend, which finds less.",
            "somtum config set extraction.backend local",
        )
    ]
