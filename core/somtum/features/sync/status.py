"""How each link stands, for `sync status` and `doctor`. Nothing here uses the network."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from somtum.features.sync import links
from somtum.features.sync.links import Link
from somtum.features.sync.merging import is_shareable
from somtum.hookspecs import Project
from somtum.memory.render import age
from somtum.model import Finding
from somtum.store import sync as stored

Stage = Literal["synced", "waiting", "failed", "not_agreed", "declined", "nameless"]


class Status(Struct, frozen=True, kw_only=True):
    remote: str
    personal: bool
    project: str | None
    """None for the global memories."""
    state: Stage
    waiting: int
    """Memories that have changed here since the last push."""
    synced_at: datetime | None
    failure: str | None

    @property
    def summary(self) -> str:
        last = f"Last synced {age(self.synced_at.timestamp())}." if self.synced_at else "Never synced."
        waiting = f" Waiting to be sent: {self.waiting:,}." if self.waiting else ""
        return {
            "nameless": "Not synced: it has no commit or remote by which another machine would know it.",
            "not_agreed": "Nothing is sent until you agree to the first push.",
            "declined": "You chose to keep it off this remote.",
            "failed": f"{last}{waiting} The last try failed: {self.failure}",
        }.get(self.state, last + waiting)


def of(link: Link) -> Status:
    state = link.state
    changed = stored.held(link.scope, stored.own_ids(link.scope, state.version)).values()
    waiting = sum(
        is_shareable(memory) or bool(record.marks and not memory.forgotten_here) for memory, record in changed
    )
    return Status(
        remote=str(link.address),
        personal=link.personal,
        project=link.project.name if link.project else None,
        state=_stage(link, waiting),
        waiting=waiting,
        synced_at=datetime.fromtimestamp(state.synced_at, UTC) if state.synced_at else None,
        failure=link.address.problem or state.failure,
    )


def _stage(link: Link, waiting: int) -> Stage:
    state = link.state
    if state.declined:
        return "declined"
    if link.address.problem or state.failure:
        return "failed"
    if not state.agreed:
        return "nameless" if links.is_nameless(link) else "not_agreed"
    return "waiting" if waiting or not state.synced_at else "synced"


def findings(project: Project) -> list[Finding]:
    return [_finding(link, of(link)) for link in links.of(project) if link.project is None or _is_meant(link)]


def _is_meant(link: Link) -> bool:
    """To keep a project off one's own remote is a choice, and needs no advice."""
    return not link.personal or (link.state.agreed and not link.address.problem)


def _finding(link: Link, status: Status) -> Finding:
    message = f"{link.subject}, with {status.remote}: {status.summary}"
    if link.address.problem:
        return Finding("fault", "sync", message, f"somtum config unset sync.remote{' --global' * link.personal}")
    command = "somtum sync" if link.project else "somtum sync --global"
    if status.state == "failed":
        return Finding("fault", "sync", message, command)
    return (
        Finding("advice", "sync", message, command) if status.state == "not_agreed" else Finding("ok", "sync", message)
    )
