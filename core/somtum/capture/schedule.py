"""Which sessions are due, and which are stuck. A hook asks at each session's start, so this imports little."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from somtum import config
from somtum.settings import Settings
from somtum.store import calls, capture_sessions
from somtum.store.capture_sessions import Session

Trouble = Literal["given up", "failing", "held"]
"""`held` sessions have not failed. They wait for budget, or for a payer."""

_SAYING: dict[Trouble, str] = {
    "given up": "given up on, after repeated failures",
    "failing": "not extracted, and will be tried again",
    "held": "waiting to be extracted",
}


class Stuck(Struct, frozen=True):
    trouble: Trouble
    message: str


def capturing(settings: Settings) -> bool:
    return settings.enabled and settings.extraction.enabled


def due() -> list[Session]:
    return capture_sessions.due(time.time(), config.load().budget.daily_tokens, calls.spent_today())


def stuck(unfinished: Iterable[Session]) -> list[Stuck]:
    """Each kind of trouble that these have, with its commonest reason."""
    reasons: dict[Trouble, list[str]] = {trouble: [] for trouble in _SAYING}
    for session in unfinished:
        if session.reason and capturing(config.load(session.project)):
            trouble: Trouble = "given up" if session.state == "failed" else "failing" if session.retry_at else "held"
            reasons[trouble].append(session.reason)
    return [Stuck(trouble, _message(trouble, found)) for trouble, found in reasons.items() if found]


def _message(trouble: Trouble, reasons: list[str]) -> str:
    count = "1 session is" if len(reasons) == 1 else f"{len(reasons):,} sessions are"
    return f"{count} {_SAYING[trouble]}. {Counter(reasons).most_common(1)[0][0]}"
