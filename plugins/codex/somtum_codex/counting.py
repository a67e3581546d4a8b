"""Turning Codex's two kinds of token line into requests.

A `token_usage_record` is one request. Older files have only `token_count`, a running total that is often
repeated. Newer ones have both, and a session that was resumed by another version has a stretch of each.
"""

from msgspec.structs import asdict

from somtum import Request, RunningTotal
from somtum.kit import jsonl
from somtum_codex.lineage import Lineage
from somtum_codex.lines import Counters, Line, Payload, Tokens

_NOTHING = Tokens()


class Meter:
    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._model = "unknown"
        self._counted: Tokens | None = None
        self._recorded: Tokens | None = None
        self._turn_has_records = False
        self._own = [0, 0, 0, 0]
        self.awaits_answer = lineage.continues
        """Until the model first answers, a total can only be the parent's."""

    def take(self, line: Line, payload: Payload) -> Request | None:
        if payload.info:
            return self._count(payload.info, jsonl.seconds(line.timestamp))
        if line.type == "turn_context":
            self._model = payload.model or self._model
        elif line.type == "token_usage_record" and payload.usage:
            return self._record(payload, payload.usage, jsonl.seconds(line.timestamp))
        elif payload.type == "task_started":
            self._turn_has_records = False
        elif self.awaits_answer and _from_model(payload):
            self.awaits_answer = False
        return None

    def running_total(self) -> RunningTotal | None:
        if not any(self._own):
            return None
        return RunningTotal(**asdict(Tokens(*self._own).usage()))

    def _record(self, payload: Payload, last: Tokens, at: float) -> Request:
        lineage, total, before = self._lineage, payload.thread_token_usage or last, self._recorded
        self._recorded, self._turn_has_records, self.awaits_answer = total, True, False
        copied = lineage.continues and payload.thread_id not in (None, lineage.thread.id)
        if not copied and total != before:
            self._tally(last, total, before or (None if lineage.continues or any(self._own) else _NOTHING))
        owner = payload.thread_id if copied else lineage.thread.id
        # Some servers give every response the same id.
        key = jsonl.identity(owner, payload.turn_id, payload.response_id, total.input_tokens, total.output_tokens)
        return _request(key, at, payload.model or self._model, last, copied)

    def _count(self, counters: Counters, at: float) -> Request | None:
        lineage, total, before = self._lineage, counters.total_token_usage, self._counted
        if total is None or total == before:
            return None
        self._counted = total
        last = counters.last_token_usage or _growth(total, before or _NOTHING) or total
        if self._turn_has_records or not (last.input_tokens or last.output_tokens):
            return None
        if before is None and self.awaits_answer and (total != last or lineage.thread.history_base):
            return None
        if self._recorded and (before is None or total.input_tokens != before.input_tokens + last.input_tokens):
            return None
        self.awaits_answer = False
        copied = lineage.is_copied_request(at)
        if not copied:
            self._tally(last, total, before or (None if lineage.continues else _NOTHING))
        # Totals once restarted at each resume, so they alone do not name a request.
        key = jsonl.identity(lineage.owner(copied), lineage.turn or at, total.input_tokens, total.output_tokens)
        return _request(key, at, self._model, last, copied)

    def _tally(self, last: Tokens, total: Tokens, before: Tokens | None) -> None:
        """A total that grew by more than its last request has counted requests that the file lacks."""
        if before and total.input_tokens - before.input_tokens > last.input_tokens:
            last = _growth(total, before) or last
        self._own = [mine + more for mine, more in zip(self._own, _numbers(last), strict=True)]


def _numbers(tokens: Tokens) -> tuple[int, int, int, int]:
    read, write = tokens.cached_input_tokens or 0, tokens.cache_write_input_tokens or 0
    return tokens.input_tokens, read, write, tokens.output_tokens


def _growth(total: Tokens, before: Tokens) -> Tokens | None:
    """None if the counter was restarted."""
    grown = [now - then for now, then in zip(_numbers(total), _numbers(before), strict=True)]
    return Tokens(*grown) if min(grown) >= 0 else None


def _from_model(payload: Payload) -> bool:
    return payload.role == "assistant" or payload.type.endswith(("reasoning", "_call"))


def _request(key: str, at: float, model: str, tokens: Tokens, copied: bool) -> Request:
    return Request(key=key, at=at, model=model, inherited=copied, **asdict(tokens.usage()))
