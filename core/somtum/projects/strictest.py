"""Carry settings from one project to another, so that nothing that either had switched off comes on."""

from functools import reduce
from typing import Any

import msgspec

from somtum import config, projects
from somtum.config import Tree
from somtum.settings import Settings

_SWITCHES = (
    "enabled",
    "extraction.enabled",
    "injection.enabled",
    "cache.enabled",
    "history.enabled",
    "history.across_routes",
)
_HIDING = ("privacy.redact_patterns", "file_gating.exclude_globs")
_DESTINATION = ("extraction.backend", "extraction.base_url")


def keep(source: str, target: str) -> None:
    """Make the target at least as strict as the source."""
    _write(target, _stricter(projects.settings(source), projects.settings(target)))


def combine(source: str, target: str) -> None:
    """As `keep`, and the target also takes what only the source has set, apart from who extracts and pays."""
    theirs, ours = projects.settings(source), projects.settings(target)
    changes = _stricter(theirs, ours)
    carried = {key: value for key, value in config.written(source).items() if key not in ("extraction", "payers")}
    if config.written(target).get("sync", {}).get("remote"):
        carried.pop("sync", None)
    before = _flat(ours)
    for key in (*_SWITCHES, "privacy.agents", *_HIDING):  # What the source has loosened stays as it is here.
        if key in config.flattened(carried):
            changes.setdefault(key, before[key])
    if any(_flat(theirs)[key] != before[key] for key in _DESTINATION):
        changes["extraction.backend"] = "local"  # Neither one's sessions may go to the other's vendor unasked.
    _write(target, changes, carried)


def _flat(settings: Settings) -> Tree:
    return config.flattened(msgspec.json.decode(msgspec.json.encode(settings)))


def _stricter(source: Settings, target: Settings) -> Tree:
    theirs, ours = _flat(source), _flat(target)
    wanted: Tree = {key: ours[key] and theirs[key] for key in _SWITCHES}
    wanted |= {key: list(dict.fromkeys(ours[key] + theirs[key])) for key in _HIDING}
    if source.privacy.agents is not None:
        wanted["privacy.agents"] = [agent for agent in source.privacy.agents if target.privacy.allows(agent)]
    return {key: value for key, value in wanted.items() if value != ours[key]}


def _write(project: str, changes: Tree, under: Tree | None = None) -> None:
    if changes or under:
        with config.editing(project) as settings:
            settings.update(config.overlaid(under or {}, settings))
            for key, value in changes.items():
                *groups, name = key.split(".")
                group: dict[str, Any] = reduce(lambda tree, part: tree.setdefault(part, {}), groups, settings)
                group[name] = value
