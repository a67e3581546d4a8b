"""What a run of `capture` or `backfill` came to. It is read from the store, since a worker may have done the work."""

import time

from msgspec import Struct

from somtum.features.capture import receipts
from somtum.store import calls, memories, stored_sessions


class Outcome(Struct, frozen=True, kw_only=True):
    sessions: int
    memories: int
    tokens: int
    unfinished: list[receipts.Summary]
    """Those that still wait or have failed, in all projects."""


class Tally:
    def __init__(self) -> None:
        self._start = time.time()
        self._counts = memories.counts_by_session()

    def since(self) -> Outcome:
        counts = memories.counts_by_session()
        read = {session.id for session in stored_sessions.extracted_since(self._start)}
        return Outcome(
            sessions=len(read),
            memories=sum(max(counts.get(id, 0) - self._counts.get(id, 0), 0) for id in read),
            tokens=sum(call.total for call in calls.listed(since=self._start) if call.purpose == "extraction"),
            unfinished=[receipts.summary(each, counts.get(each.id, 0)) for each in stored_sessions.unfinished()],
        )
