"""Find Codex's transcripts, which it calls rollouts, and say whose each one is and which of its lines it copied."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from somtum import Transcript
from somtum.kit import jsonl
from somtum.kit.transcripts import lines
from somtum_codex import paths
from somtum_codex.lines import Line, Payload, birth

_FOLDERS = ("sessions", "archived_sessions")
_ENDINGS = (".jsonl", ".jsonl.zst")
_DATED = re.compile(r"rollout-\d{4}-\d\d-\d\d")
_DIRECTORY = re.compile(rb"(?:<cwd>|Current working directory: )((?:[^<\\\"]|\\[^n])+)")
_COPY_SECONDS = 1.0
"""A copy is written in one burst, and a model takes longer than this to be asked and to answer."""


class Git(Struct, frozen=True):
    branch: str | None = None


class Thread(Struct, frozen=True):
    """What a rollout's first line says."""

    id: str
    timestamp: str | None = None
    written_at: str | None = None
    session_id: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    history_base: Any = None
    """Set where earlier history is kept in another file, and not copied."""
    subagent_history_start_ordinal: int | None = None
    cwd: str | None = None
    source: Any = None
    git: Git | None = None

    @property
    def parent(self) -> str | None:
        """For a subagent, the session that it works for."""
        if self.session_id not in (None, self.id):
            return self.session_id if self.parent_thread_id or isinstance(self.source, dict) else None
        match self.source:
            case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
                return parent
        return self.parent_thread_id


class _Opening(Struct, frozen=True):
    type: str | None = None
    timestamp: str | None = None
    payload: Thread | None = None
    instructions: Any = msgspec.UNSET


_OPENING = msgspec.json.Decoder(_Opening)
_BARE_THREAD = msgspec.json.Decoder(Thread)


def thread(raws: Iterator[bytes]) -> Thread | None:
    """Read the opening line. None if it is not a rollout's."""
    raw = next((raw for raw in raws if raw.strip()), b"")
    opening = jsonl.decode(raw, _OPENING)
    if opening and opening.type is None and opening.instructions is not msgspec.UNSET:
        return jsonl.decode(raw, _BARE_THREAD)
    if opening and opening.type == "session_meta" and opening.payload:
        return msgspec.structs.replace(opening.payload, written_at=opening.timestamp)
    return None


def describe(path: Path) -> Transcript | None:
    raws = lines(path)
    try:
        if not (found := thread(raws)):
            return None
        directory = found.cwd or _directory_told_to_model(raws)
    except OSError:
        return None
    session, subagent = (found.parent, found.id) if found.parent else (found.id, "")
    return Transcript(agent="codex", session=session, subagent=subagent, path=path, directory=directory)


def _directory_told_to_model(raws: Iterator[bytes]) -> str | None:
    """The oldest files name their directory nowhere else."""
    for raw in islice(raws, 10):
        if b"<environment_context>" in raw and (match := _DIRECTORY.search(raw)):
            return jsonl.decode(b'"%s"' % match[1], msgspec.json.Decoder(str))
    return None


def transcripts(home: Path | None = None) -> Iterator[Path]:
    for folder in _FOLDERS:
        found = ((home or paths.home()) / folder).rglob("rollout-*")
        yield from sorted(path for path in found if path.name.endswith(_ENDINGS))


def home_of(path: Path) -> Path | None:
    return next((folder.parent for folder in path.absolute().parents[:4] if folder.name in _FOLDERS), None)


def subagents(transcript: Transcript) -> list[Path]:
    """Also the subagents' own subagents, which in older files name only the one that started them."""
    path = transcript.path.absolute()
    home, dated = home_of(path), _DATED.match(path.name)
    if home and dated:
        nearby = [each for each in transcripts(home) if each.name >= dated[0]]
    else:
        nearby = sorted(each for each in path.parent.iterdir() if each.name.endswith(_ENDINGS))
    children = [child for child in map(describe, nearby) if child and child.subagent]
    family, found = {transcript.subagent or transcript.session}, list[Path]()
    while born := [child for child in children if child.session in family and child.subagent not in family]:
        family |= {child.subagent for child in born}
        found += [child.path for child in born]
    return found


class Lineage:
    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.turn: str | None = None
        """The current turn's id, if it is one that no other thread has."""
        self.continues = bool(thread.forked_from_id or thread.history_base)
        """Codex's counters did not start from zero in this file."""
        self.copying = bool(thread.forked_from_id and not thread.history_base)
        self.imported = False
        """The current turn was copied from another agent's session."""
        self._copied_at = jsonl.seconds(thread.written_at or thread.timestamp)
        self._born = birth(thread.id)

    def take(self, line: Line, payload: Payload) -> None:
        if payload.type == "task_started" or (line.type == "turn_context" and payload.turn_id):
            began = birth(payload.turn_id)
            self.imported = (payload.turn_id or "").startswith("external-import-turn-")
            self.turn = payload.turn_id if began else None
            if began and self._born and began >= self._born:
                self.copying = False

    def is_copy(self, at: float) -> bool:
        return self.copying and bool((self.turn and self._born) or at - self._copied_at < _COPY_SECONDS)

    def is_copied_request(self, at: float) -> bool:
        """Only requests move the boundary, so that it is the same whether or not the turns are read."""
        self.copying = self.is_copy(at)
        self._copied_at = max(self._copied_at, at)
        return self.copying

    def owner(self, copied: bool) -> str:
        return (copied and self.thread.forked_from_id) or self.thread.id
