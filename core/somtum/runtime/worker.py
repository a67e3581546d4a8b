"""The worker: drains the queue, does what is due, and exits. One runs at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from somtum import config, projects, registry
from somtum.config import home
from somtum.kit import files
from somtum.model import SessionEnd
from somtum.sessions import erasing, queue, withheld
from somtum.store import backup, database, ledger
from somtum.text import tokens

_MAX_TRIES = 5
_DAY_NS = 86_400 * 10**9


def _lock(*, wait: bool) -> FileLock:
    return FileLock(home.folder() / "worker.lock", timeout=-1 if wait else 0)


@contextmanager
def holding_lock() -> Iterator[None]:
    """For a command that does a worker's job. A worker that it turned away is woken again afterwards."""
    try:
        with _lock(wait=True):
            yield
    finally:
        if queue.queued():
            queue.wake_worker()


def _queued() -> set[str]:
    return {path.name for path, _ in queue.queued()}


def run(*, wait: bool) -> registry.Failures:
    """Do all waiting work, and return the plugins' failures. Without `wait`, leave it to a running worker."""
    failures: registry.Failures = {}
    tried: set[str] = set()
    while True:
        try:
            with _lock(wait=wait):
                config.load()  # Broken settings stop all work, and lose none.
                database.connect()
                _fetch_vocabulary_daily()
                withheld.note_switches()
                failures |= _drain(tried)
                erasing.exclude_disabled()
                failures |= registry.attempt("somtum_work")[1]
                ledger.count_pending()
                database.shrink()
                backup.take_daily()
        except Timeout:
            return failures
        if not _queued() - tried:  # A hook that came during the work found the lock taken, and left.
            return failures


def _drain(tried: set[str]) -> registry.Failures:
    for event in queue.gone_quiet():
        queue.enqueue(event)
    failures: registry.Failures = {}
    for path, event in queue.queued():
        if path.name in tried:
            continue
        failed = _dispatch(event)
        failures |= failed
        if any(isinstance(error, database.Error) for error in failed.values()):
            tried.add(path.name)  # A full disk or a held lock is not this session's fault, and uses up no try.
        elif failed and path.stem.count("+") < _MAX_TRIES:
            tried.add(path.rename(path.with_stem(f"{path.stem}+")).name)
        else:
            path.unlink()
    return failures


def _dispatch(event: SessionEnd) -> registry.Failures:
    try:
        if event.transcript and not event.compacting and (harness := registry.harnesses().get(event.agent)):
            getattr(harness, "wait_for_transcript", lambda _: None)(Path(event.transcript))
        project = projects.at(event.directory)
        ledger.rename_session(event)
        if queue.is_disabled(event.agent, event.session):
            return {}
        withheld.note_switch(project.id)
        if not project.settings.enabled:
            erasing.ended_while_off(event, project)
            return {}
        erasing.exclude_disabled()
        erasing.exclude_said_while_off(project)
    except Exception as error:  # noqa: BLE001
        home.log_failure(f"in session {event.session}", error)
        return {"worker": error}
    return registry.attempt("somtum_session_end", event=event, project=project)[1]


def _fetch_vocabulary_daily() -> None:
    attempt = home.path("vocabulary.tried")
    stamp = files.stamp(attempt)
    if not tokens.exact() and (stamp is None or time.time_ns() - stamp[0] > _DAY_NS):
        attempt.touch()
        tokens.fetch_vocabulary(timeout=10)
