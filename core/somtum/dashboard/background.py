"""Keep the store up to date while the dashboard runs, so that no page has to."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from somtum.config import home
from somtum.dashboard import periods
from somtum.features.history import indexing, plugin
from somtum.features.usage import sessions, why
from somtum.kit import files
from somtum.sessions import counting
from somtum.store import usage

_SCAN_SECONDS = 15
_SWEEP_SECONDS = 60


def config_stamp() -> object:
    return files.stamp(home.path("config.yaml"))


def prepare_overviews() -> None:
    """The causes of a session that a period cuts are slow to work out, and are then kept."""
    for days in periods.NAMES:
        why.report(None, periods.start(days))


class Background(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._wanted, self._idle, self._stopped = threading.Event(), threading.Event(), threading.Event()
        self._swept: object = None
        self.catching_up = True
        """It has only just started, or has many sessions to read."""
        self._idle.set()
        self._wanted.set()

    def wake(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._stopped.set()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Both threads share one interpreter, and the page is what somebody waits for."""
        self._idle.clear()
        try:
            yield
        finally:
            self._idle.set()

    def run(self) -> None:
        while not self._stopped.is_set():
            self._wanted.wait(_SCAN_SECONDS)
            self._wanted.clear()
            try:
                for _ in self._steps():
                    self._idle.wait()
                    if self._stopped.is_set():
                        return
            except Exception as error:  # noqa: BLE001 - the pages still show the last scan
                home.log_failure("scanning for the dashboard", error)
            self.catching_up = False

    def _steps(self) -> Iterator[object]:
        yield None
        yield counting.scan()
        outdated, now = usage.outdated(), (config_stamp(), time.monotonic() // _SWEEP_SECONDS)
        if not outdated and now == self._swept:
            return
        self.catching_up |= bool(outdated[indexing.MANY :])
        if plugin.on_anywhere():
            jobs = indexing.due(None)
            self.catching_up |= bool(jobs[indexing.MANY :])
            yield from indexing.run(jobs)
        for session in outdated:
            sessions.keep_outlines([session])
            why.prepare(session)
            yield None
        if outdated[indexing.MANY :]:
            prepare_overviews()
        self._swept = now
