"""Decide which turns are withheld: said while Somtum was off or before a reset, disabled, or purged."""

import contextlib
import time

from somtum import config, projects
from somtum.config import home
from somtum.kit import files
from somtum.kit.jsonl import identity
from somtum.model import SomtumError, Turn
from somtum.store import withheld as stored

_CLOCK_STEP = 0.001
"""Transcripts round their times down to the millisecond."""


def turn_key(turn: Turn) -> str:
    """An edit may keep a turn's id, so what was said is part of its identity. Agents trim old results in place."""
    return identity(turn.key, turn.kind, turn.command if turn.kind == "result" else turn.text)


def cursor_key(turn: str) -> int:
    """60 bits of a `turn_key`. The cursor stores nothing else, so this must not change."""
    return int(turn[:15], 16)


def note_switch(project: str | None) -> None:
    """Record a change of `enabled` or `extraction.enabled`, in a project or globally.

    It is dated by the settings file, which users edit.
    """
    scope, settings = project or stored.EVERYWHERE, projects.settings(project)
    switches: dict[stored.Reason, bool] = {"off": settings.enabled, "extraction": settings.extraction.enabled}
    were_off = stored.switched_off(scope)
    for reason, enabled in switches.items():
        if (reason in were_off) == enabled:
            stamp, now = files.stamp(home.path("config.yaml")), time.time()
            stored.switch(scope, reason, min(stamp[0] / 1e9, now) if stamp else now, off=not enabled)


def _periods(project: str, reason: stored.Reason, *, inherits: bool) -> list[tuple[float, float]]:
    outer = (stored.EVERYWHERE, *projects.above(project)) if inherits else ()
    return [period for scope in (project, *outer) for period in stored.periods(scope, reason)]


def note_switches() -> None:
    """In every project, and globally."""
    for project in (None, *(each.id for each in projects.known())):
        with contextlib.suppress(SomtumError):  # Its settings are broken.
            note_switch(project)


class Filter:
    """Judges one transcript's turns, in order."""

    def __init__(self, project: str, *, before_reset: bool, unasked: bool) -> None:
        self._project = project
        note_switch(project)
        note_switch(None)
        own = config.written(project)
        self._off = _periods(project, "off", inherits="enabled" not in own)
        inherits = "enabled" not in (own.get("extraction") or {})
        self._uncaptured = _periods(project, "extraction", inherits=inherits) if unasked else []
        self._reset = [] if before_reset else stored.periods(project, "reset")
        self._by_key = stored.any_excluded()
        self._said_while_off: list[str] = []
        self.in_exchange: stored.Reason | None = None
        """Why the latest prompt is withheld. The work on it is withheld too, whenever that was done."""

    @property
    def has_rules(self) -> bool:
        return bool(self._off or self._uncaptured or self._reset or self._by_key)

    def withholds(self, turn: Turn) -> bool:
        if not self.has_rules:
            return False
        key = turn_key(turn)
        reason = self._reason(turn, key)
        if turn.kind in ("prompt", "relayed") and not turn.subagent:
            self.in_exchange = reason
        reason = reason or self.in_exchange
        if self._by_key and stored.is_excluded(key):
            return True
        if reason == "off":
            self._said_while_off.append(key)
        return reason is not None

    def _reason(self, turn: Turn, key: str) -> stored.Reason | None:
        """A turn with no time may be from any."""
        if any(since <= turn.at < until - _CLOCK_STEP or not turn.at for since, until in self._off):
            return "off"
        if any(since <= turn.at < until - _CLOCK_STEP for since, until in self._uncaptured):
            return "extraction"
        if any(turn.at < until - _CLOCK_STEP for _, until in self._reset):
            return "reset"
        return "reset" if self._reset and stored.was_reset(self._project, cursor_key(key)) else None

    def finish(self) -> None:
        """A fork may give its copies new times, so what was said while off is also recorded by key."""
        stored.exclude(self._said_while_off)
