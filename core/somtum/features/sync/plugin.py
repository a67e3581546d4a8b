"""Sync's hooks. Each imports what it needs, since every hook and most commands load this module."""

import time
from contextlib import suppress

from somtum.config import home
from somtum.hookspecs import Project, hookimpl
from somtum.model import Finding
from somtum.store import sync as stored

WORK_SECONDS = 60


@hookimpl
def somtum_session_end(project: Project) -> None:
    """A project in use pulls even when its session taught nothing new."""
    from somtum.features.sync import links

    for link in links.of(project):
        if link.state.agreed:
            link.note(tried_at=0)


@hookimpl
def somtum_work_due() -> bool:
    if not stored.linked_projects():
        return False
    from somtum.features.sync import links

    return bool(links.due(patient=True))


@hookimpl(trylast=True)  # After capture, whose memories it sends.
def somtum_work() -> None:
    from filelock import Timeout

    from somtum.features.sync import links

    if not (due := links.due(patient=False)):
        return
    from somtum.features.sync import exchange, remote
    from somtum.memory import transaction

    deadline = time.monotonic() + WORK_SECONDS
    with transaction.batch(), suppress(Timeout), remote.alone(wait=False):
        for link in due:
            if time.monotonic() < deadline:
                exchange.sync(link, deadline)


@hookimpl
def somtum_memories_stored() -> None:
    """A killed sync leaves its clone, whose text must not outlive a purge."""
    if any(home.path("sync").glob("*")):
        from filelock import Timeout

        from somtum.features.sync import remote

        with suppress(Timeout), remote.alone(wait=False):
            pass


@hookimpl
def somtum_project_reset(project: Project) -> None:
    """The agreement goes too, or the next worker would pull everything back."""
    from somtum.features.sync import remote

    with remote.alone(wait=True):
        stored.erase(project.id)


@hookimpl
def somtum_doctor(project: Project) -> list[Finding]:
    from somtum.features.sync import status

    return status.findings(project)
