"""Streaming a rollout as turns and requests."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from somtum import Bookmark, Compaction, Gap, Loaded, Record, Request, Turn, Undone
from somtum.kit import jsonl
from somtum.kit.fields import mapping, string
from somtum.kit.transcripts import Tail, estimated_tokens
from somtum.kit.transcripts import lines as all_lines
from somtum_codex import calls, lines, rewinds, rollouts
from somtum_codex.conversation import Conversation
from somtum_codex.counting import Meter, limits
from somtum_codex.lines import Line, Payload
from somtum_codex.rollouts import Lineage, describe, subagents, transcripts

__all__ = ["describe", "read_from", "subagents", "transcripts"]

# A line that does not begin as Codex writes them is decoded, so another layout is slower but never wrong.
_HAS_NO_TOKENS = re.compile(
    rb'\{"timestamp": ?"[^"]*+", ?(?:"ordinal": ?\d++, ?)?"type": ?"'
    rb'(?:response_item|world_state|event_msg", ?"payload": ?\{"type": ?"'
    rb"(?!token_count|task_started|thread_settings_applied))"
)
_State = tuple[Meter, str | None, bool]


def read_from(path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record | Bookmark]:
    kept = rewinds.kept(path) if turns else {}
    return _read_rewound(path, kept) if kept else _read(path, bookmark, turns=turns)


def _read_rewound(path: Path, kept: dict[Path, float]) -> Iterator[Record]:
    """The latest file stands for the whole session. Requests are counted in the file that holds them."""
    own = [record for record in _read(path) if not isinstance(record, Bookmark)]
    *earlier, latest = kept
    if path == latest:
        for file in earlier:
            yield from (record for record in _read(file, end=kept[file]) if isinstance(record, Turn | Undone))
        yield from (*own, Undone((), removed=True))
    else:
        standing = {record.key for record in _read(path, end=kept.get(path, 0)) if isinstance(record, Turn)}
        yield from (*own, Undone(tuple({record.key for record in own if isinstance(record, Turn)} - standing)))


def _read(
    path: Path, bookmark: bytes | None = None, *, turns: bool = True, end: float = math.inf
) -> Iterator[Record | Bookmark]:
    """Up to the line with the ordinal `end`."""
    with Tail[_State](path, bookmark, _State) as tail:
        raws = iter(tail)
        if not (thread := rollouts.thread(all_lines(path) if tail.state else raws)):
            return
        lineage = Lineage(thread)
        meter, lineage.turn, has_events = tail.state or (Meter(lineage.continues), None, False)
        lineage.copying &= not tail.state
        conversation, order = Conversation(lineage, has_events), _ResultsAfterRequest()
        held: Request | None = None  # Only the line after a request shows whether it was a compaction's.
        line: Line | None = None
        latest: dict[str, tuple[object, float]] = {}  # Every request repeats the limits, so only the last are read.
        if turns and thread.history_base and not tail.state:
            yield Gap()
        for raw in raws:
            if not turns and _HAS_NO_TOKENS.match(raw) and not meter.awaits_answer:
                if held:
                    yield held
                    held = None
                continue
            if (line := lines.decode(raw)) is None or (payload := line.payload) is None:
                continue
            if (line.ordinal or 0) >= end:
                break
            lineage.take(line, payload)
            request = meter.take(lineage, line, payload)
            reported = mapping(payload.rate_limits)
            has_windows = reported.get("primary") or reported.get("secondary")
            if has_windows and not lineage.is_copy(at := jsonl.seconds(line.timestamp)):
                latest[string(reported.get("limit_id"))] = reported, at
            if held and (request or payload.type != "token_count"):
                yield replace(held, compaction=True) if line.type == "compacted" else held
                yield from order.release()
                held = None
            held = request or held
            if line.type == "compacted":
                yield from order.release()
                yield Compaction(jsonl.seconds(line.timestamp))
            if turns and payload.type == "thread_rolled_back":
                yield conversation.roll_back(payload.num_turns or 0)
            elif turns and not held:
                said = conversation.take(line, payload)
                # The other agent's own transcript is the one to learn from, and the one that the user's choices cover.
                said = [replace(each, kind="boilerplate") for each in said] if lineage.imported else said
                yield from _instructions(said)
                yield from order.take(line, payload, said)
        windows = (window for each in latest.values() for window in limits(*each))
        rest: list[Record | None] = [held, *order.release(), meter.running_total(), *windows]
        yield from filter(None, rest)
        # Turns are numbered within Codex's own turn, so their reading can go on only from the end of one.
        ended = lineage.turn and line and line.payload and line.payload.type == "task_complete" and conversation.idle
        resumable = (ended or not turns) and not lineage.copying
        yield from tail.bookmarks((meter, lineage.turn, conversation.has_events) if resumable else None)


def _instructions(turns: list[Turn]) -> Iterator[Loaded]:
    for turn in turns:
        if turn.kind == "boilerplate" and turn.text.startswith(("# AGENTS.md instructions", "<user_instructions>")):
            yield Loaded(kind="instructions", name="AGENTS.md", tokens=estimated_tokens(turn.text))


class _ResultsAfterRequest:
    """Some versions count a request only once its tools have run, so their results have to wait for it."""

    def __init__(self) -> None:
        self._uncounted = False
        self._waiting: list[Turn] = []

    def take(self, line: Line, payload: Payload, turns: list[Turn]) -> list[Turn]:
        calling = payload.type in calls.CALLS
        if calling or line.type == "turn_context" or payload.type == "task_started":
            turns = self.release() + turns
            self._uncounted = calling
        elif self._waiting or (self._uncounted and payload.type in calls.OUTPUTS):
            self._waiting += turns
            return []
        return turns

    def release(self) -> list[Turn]:
        waiting, self._waiting, self._uncounted = self._waiting, [], False
        return waiting
