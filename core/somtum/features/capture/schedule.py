"""Which sessions are due, and which are stuck. A hook asks at each session's start, so this imports little."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from somtum import config
from somtum.kit.wording import plural
from somtum.settings import Settings
from somtum.store import calls, stored_sessions
from somtum.store.stored_sessions import Session

Trouble = Literal["given up", "failing", "held"]
"""`held` sessions have not failed. They wait for budget, or for a payer."""

_SAYING: dict[Trouble, str] = {
    "given up": "Extraction failed again and again for {}, and was given up.",
    "failing": "Extraction failed for {}, and will be tried again.",
    "held": "Extraction of {} has to wait.",
}


class Stuck(Struct, frozen=True):
    trouble: Trouble
    sessions: list[Session]

    @property
    def message(self) -> str:
        count = plural(len(self.sessions), "session")
        commonest = Counter(session.reason for session in self.sessions).most_common(1)[0][0]
        return f"{_SAYING[self.trouble].format(count)} {commonest}"


def capturing(settings: Settings) -> bool:
    return settings.enabled and settings.extraction.enabled


def due() -> list[Session]:
    return stored_sessions.due(time.time(), config.load().budget.daily_tokens, calls.spent_today())


def stuck(unfinished: Iterable[Session]) -> list[Stuck]:
    found: dict[Trouble, list[Session]] = {trouble: [] for trouble in _SAYING}
    for session in unfinished:
        if session.reason and capturing(config.load(session.project)):
            trouble: Trouble = "given up" if session.state == "failed" else "failing" if session.retry_at else "held"
            found[trouble].append(session)
    return [Stuck(trouble, sessions) for trouble, sessions in found.items() if sessions]
