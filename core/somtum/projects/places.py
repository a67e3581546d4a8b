"""What the disk says about a directory: its work tree, its clone and its remote."""

import os
import re
import sys
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from somtum.git import checkout
from somtum.git.checkout import Checkout
from somtum.git.command import GitTimeoutError
from somtum.kit import files
from somtum.store import clones
from somtum.store.clones import Clone

UNKNOWN = ""
"""In place of a remote or a commit that git could not give. It is never taken for a match, or for a change."""


class Place(Struct, frozen=True):
    root: Path
    """Of the work tree. Outside git, the directory itself."""
    git: Checkout | None
    path: str
    """Of the clone. All the work trees of a clone go by its main one."""
    clone_alias: str
    """Stays the same when a repository is moved, and not when another is put in its place."""
    remote: str | None

    @property
    def aliases(self) -> list[str]:
        return [self.clone_alias, f"path:{self.path}", tree_alias(self.root)]

    @property
    def name(self) -> str:
        return (self.remote or Path(self.path).name or self.path).rpartition("/")[2]

    @property
    def main_root(self) -> str:
        """A submodule's clone, or a bare one, is no work tree."""
        return self.path if self.git and self.git.common_dir.name == ".git" else storable(self.root)

    def is_copy_of(self, clone_alias: str) -> bool:
        """A backup, or a move between disks, keeps the time in a repository's alias and changes its inode."""
        return (
            self.git is not None and self.clone_alias.removeprefix("clone:").split(",")[0] == clone_alias.split(",")[0]
        )

    def may_have_commits(self) -> bool:
        """Without running git."""
        found = self.git
        return found is not None and any(files.stamp(f"{found.common_dir}/{name}") for name in ("logs", "packed-refs"))

    def first_commit(self) -> str | None:
        try:
            said = self.git and self.git.git("rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=1)
        except GitTimeoutError:
            return UNKNOWN
        return said.strip() if said else UNKNOWN if self.may_have_commits() else None

    def folder(self) -> str | None:
        """Tells this folder from one that is made at its path later, which often gets the same inode."""
        try:
            status = Path(self.path).stat()
        except OSError:
            return None
        return f"{status.st_ino} {getattr(status, 'st_birthtime', None) or _birth_on_linux(self.path)}"


def at(directory: str | Path) -> Place:
    found = checkout.find(directory)
    if found is None:
        root = Path(directory).resolve()
        return Place(root, None, storable(root), f"clone:{storable(root)}", None)
    return _in_clone(found, files.stamp(f"{found.common_dir}/config"), made(found))


@lru_cache(maxsize=256)
def _in_clone(found: Checkout, config: files.Stamp, made: files.Stamp) -> Place:
    path = storable(found.common_dir.parent if found.common_dir.name == ".git" else found.common_dir)
    return Place(found.root, found, path, f"clone:{made or path}", _remote(found) if config else None)


def made(found: Checkout) -> files.Stamp:
    """Git writes this file once, when it makes the clone."""
    return files.stamp(f"{found.common_dir}/description")


def of(clone: Clone) -> Place | None:
    """None if it is no longer where it was last seen."""
    if clone.path is None or not Path(clone.path).is_dir():
        return None
    # A submodule's clone and a bare one are found through their work trees.
    for directory in (clone.path, *clones.trees(clone)):
        place = at(directory)
        if (there := clones.named(place.clone_alias)) and there.id == clone.id:
            return place
    return None


def tree_alias(root: Path) -> str:
    return f"tree:{storable(root)}"


def storable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _birth_on_linux(path: str) -> str:
    """Python's `stat` does not give it there. Empty where the system does not either."""
    import ctypes

    statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
    answer, from_here, birth = ctypes.create_string_buffer(256), -100, 0x800
    return answer.raw[80:92].hex() if statx and statx(from_here, os.fsencode(path), 0, birth, answer) == 0 else ""


def _remote(found: Checkout) -> str | None:
    settings = found.common_dir / "config"
    if not re.search(rb"(?ims)^\s*\[remote\b.*\burl\s*=", settings.read_bytes()):
        return None
    listing = found.git("config", "--file", str(settings), "--get-regexp", r"^remote\..*\.url$") or ""
    urls = dict(line.partition(" ")[::2] for line in reversed(listing.splitlines()))
    url = urls.get("remote.origin.url") or next(reversed(urls.values()), None)
    return normalise_remote(url, found.common_dir.parent) if url else UNKNOWN


def normalise_remote(url: str, base: Path) -> str:
    """One spelling for a repository's ssh and https addresses, with no credentials in it."""
    if match := re.match(r"(?!file:)[\w+.-]+://(?:.*@)?([^/:]+)(?::\d*)?/*([^?#]*)", url) or re.match(
        r"(?!file:)(?:[^/]*@)?([^/\\:]{2,}):/*(.*)", url
    ):
        address = f"{match[1].removeprefix('ssh.').removeprefix('www.')}/{match[2]}".lower()
    else:
        address = (base / url.removeprefix("file://")).resolve().as_posix()
    return address.rstrip("/").removesuffix(".git").rstrip("/")
