"""The files that a session touches, and which of them Somtum may keep anything about."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from somtum import registry
from somtum.model import SessionEnd, Turn
from somtum.settings import Settings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def turns(event: SessionEnd, *, subagents: bool = False) -> Iterator[Turn]:
    from somtum.capture import finding

    harness = registry.harness(event.agent)
    paths = [path] if (path := finding.transcript_of(event)) else []
    if path and subagents and (transcript := harness.describe(path)):
        paths += harness.subagents(transcript)
    return (record for path in paths for record in harness.read(path) if isinstance(record, Turn))


def name_of(path: str, directory: str, root: Path) -> str | None:
    """A file's name in the project. None if it lies outside, or is reached through a link."""
    try:
        given = Path(directory, path)
        real = given.resolve()
        return real.relative_to(root).as_posix() if not given.is_symlink() and path[:1] != "~" else None
    except (ValueError, OSError, RuntimeError):
        return None


def is_excluded(name: str, settings: Settings) -> bool:
    return _matcher(settings.file_gating.exclude_globs).match_file(name.lower())


@lru_cache(maxsize=8)
def _matcher(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(glob.lower() for glob in globs)
