"""Which memories go to which remote, and to which space on it."""

import time
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from somtum import config, projects
from somtum.features.sync import addresses
from somtum.features.sync.addresses import Address
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.model import SomtumError
from somtum.projects import places
from somtum.settings import Settings
from somtum.store import memories, notices
from somtum.store import sync as stored
from somtum.store.sync import PERSONAL

RETRY_SECONDS = 300
PULL_SECONDS = 3600
_TEAM = "team-"
_NONE = "none"
_ON_DISK = "path"
_LENGTH = 16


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
        return self.project.settings if self.project else config.load()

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

    def agree(self) -> None:
        clone = self.project and projects.clone_of(self.project)
        self.note(agreed=True, declined=False, agreed_in=clone, personal=self.personal)
        notices.clear(f"sync {self.scope}")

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
    return places.normalise_remote(address.url, Path())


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


def is_nameless(link: Link) -> bool:
    """Among all of a person's projects, a folder's name alone could be another's."""
    project = link.project
    return bool(project and link.personal and not (link.name or _addresses(project) or _first_commit(link, project)))


def spaces(link: Link, offered: Iterable[str]) -> list[str]:
    """The spaces to sync with. There are several only where clones began apart, and then each gets everything."""
    kind, project = PERSONAL if link.personal else _TEAM, link.project
    if project is None:
        return [f"{kind}global"]
    commit, addresses = _first_commit(link, project), _addresses(project)
    if link.name or not (commit or addresses):
        return [f"{kind}{identity(link.name or project.name)}"]
    used = stored.progress(link.scope, link.key).keys()  # A renamed remote keeps the space of its old address.
    taken = stored.spaces_of_others(link.scope, link.key) - used  # Sync must not join what is apart here.
    others = {
        space: space.split("-")[1:]
        for space in offered
        if space.startswith(kind) and space.count("-") == 2 and space not in taken
    }
    found = {
        space: its_commit
        for space, (its_commit, its_address) in others.items()
        if its_address in addresses
        or (its_commit == commit and not (link.personal and _differ(its_address, addresses)))
    }
    if others and not (found or commit or link.personal):
        raise SomtumError("This clone lacks the first commit, by which the remote knows it. Run: git fetch --unshallow")
    joined = commit in found.values() if commit else bool(found)
    names = (f"{kind}{commit or _NONE}-{end}" for end in (min(addresses, default=_NONE), project.id[:_LENGTH]))
    own = [] if joined else [next(name for name in names if name not in taken)]
    return list(dict.fromkeys([*sorted(found.keys() | (used & others.keys())), *own]))


def _differ(address: str, addresses: list[str]) -> bool:
    """One person's two hosted projects with one first commit were cloned from one template."""
    return all(any(not each.startswith((_NONE, _ON_DISK)) for each in side) for side in ([address], addresses))


def _addresses(project: Project) -> list[str]:
    """Hashed, since one may be a path on this machine."""
    return [_ON_DISK * Path(each).is_absolute() + identity(each)[:_LENGTH] for each in projects.remotes(project.id)]


def _first_commit(link: Link, project: Project) -> str | None:
    """Kept once found: it takes seconds in a long history, and the clone may be deleted."""
    if known := link.state.first_commit:
        return known
    found = checkout.find(project.root) if project.root.is_dir() else None
    if found is None or (found.common_dir / "shallow").exists():
        return None
    for trunk in ("origin/HEAD", "main", "master", "HEAD"):  # HEAD may be on a branch with a history of its own.
        if root := found.git("rev-list", "--max-parents=0", "--first-parent", trunk, "--", timeout=30):
            link.note(first_commit=root[:_LENGTH])
            return root[:_LENGTH]
    return None
