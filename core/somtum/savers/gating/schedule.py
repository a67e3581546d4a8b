"""When a waiting file may be tried, and how long summaries are kept."""

import time

from somtum.store import summaries
from somtum.store.summaries import Wanted

_PAUSE = 3600
_KEPT_DAYS = 90
_WANTED_DAYS = 7


def ready() -> list[Wanted]:
    """One whose call failed sits out a pause, since each try is paid for."""
    return [each for each in summaries.waiting() if each.tried_at + _PAUSE * each.failures <= time.time()]


def is_due() -> bool:
    """Whether to wake a worker just for this. One that could not start is not worth that at every session."""
    return any(each.tried_at + _PAUSE <= time.time() for each in ready())


def expire() -> None:
    summaries.expire(time.time() - _KEPT_DAYS * 86_400, time.time() - _WANTED_DAYS * 86_400)
