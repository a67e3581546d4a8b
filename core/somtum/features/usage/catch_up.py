"""Keep sessions' outlines up to date for a command, since without `init` no worker will.

A command reads a few small sessions itself. It leaves more to a background process, which calls no model.
"""

import sys
from collections.abc import Iterable, Iterator

from somtum.config import home
from somtum.kit import files
from somtum.sessions import counting
from somtum.store import database
from somtum.store import usage as stored
from somtum.store.usage import Session

FEW, FEW_BYTES = 25, 5_000_000
"""Reading so much takes about as long as starting a process."""


def scan(progress: counting.Progress = iter) -> list[str]:
    """As `counting.scan`, and see that what is new gets its outline."""
    database.connect()
    before, unread = stored.changes_not_outlined(), counting.scan(progress)
    if stored.changes_not_outlined() != before:
        if len(waiting := stored.outdated(FEW + 1)) > FEW or sum(map(_bytes, waiting)) > FEW_BYTES:
            _start_in_background()
        else:
            from somtum.features.usage import sessions

            sessions.keep_outlines(waiting)
    return unread


def behind(project: str | None, since: float, until: float | None) -> list[Session]:
    """The sessions of a period whose outlines are not up to date. The newest come first."""
    waiting = stored.outdated()
    sums = stored.sums(("session",), project, since, until, among=[session.number for session in waiting])
    in_period = {each.key[0] for each in sums}
    return [session for session in waiting if session.number in in_period]


def run(waiting: Iterable[Session]) -> Iterator[Session]:
    """Keep each one's outline and causes, and yield it when that is done."""
    from somtum.features.usage import sessions, why

    for session in waiting:
        sessions.keep_outlines([session])
        why.prepare(session)
        yield session


def main() -> None:
    """The background process. It starts with the oldest sessions, which their agents delete first."""
    from filelock import FileLock

    with FileLock(home.path("usage.lock")):
        database.connect()
        for _ in run(reversed(stored.outdated())):
            pass


def _bytes(session: Session) -> int:
    return sum(stamp[1] for stamp in map(files.stamp, stored.files(session.number, subagents=False)) if stamp)


def _start_in_background() -> None:
    from somtum.kit import processes

    processes.detach([sys.executable, "-P", "-m", __package__], home.path(), home.child_environ())
