"""Which files may be summarised, and their text."""

import posixpath
from pathlib import Path

from msgspec import Struct

from somtum import registry
from somtum.git import checkout
from somtum.git.command import GitTimeoutError
from somtum.kit.jsonl import identity

MAX_BYTES = 80_000
MAX_LINES = 2000
"""Agents do not read a larger file whole, so there would be less to save than it seems."""


class Source(Struct, frozen=True):
    text: str
    """Not yet redacted."""
    hash: str


def read(path: Path) -> Source | None:
    """None for what is missing, too large or binary."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        return None
    return None if "\0" in text or text.count("\n") > MAX_LINES else Source(text, identity(text))


def is_instructions(name: str) -> bool:
    """An agent must follow these to the letter, so a summary will not do."""
    names = {"SKILL.md", *(name for harness in registry.harnesses().values() for name in harness.instructions_files)}
    return posixpath.basename(name) in names


def is_ignored(name: str, root: Path) -> bool:
    """Also when git cannot say, and for a file that an ignore rule names although it is tracked."""
    if (found := checkout.find(root)) is None:
        return False
    listing = ("ls-files", "--exclude-standard", "--cached")
    try:
        return not found.git(*listing, "--others", "--", name) or found.git(*listing, "--ignored", "--", name) != ""
    except GitTimeoutError:
        return True
