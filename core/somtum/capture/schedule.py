"""Which sessions are due. A hook asks this at each session's start, so it imports little."""

import time

from somtum import config
from somtum.store import calls, capture_sessions
from somtum.store.capture_sessions import Session


def due() -> list[Session]:
    return capture_sessions.due(time.time(), config.load().budget.daily_tokens, calls.spent_today())
