"""Which memories go to which remote."""

import time
from pathlib import Path

from msgspec import Struct

from somtum import config, projects
from somtum.features.sync import addresses
from somtum.features.sync.addresses import Address
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.settings import Settings
from somtum.store import memories
from somtum.store import sync as stored

RETRY_SECONDS = 300
PULL_SECONDS = 3600


class Link(Struct, frozen=True):
    """One project's memories, or the global ones, and a remote that they may go to."""

    project: Project | None
    address: Address
    personal: bool
    """The remote was set with --global. Whatever it holds is this person's own."""
    name: str | None = None
    """`sync.name`."""

    @property
    def scope(self) -> str:
        return self.project.id if self.project else memories.GLOBAL

    @property
    def settings(self) -> Settings:
        return config.load(self.project.id if self.project else None)

    @property
    def subject(self) -> str:
        return self.project.name if self.project else "global memories"

    @property
    def key(self) -> str:
        """What the user agrees to. A new password needs no new agreement."""
        return identity(
            self.address.url, self.personal, self.name, None if self.personal else self.settings.sync.author
        )

    @property
    def state(self) -> stored.State:
        return stored.state(self.scope, self.key)

    def note(self, **changes: object) -> None:
        stored.change(self.scope, self.key, **changes)

    def is_due(self, *, patient: bool) -> bool:
        """For the worker. A `patient` caller would have to wake one, and lets a failure rest first."""
        state = self.state
        if not (state.agreed and self.settings.enabled):
            return False
        waited = abs(time.time() - state.tried_at)
        if state.failure:
            return waited > RETRY_SECONDS or not patient
        return waited > PULL_SECONDS or bool(stored.own_ids(self.scope, state.version))


def _written(project: Project | None, key: str) -> str | None:
    """Unlike other settings, a project's remote does not take the global one's place."""
    value = config.written(project.id if project else None).get("sync", {}).get(key)
    return None if value is None else str(value)


def _personal_address() -> Address | None:
    remote = _written(None, "remote")
    address = addresses.parse(remote, None) if remote else None
    if address is None or address.problem or address.is_postgres:  # PostgreSQL hides a role's own spaces from others.
        return address
    shared = (_team_address(project) for project in projects.known())
    if _spelling(address) in (_spelling(each) for each in shared if each):
        problem = "The global sync.remote is also a project's remote, which must not get global memories."
        return Address(address.url, problem=problem)
    return address


def _spelling(address: Address) -> str:
    return projects.normalise_remote(address.url, Path())


def _team_address(project: Project) -> Address | None:
    remote = _written(project, "remote")
    return addresses.parse(remote, project.root) if remote else None


def _of_project(project: Project, personal: Address | None) -> list[Link]:
    remotes = ((personal, True), (_team_address(project), False))
    return [Link(project, address, own, _written(project, "name")) for address, own in remotes if address]


def of(*some: Project) -> list[Link]:
    """The links of the global memories and of these projects. A personal one precedes the team's."""
    config.load()  # It names a mistake in the settings.
    personal = _personal_address()
    everywhere = [Link(None, personal, personal=True)] if personal else []
    return everywhere + [link for project in some for link in _of_project(project, personal)]


def due(*, patient: bool) -> list[Link]:
    """In all projects, the longest waiting first."""
    linked = stored.linked_projects()
    found = of(*(project for project in projects.known() if project.id in linked)) if linked else []
    return sorted((link for link in found if link.is_due(patient=patient)), key=lambda link: link.state.tried_at)
