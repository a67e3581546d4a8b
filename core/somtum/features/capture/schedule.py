"""Which sessions are due, and which are stuck. A hook asks at each session's start, so this imports little."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from somtum import config, projects
from somtum.kit.wording import plural
from somtum.settings import Settings
from somtum.store import calls, stored_sessions
from somtum.store.stored_sessions import Session

Trouble = Literal["given up", "failing", "held"]
"""`held` sessions have not failed. They wait for budget, a payer, the end of a usage limit, or the user's yes."""

_SAYING: dict[Trouble, str] = {
    "given up": "Extraction failed again and again for {}, and was given up.",
    "failing": "Extraction failed for {}, and will be tried again.",
    "held": "Extraction of {} has to wait.",
}


class Stuck(Struct, frozen=True):
    trouble: Trouble
    sessions: list[Session]
    command: str = ""

    @property
    def message(self) -> str:
        count = plural(len(self.sessions), "session")
        commonest = Counter(session.reason for session in self.sessions).most_common(1)[0][0]
        return f"{_SAYING[self.trouble].format(count)} {commonest}"


def capturing(settings: Settings) -> bool:
    return settings.enabled and settings.extraction.enabled


def due() -> list[Session]:
    return stored_sessions.due(time.time(), config.load().budget.daily_tokens, calls.spent_today())


def command_in(reason: str) -> str:
    _, found, arguments = reason.rpartition(": somtum ")
    return f"somtum {arguments}" if found else ""


def stuck(unfinished: Iterable[Session]) -> list[Stuck]:
    """Held sessions are grouped by the command that lets them go on."""
    found: dict[tuple[Trouble, str], list[Session]] = {}
    for session in unfinished:
        if session.reason and capturing(projects.settings(session.project)):
            failing = session.retry_at and not session.paused
            trouble: Trouble = "given up" if session.state == "failed" else "failing" if failing else "held"
            found.setdefault((trouble, command_in(session.reason) if trouble == "held" else ""), []).append(session)
    return [Stuck(trouble, sessions, command) for (trouble, command), sessions in found.items()]
