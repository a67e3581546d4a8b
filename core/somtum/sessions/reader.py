"""The one reader of transcripts. Nothing else in Somtum calls a harness's `read`."""

from collections.abc import Iterator
from pathlib import Path

from somtum import registry
from somtum.kit.jsonl import identity
from somtum.model import Bookmark, Record, SessionEnd, Turn
from somtum.sessions import catalog

_MAX_CACHED_CHARS = 8_000_000
_RECORD_CHARS = 300
"""About what a record takes in memory besides its text."""

_cached: dict[tuple[str, Path, str], list[Record | Bookmark]] = {}
"""The last transcript that was read whole. When a session ends, several features ask for it in turn."""


class Reading:
    """A transcript's records: all of them, or those after a bookmark. Without `turns`, only its requests."""

    def __init__(self, agent: str, path: Path, bookmark: bytes | None = None, *, turns: bool = True) -> None:
        self._agent, self._path, self._start, self._turns = agent, path, bookmark, turns
        self.bookmark: bytes | None = None
        """Where the next reading can start, once this one has ended."""

    def __iter__(self) -> Iterator[Record]:
        if self._turns and not self._start:
            records = _whole(self._agent, self._path)
        else:
            records = registry.harness(self._agent).read_from(self._path, self._start, turns=self._turns)
        for record in records:
            if isinstance(record, Bookmark):
                self.bookmark = record.data
            else:
                yield record


def version(agent: str, path: Path) -> str:
    """A short value that changes whenever the transcript does. Empty if it is gone."""
    found = registry.harness(agent).version(path)
    return identity(found.tag) if found else ""


def turns(event: SessionEnd, *, subagents: bool = False) -> Iterator[Turn]:
    """An ended session's whole turns, not redacted, for a feature that needs more than is stored."""
    harness = registry.harness(event.agent)
    paths = [path] if (path := catalog.transcript_of(event)) else []
    if path and subagents and (transcript := harness.describe(path)):
        paths += harness.subagents(transcript)
    return (record for path in paths for record in Reading(event.agent, path) if isinstance(record, Turn))


def _whole(agent: str, path: Path) -> Iterator[Record | Bookmark]:
    key = agent, path, version(agent, path)
    if (cached := _cached.get(key)) is not None:
        yield from cached
        return
    records: list[Record | Bookmark] = []
    size = 0
    for record in registry.harness(agent).read_from(path, None):
        yield record
        size += _RECORD_CHARS + (len(record.text) if isinstance(record, Turn) else 0)
        if size <= _MAX_CACHED_CHARS:
            records.append(record)
    if size <= _MAX_CACHED_CHARS:
        _cached.clear()
        _cached[key] = records
