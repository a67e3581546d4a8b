"""Which project a directory belongs to.

Several names lead to a project: its clone's path, the clone itself, its remote, and each of its work trees. So its
subdirectories, work trees and other clones are one project, and neither a move nor a new remote orphans anything.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from somtum import config
from somtum.git import checkout
from somtum.git.checkout import Checkout
from somtum.git.command import GitTimeoutError
from somtum.kit import files
from somtum.kit.jsonl import identity
from somtum.settings import Settings
from somtum.store import database, memories
from somtum.store import projects as stored


class Project(Struct, frozen=True):
    id: str
    name: str
    root: Path

    @property
    def settings(self) -> Settings:
        return config.load(self.id)


class _Names(Struct, frozen=True):
    path: str
    clone: str
    """Stays the same when the folder is moved, and not when something else is put in its place."""
    remote: str | None
    tree: str

    def __iter__(self) -> Iterator[str]:
        return filter(None, (self.path, self.clone, self.remote, self.tree))


def at(directory: str | Path) -> Project:
    """The project that holds a directory, or held one that is gone. It is registered if it is new."""
    found = checkout.find(directory)
    root = found.root if found else Path(directory).resolve()
    if not found and not root.exists() and (before := _that_held(root)):
        return before
    remote = _remote(found, files.stamp(found.common_dir / "config")) if found else None
    # All the work trees of a clone go by its main one.
    has_main = found and found.common_dir.name == ".git"
    path = _storable((found.common_dir.parent if has_main else found.common_dir) if found else root)
    made = found and files.stamp(found.common_dir / "description")  # Git writes it once, when it makes the clone.
    names = _Names(f"path:{path}", f"clone:{made or path}", remote and f"remote:{remote}", f"tree:{_storable(root)}")
    name = (remote or Path(path).name or path).rpartition("/")[2]
    leads_to = {(stored.lookup(alias) or [None])[0] for alias in names}
    id = leads_to.pop() if len(leads_to) == 1 else None
    return Project(id or _register(names, name, path if has_main else _storable(root), found), name, root)


def _storable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _that_held(gone: Path) -> Project | None:
    """A work tree may be removed before its session is captured."""
    trees = (stored.lookup(f"tree:{_storable(place)}") for place in (gone, *gone.parents) if not place.exists())
    return next((by_id(tree[0]) for tree in trees if tree), None)


def known() -> list[Project]:
    return [Project(each.id, each.name, Path(each.root)) for each in stored.known()]


def by_id(id: str) -> Project | None:
    return next((project for project in known() if project.id == id), None)


def remotes(project: str) -> list[str]:
    """Each remote that has led to this project, as `host/owner/name`."""
    return [name.removeprefix("remote:") for name in stored.aliases(project) if name.startswith("remote:")]


def _register(names: _Names, name: str, root: str, found: Checkout | None) -> str:
    first_commit = _first_commit(found) if found else None
    with database.writing():
        here = _here_before(names, root, first_commit)
        remote = stored.lookup(names.remote) if names.remote else None
        id = remote[0] if remote else here or identity(names.remote or names.path)
        if not (remote or here) and by_id(id):  # An earlier project began in this folder.
            id = os.urandom(12).hex()
        if here and here != id:
            stored.merge(here, into=id)
            memories.fix_project(id)
        stored.register(id, name, root, list(names), first_commit)
    if here and here != id and (carried := config.written(here)):
        with config.editing(id) as settings:
            payers = carried.get("payers", {}) | settings.get("payers", {})  # A record is whole.
            settings.update(config.overlaid(carried, settings), payers=payers)
    return id


def _first_commit(found: Checkout) -> str | None:
    """None if it is unknown, which is never taken for a match."""
    try:
        return (found.git("rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=1) or "").strip() or None
    except GitTimeoutError:
        return None


def _here_before(names: _Names, root: str, first_commit: str | None) -> str | None:
    """The project of this very clone. Else that of its path, unless it has moved on or is another repository."""
    if clone := stored.lookup(names.clone):
        return clone[0]
    if (before := stored.lookup(names.path)) is None:
        return None
    id, its_first_commit = before
    if remotes(id):
        return id if first_commit and first_commit == its_first_commit else None
    return id if any(each.id == id and each.root == root for each in stored.known()) else None


@lru_cache(maxsize=256)
def _remote(found: Checkout, stamp: files.Stamp) -> str | None:
    settings = found.common_dir / "config"
    if not stamp or b"[remote" not in settings.read_bytes():
        return None
    listing = found.git("config", "--file", str(settings), "--get-regexp", r"^remote\..*\.url$") or ""
    urls = dict(line.partition(" ")[::2] for line in reversed(listing.splitlines()))
    url = urls.get("remote.origin.url") or next(reversed(urls.values()), None)
    return normalise_remote(url, found.common_dir.parent) if url else None


def normalise_remote(url: str, base: Path) -> str:
    """One spelling for a repository's ssh and https addresses, with no credentials in it."""
    if match := re.match(r"(?!file:)[\w+.-]+://(?:.*@)?([^/:]+)(?::\d*)?/*([^?#]*)", url) or re.match(
        r"(?!file:)(?:[^/]*@)?([^/\\:]{2,}):/*(.*)", url
    ):
        address = f"{match[1].removeprefix('ssh.').removeprefix('www.')}/{match[2]}".lower()
    else:
        address = (base / url.removeprefix("file://")).resolve().as_posix()
    return address.rstrip("/").removesuffix(".git").rstrip("/")
