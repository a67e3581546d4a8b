"""Telling a fork's own lines from those that it copied.

Older forks and all subagents begin with a copy of their parent's lines, under fresh timestamps. The copy is
always a prefix, but no one mark of its end is in every version, or survives `codex migrate-rollouts`.
"""

from somtum.kit import jsonl
from somtum_codex.lines import Line, Payload, birth
from somtum_codex.rollouts import Thread

_COPY_SECONDS = 1.0
"""A copy is written in one burst, and a model takes longer than this to be asked and to answer."""


class Lineage:
    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.turn: str | None = None
        """The current turn's id, if it is one that no other thread has."""
        self.continues = bool(thread.forked_from_id or thread.history_base)
        """Codex's counters did not start from zero in this file."""
        self.copying = bool(thread.forked_from_id and not thread.history_base)
        self._copied_at = jsonl.seconds(thread.written_at or thread.timestamp)
        self._born = birth(thread.id)

    def take(self, line: Line, payload: Payload) -> None:
        if payload.type == "task_started" or (line.type == "turn_context" and payload.turn_id):
            began = birth(payload.turn_id)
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
