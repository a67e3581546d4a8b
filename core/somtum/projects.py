"""Which project a directory belongs to.

A project is known by its clone's path and by its remote, and either leads to it. So its subdirectories,
work trees and other clones are one project, and gaining or changing a remote orphans nothing.
"""

import os
import re
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from somtum import checkout, config
from somtum.checkout import Checkout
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


def at(directory: str | Path) -> Project:
    """The project that holds a directory, registered if it is new."""
    found = checkout.find(directory)
    root = found.root if found else Path(directory).resolve()
    remote = _remote(found, files.stamp(found.common_dir / "config")) if found else None
    # All the work trees of a clone go by its main one.
    clone = found.common_dir.parent if found and found.common_dir.name == ".git" else found and found.common_dir
    path = os.fsencode(clone or root).decode(errors="backslashreplace")
    names = [f"path:{path}", *([f"remote:{remote}"] if remote else [])]
    name = (remote or Path(path).name or path).rpartition("/")[2]
    known = [stored.lookup(alias) for alias in names]
    if known[0] and known[-1] and known[0][0] == known[-1][0]:
        return Project(known[0][0], name, root)
    return Project(_register(names, name, path, found), name, root)


def known() -> list[Project]:
    return [Project(each.id, each.name, Path(each.root)) for each in stored.known()]


def by_id(id: str) -> Project | None:
    return next((project for project in known() if project.id == id), None)


def remotes(project: str) -> list[str]:
    """Each remote that has led to this project, as `host/owner/name`."""
    return [name.removeprefix("remote:") for name in stored.aliases(project) if name.startswith("remote:")]


def _register(names: list[str], name: str, path: str, found: Checkout | None) -> str:
    roots = found.git("rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=1) if found else None
    first_commit = roots.strip() if roots else None
    with database.writing():
        here, remote = stored.lookup(names[0]), stored.lookup(names[-1]) if len(names) > 1 else None
        if here and _is_another_repository(here, first_commit):
            here = None
        id = (remote or here or (identity(names[-1]), None))[0]
        if here and here[0] != id:
            stored.absorb(here[0], into=id)
            memories.adopt(id)
        stored.register(stored.Known(id, name, path), names, first_commit)
    if here and here[0] != id and (carried := config.written(here[0])):
        with config.editing(id) as settings:
            settings.update(carried | settings)
    return id


def _is_another_repository(before: tuple[str, str | None], first_commit: str | None) -> bool:
    """The folder was emptied, and something unrelated cloned into it."""
    return None not in (before[1], first_commit) and before[1] != first_commit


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
