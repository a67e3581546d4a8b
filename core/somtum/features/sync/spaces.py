"""Finding a project on a remote, which may hold others too.

Project ids differ between machines, and a fork has another address. So a space is named for both the project's
first commit and its address, and either can lead to it: a shallow clone knows only the second.
"""

from collections.abc import Iterable
from pathlib import Path

from somtum import projects
from somtum.features.sync.links import Link
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.model import SomtumError
from somtum.store.sync import PERSONAL

_TEAM = "team-"
_NONE = "none"
_ON_DISK = "path"
_LENGTH = 16


def is_nameless(link: Link) -> bool:
    """Among all of a person's projects, a folder's name alone could be another's."""
    project = link.project
    return bool(project and link.personal and not (link.name or _addresses(project) or _first_commit(link, project)))


def chosen(link: Link, offered: Iterable[str]) -> list[str]:
    """The spaces to sync with. There are several only where clones began apart, and then each gets everything."""
    kind, project = PERSONAL if link.personal else _TEAM, link.project
    if project is None:
        return [f"{kind}global"]
    commit, addresses = _first_commit(link, project), _addresses(project)
    if link.name or not (commit or addresses):
        return [f"{kind}{identity(link.name or project.name)}"]
    others = {space: space.split("-")[1:] for space in offered if space.startswith(kind) and space.count("-") == 2}
    found = {
        space: its_commit
        for space, (its_commit, its_address) in others.items()
        if its_address in addresses
        or (its_commit == commit and not (link.personal and _differ(its_address, addresses)))
    }
    if others and not (found or commit or link.personal):
        raise SomtumError("This clone lacks the first commit, by which the remote knows it. Run: git fetch --unshallow")
    joined = commit in found.values() if commit else bool(found)
    return sorted(found) + ([] if joined else [f"{kind}{commit or _NONE}-{min(addresses, default=_NONE)}"])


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
