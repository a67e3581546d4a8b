"""File-based queue of sessions, so that a locked or broken database loses none.

open/      seen by a hook, and not yet ended
queue/     ended or being compacted, and waiting for the worker
disabled/  run with SOMTUM_DISABLE, and never to be extracted. On a full disk, an empty file in the home instead
"""

import contextlib
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from somtum.config import home
from somtum.git import checkout
from somtum.kit import files, processes
from somtum.kit.jsonl import identity
from somtum.model import Event, SessionEnd

QUIET_SECONDS = 30 * 60


def _marker(box: str, agent: str, session: str) -> Path:
    return home.path("sessions", box, f"{identity(agent, session)}.json")


def _write_marker(path: Path, event: Event) -> None:
    event = SessionEnd(
        agent=event.agent,
        session=event.session,
        directory=event.directory,
        transcript=event.transcript,
        opened_as=event.opened_as,
        compacting=isinstance(event, SessionEnd) and event.compacting,
        branch=getattr(event, "branch", None) or checkout.branch_at(event.directory),
    )
    home.folder("sessions", path.parent.name)
    files.write_atomically(path, msgspec.json.encode(event))


def _read(box: str) -> Iterator[tuple[Path, SessionEnd]]:
    for path in sorted(home.path("sessions", box).glob("*.json")):
        try:
            yield path, msgspec.json.decode(path.read_bytes(), type=SessionEnd)
        except FileNotFoundError:
            continue
        except msgspec.DecodeError:
            home.log(f"error reading {path}: damaged, so removed")
            if box == "disabled":  # Its name still says whose it is.
                home.path(f"{path.stem}.disabled").touch(0o600)
            path.unlink(missing_ok=True)


def mark_open(event: Event) -> None:
    marker = _marker("open", event.agent, event.session)
    if event.transcript and not event.subagent and not marker.exists():
        _write_marker(marker, event)


def opened_at(agent: str, session: str) -> float | None:
    """When a hook first saw a session that is still open."""
    return stamp[0] / 1e9 if (stamp := files.stamp(_marker("open", agent, session))) else None


def mark_disabled(event: Event) -> None:
    if not event.subagent and not is_disabled(event.agent, event.session):
        try:
            _write_marker(_marker("disabled", event.agent, event.session), event)
        except OSError:
            _mark_without_space(event)


def _bare_marker(agent: str, session: str) -> Path:
    return home.path(f"{identity(agent, session)}.disabled")


def _mark_without_space(event: Event) -> None:
    """A full disk has no room for a folder or a file's content, but an empty file, or a second name, needs none."""
    marker = _bare_marker(event.agent, event.session)
    try:
        home.folder()
        marker.touch(0o600)
    except OSError:
        marker.hardlink_to(home.path("worker.lock"))


def is_disabled(agent: str, session: str) -> bool:
    return _marker("disabled", agent, session).exists() or _bare_marker(agent, session).exists()


def enqueue(event: SessionEnd) -> None:
    _write_marker(home.path("sessions", "queue", f"{time.time_ns()}-{os.getpid()}.json"), event)
    if not event.compacting:
        _marker("open", event.agent, event.session).unlink(missing_ok=True)


def queued() -> list[tuple[Path, SessionEnd]]:
    """Oldest first. Remove each file once its event has been handled."""
    return list(_read("queue"))


def still_open() -> list[SessionEnd]:
    return [event for _, event in _read("open")]


def disabled() -> list[SessionEnd]:
    events = [event for _, event in _read("disabled")]
    return [*events, *_completed()] if any(home.path().glob("*.disabled")) else events


def _completed() -> Iterator[SessionEnd]:
    """Find the transcripts of the sessions that have only a bare marker, and write their whole ones."""
    from somtum.sessions import catalog

    for each in catalog.everywhere():
        if (bare := _bare_marker(each.agent, each.session)).exists():
            event = SessionEnd(
                agent=each.agent, session=each.session, directory=each.directory or "", transcript=str(each.path)
            )
            with contextlib.suppress(OSError):
                _write_marker(_marker("disabled", each.agent, each.session), event)
                bare.unlink()
            yield event


def gone_quiet() -> list[SessionEnd]:
    """Open sessions that seem to have died without an end hook. One that goes on is noted again."""
    from somtum.sessions import catalog

    def last_active(marker: Path, event: SessionEnd) -> float:
        return catalog.modified(event.agent, event.transcript) or (files.stamp(marker) or (math.inf,))[0] / 1e9

    return [event for marker, event in _read("open") if last_active(marker, event) < time.time() - QUIET_SECONDS]


def wake_worker() -> None:
    processes.detach([*home.command(), "worker"], home.folder(), home.child_environ())
