"""Streaming a rollout as turns and requests."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from somtum import Compaction, Record, Request, Turn
from somtum.kit import jsonl
from somtum_codex import calls, lines, rollouts
from somtum_codex.conversation import Conversation
from somtum_codex.counting import Meter
from somtum_codex.lineage import Lineage
from somtum_codex.lines import Line, Payload

# A line that does not begin as Codex writes them is decoded, so another layout is slower but never wrong.
_HAS_NO_TOKENS = re.compile(
    rb'\{"timestamp": ?"[^"]*+", ?(?:"ordinal": ?\d++, ?)?"type": ?"'
    rb'(?:response_item|world_state|event_msg", ?"payload": ?\{"type": ?"(?!token_count|task_started))'
)


def read(path: Path, *, turns: bool) -> Iterator[Record]:
    raws = rollouts.lines(path)
    if not (thread := rollouts.thread(raws)):
        return
    lineage = Lineage(thread)
    meter, conversation, order = Meter(lineage), Conversation(lineage), _ResultsAfterRequest()
    held: Request | None = None  # Only the line after a request shows whether it was a compaction's.
    for raw in raws:
        if not turns and _HAS_NO_TOKENS.match(raw) and not meter.awaits_answer:
            if held:
                yield held
                held = None
            continue
        line = lines.decode(raw)
        if line is None or (payload := line.payload) is None:
            continue
        lineage.take(line, payload)
        request = meter.take(line, payload)
        if held and (request or payload.type != "token_count"):
            yield replace(held, compaction=True) if line.type == "compacted" else held
            yield from order.release()
            held = None
        held = request or held
        if line.type == "compacted":
            yield from order.release()
            yield Compaction(jsonl.seconds(line.timestamp))
        if turns and not held:
            yield from order.take(line, payload, conversation.take(line, payload))
    rest: list[Record | None] = [held, *order.release(), meter.running_total()]
    yield from filter(None, rest)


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
