"""The one reader of transcripts, which leaves out what is withheld. Nothing else calls a harness's `read`."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from somtum import registry
from somtum.kit.jsonl import identity
from somtum.model import Bookmark, Record, SessionEnd, Turn, Undone
from somtum.sessions import catalog, private, withheld

_MAX_CACHED_CHARS = 8_000_000
_RECORD_CHARS = 300
"""About what a record takes in memory besides its text."""
_REMOVED = ""
"""Among the keys of undone turns, it stands for those that are no longer in the transcript."""

_Records = list[Record | Bookmark]
_cached: dict[tuple[str, Path, str], tuple[_Records, set[str]]] = {}
"""The last transcript that was read whole. When a session ends, several features ask for it in turn."""


class Reading:
    """A transcript's records: all of them, or those after a bookmark. Without `turns`, only its requests.

    Private text is hidden, and turns that the user took back are left out. So is all that `project` withholds: give
    one unless nothing is stored or sent. With `blanks`, such turns come marked, and with their size but not their text.
    """

    def __init__(
        self,
        agent: str,
        path: Path,
        bookmark: bytes | None = None,
        *,
        turns: bool = True,
        project: str | None = None,
        blanks: bool = False,
        before_reset: bool = False,
        unasked: bool = False,
        stored: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """`stored` gives the `turn_key`s that the caller kept earlier, in case the agent has deleted some turns.

        `unasked` also leaves out what was said while extraction was off.
        """
        self._stored, self._unasked = stored, unasked
        self._agent, self._path, self._start, self._turns = agent, path, bookmark, turns
        self._project, self._blanks, self._before_reset = project, blanks, before_reset
        self.bookmark: bytes | None = None
        """Where the next reading can start, once this one has ended."""
        self.dropped: set[str] = set()
        """The `turn_key` of each turn that was left out. Whoever stored one after an earlier reading must erase it."""
        self.met_a_rewind = False

    def __iter__(self) -> Iterator[Record]:
        harness = registry.harness(self._agent)
        for record in self._filtered() if self._turns else harness.read_from(self._path, self._start, turns=False):
            if isinstance(record, Bookmark):
                self.bookmark = record.data
            else:
                yield record

    def _filtered(self) -> Iterator[Record | Bookmark]:
        records, undone = _with_undone(self._agent, self._path, self._start)
        self.met_a_rewind = bool(undone)
        rules = None
        if self._project:
            rules = withheld.Filter(self._project, before_reset=self._before_reset, unasked=self._unasked)
        hider, bookmark, grew = private.Hider(), None, False
        present: set[str] = set()
        for record in hider.hidden(records):
            if isinstance(record, Turn):
                if _REMOVED in undone:
                    present.add(withheld.turn_key(record))
                if (rules and rules.withholds(record)) or record.key in undone:
                    self.dropped.add(withheld.turn_key(record))
                    yield from [_blank(record)] if self._blanks else ()
                else:
                    yield record
            elif isinstance(record, Bookmark):
                bookmark = record
            elif isinstance(record, Undone):
                grew |= record.before_bookmark or not undone.issuperset(record.keys)
            else:
                yield record
        if rules:
            rules.finish()
        if _REMOVED in undone:
            self.dropped |= set(self._stored()) - present
        if bookmark and not (grew or hider.knows_text or (rules and rules.in_exchange)):
            yield bookmark


def _blank(turn: Turn) -> Turn:
    """What a hook added keeps its fences, by which Somtum's own share is measured."""
    text = turn.text if turn.kind == "added" else "." * len(turn.text.encode(errors="replace"))
    return replace(turn, text=text, command="", paths=(), withheld=True)


def version(agent: str, path: Path) -> str:
    """A short value that changes whenever the transcript does. Empty if it is gone."""
    found = registry.harness(agent).version(path)
    return identity(found.tag) if found else ""


def turns(event: SessionEnd, project: str | None, *, subagents: bool = False, blanks: bool = False) -> Iterator[Turn]:
    """An ended session's whole turns, not redacted, for a feature that needs more than is stored."""
    harness = registry.harness(event.agent)
    paths = [path] if (path := catalog.transcript_of(event)) else []
    if path and subagents and (transcript := harness.describe(path)):
        paths += harness.subagents(transcript)
    readings = (Reading(event.agent, path, project=project, blanks=blanks) for path in paths)
    return (record for reading in readings for record in reading if isinstance(record, Turn))


def taken_back(agent: str, path: Path) -> Callable[[float], bool]:
    """Tells whether the user took back a turn that had this time."""
    records, undone = _with_undone(agent, path, None)
    times = {(round(each.at, 3), each.key in undone) for each in records if isinstance(each, Turn)}
    return lambda at: (round(at, 3), True) in times or (_REMOVED in undone and (round(at, 3), False) not in times)


def _with_undone(agent: str, path: Path, bookmark: bytes | None) -> tuple[Iterable[Record | Bookmark], set[str]]:
    """Only the end shows what was taken back, so a transcript that is too large to hold is read twice."""
    harness, key = registry.harness(agent), (agent, path, version(agent, path))
    if not bookmark and key in _cached:
        return _cached[key]
    records: _Records = []
    undone: set[str] = set()
    size = 0
    for record in harness.read_from(path, bookmark):
        if isinstance(record, Undone):
            if bookmark and record.before_bookmark:
                return _with_undone(agent, path, None)
            undone.update(record.keys, [_REMOVED] * record.removed)
        size += _RECORD_CHARS + (len(record.text) if isinstance(record, Turn) else 0)
        if size <= _MAX_CACHED_CHARS:
            records.append(record)
    if size > _MAX_CACHED_CHARS:
        return harness.read_from(path, bookmark), undone
    if not bookmark:
        _cached.clear()
        _cached[key] = records, undone
    return records, undone
