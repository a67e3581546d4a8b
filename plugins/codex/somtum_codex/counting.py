"""Turning Codex's two kinds of token line into requests.

A `token_usage_record` is one request. Older files have only `token_count`, a running total that is often
repeated. Newer ones have both, and a session that was resumed by another version has a stretch of each.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict

from somtum import Limit, Request, RunningTotal
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, string
from somtum_codex.lines import Counters, Line, Payload, Tokens
from somtum_codex.rollouts import Lineage

_NOTHING = Tokens()
_TIERS = {"priority": "priority", "fast": "priority", "ultrafast": "ultrafast", "flex": "flex"}


class Meter(Struct, array_like=True):
    """It holds only numbers and a model's name, so a bookmark can keep it."""

    awaits_answer: bool
    """Until the model first answers, a total can only be the parent's."""
    model: str = "unknown"
    counted: Tokens | None = None
    recorded: Tokens | None = None
    turn_has_records: bool = False
    own: list[int] = field(default_factory=lambda: [0, 0, 0, 0])
    tier: str = ""

    def take(self, lineage: Lineage, line: Line, payload: Payload) -> Request | None:
        if payload.info:
            return self._count(lineage, payload.info, jsonl.seconds(line.timestamp))
        if payload.thread_settings or payload.service_tier:
            self.tier = _TIERS.get(string((payload.thread_settings or payload).service_tier), "")
        if line.type == "turn_context":
            self.model = payload.model or self.model
        elif line.type == "token_usage_record" and payload.usage:
            return self._record(lineage, payload, payload.usage, jsonl.seconds(line.timestamp))
        elif payload.type == "task_started":
            self.turn_has_records = False
        elif payload.role == "assistant" or payload.type.endswith(("reasoning", "_call")):
            self.awaits_answer = False
        return None

    def running_total(self) -> RunningTotal | None:
        return RunningTotal(**asdict(Tokens(*self.own).usage())) if any(self.own) else None

    def _record(self, lineage: Lineage, payload: Payload, last: Tokens, at: float) -> Request:
        total, before = payload.thread_token_usage or last, self.recorded
        self.recorded, self.turn_has_records, self.awaits_answer = total, True, False
        copied = lineage.continues and payload.thread_id not in (None, lineage.thread.id)
        if not copied and total != before:
            self._tally(last, total, before or (None if lineage.continues or any(self.own) else _NOTHING))
        owner = payload.thread_id if copied else lineage.thread.id
        # Some servers give every response the same id.
        key = jsonl.identity(owner, payload.turn_id, payload.response_id, total.input_tokens, total.output_tokens)
        return _request(key, at, payload.model or self.model, self.tier, last, copied)

    def _count(self, lineage: Lineage, counters: Counters, at: float) -> Request | None:
        total, before = counters.total_token_usage, self.counted
        if total is None or total == before:
            return None
        self.counted = total
        last = counters.last_token_usage or _growth(total, before or _NOTHING) or total
        if self.turn_has_records or not (last.input_tokens or last.output_tokens):
            return None
        if before is None and self.awaits_answer and (total != last or lineage.thread.history_base):
            return None
        if self.recorded and (before is None or total.input_tokens != before.input_tokens + last.input_tokens):
            return None
        self.awaits_answer = False
        copied = lineage.is_copied_request(at)
        if not copied:
            self._tally(last, total, before or (None if lineage.continues else _NOTHING))
        # Totals once restarted at each resume, so they alone do not name a request.
        key = jsonl.identity(lineage.owner(copied), lineage.turn or at, total.input_tokens, total.output_tokens)
        return _request(key, at, self.model, self.tier, last, copied)

    def _tally(self, last: Tokens, total: Tokens, before: Tokens | None) -> None:
        """A total that grew by more than its last request has counted requests that the file lacks."""
        if before and total.input_tokens - before.input_tokens > last.input_tokens:
            last = _growth(total, before) or last
        self.own = [mine + more for mine, more in zip(self.own, _numbers(last), strict=True)]


def _numbers(tokens: Tokens) -> tuple[int, int, int, int]:
    read, write = tokens.cached_input_tokens or 0, tokens.cache_write_input_tokens or 0
    return tokens.input_tokens, read, write, tokens.output_tokens


def _growth(total: Tokens, before: Tokens) -> Tokens | None:
    """None if the counter was restarted."""
    grown = [now - then for now, then in zip(_numbers(total), _numbers(before), strict=True)]
    return Tokens(*grown) if min(grown) >= 0 else None


def _request(key: str, at: float, model: str, tier: str, tokens: Tokens, copied: bool) -> Request:
    return Request(key=key, at=at, model=model, tier=tier, inherited=copied, **asdict(tokens.usage()))


def limits(reported: Any, at: float) -> Iterator[Limit]:
    """The windows in a `rate_limits` object. Older versions gave the reset as seconds from then."""
    pool = string(mapping(reported).get("limit_id"))
    pool = "" if pool in ("", "codex") else string(reported.get("limit_name")) or pool
    for window in (mapping(reported, "primary"), mapping(reported, "secondary")):
        used, minutes, left = window.get("used_percent"), count(window.get("window_minutes")), "resets_in_seconds"
        if isinstance(used, int | float) and minutes:
            resets_at = count(window.get("resets_at")) or jsonl.seconds(string(window.get("resets_at")))
            resets_at = resets_at or (at + count(window[left]) if window.get(left) is not None else 0)
            # Some report 299 minutes for five hours.
            minutes += (minutes + 1) % 60 == 0
            yield Limit(window_minutes=minutes, used_percent=used, resets_at=resets_at or None, at=at, pool=pool)
