"""Check that the files behind a cached answer have not changed."""

import posixpath
import re
import time
from pathlib import Path

from somtum.git import checkout
from somtum.git.command import GitTimeoutError
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.memory import file_refs
from somtum.settings import Settings
from somtum.store.cached_answers import Answer

MAX_TREE_FILES = 20_000
_GIT_SECONDS = 0.3
_WORD = re.compile(r"[\w.-]+")


def oldest(settings: Settings) -> float:
    return time.time() - settings.cache.max_age_days * 86_400


def stale_reason(answer: Answer, project: Project) -> str | None:
    """Why it may not be given now. None if it may."""
    if answer.at < oldest(project.settings):
        return "too old"
    root = Path(answer.root)
    for name, then in answer.files.items():
        if file_refs.content_hash(root / name) != then:
            return f"{name} changed"
    if answer.searches and not _tree_untouched(root, answer):
        return "what it searched may have changed"
    return None


def untouched(path: Path, since: float) -> bool:
    """The time of the last status change also shows a file that was moved or copied in with an old date."""
    try:
        status = path.stat()
    except OSError:
        return False
    return max(status.st_mtime, status.st_ctime) < since


def mentions(text: str) -> set[str]:
    """Short hashes of the names in a search and its result. They are not redacted, so they are not kept."""
    return {_hash(word) for word in set(_WORD.findall(text))} | {_hash("")}


def _hash(word: str) -> str:
    return identity(word)[:4]


def _tree_untouched(root: Path, answer: Answer) -> bool:
    """A search also rests on what it did not find, so on every file. A folder's own time shows removals."""
    found = checkout.find(root)
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    try:
        kept = found and found.git(*listing, "--cached", timeout=_GIT_SECONDS)
        ignored = found and found.git(*listing, "--ignored", "--directory", timeout=_GIT_SECONDS)
    except GitTimeoutError:
        return False
    if kept is None or ignored is None:
        return False
    names = set(f"{kept}{ignored}".split("\0")) - {""}
    unwatched = {name for name in names if name.endswith("/")} | {".git/"}  # Often huge, and always changing.
    if len(names) > MAX_TREE_FILES or (root / ".gitmodules").exists():
        return False
    if any(mentions(posixpath.basename(name[:-1])) <= set(answer.searches) for name in unwatched):
        return False
    folders = {parent for folder in {posixpath.dirname(name.rstrip("/")) for name in names} for parent in _up(folder)}
    return all(untouched(root / name, answer.since) for name in (names - unwatched) | folders)


def _up(folder: str) -> list[str]:
    return [folder, *_up(posixpath.dirname(folder))] if folder else [""]
