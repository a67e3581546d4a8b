"""When summaries are due, and how long they are kept."""

import time

from somtum.store import summaries

_PAUSE = 3600
_KEPT_DAYS = 90
_WANTED_DAYS = 7


def is_due() -> bool:
    """Whether to wake a worker just for this. A file that was tried in vain is not worth that at every session."""
    return any(each.tried_at + _PAUSE <= time.time() for each in summaries.waiting())


def expire() -> None:
    summaries.expire(time.time() - _KEPT_DAYS * 86_400, time.time() - _WANTED_DAYS * 86_400)
