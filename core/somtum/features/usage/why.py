"""What a period's bill went on, and what to change. It reads only the store: see `catch_up`."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import msgspec
from msgspec import Struct

from somtum import config
from somtum.features.usage import advice, breakdown, sessions, summary, totals
from somtum.features.usage.advice import Advice
from somtum.features.usage.breakdown import Added, Breakdown, Cause
from somtum.features.usage.totals import Totals
from somtum.llm import prices
from somtum.store import calls, database, ledger
from somtum.store import usage as stored
from somtum.store.usage import Session, Sum

REPLACING = ("gating", "large_outputs")
"""Their text stands in for more text, so it counts against their net and not as a cost."""
LABELS: dict[Cause, str] = {
    "starting_context": "Starting context",
    "files_read": "Files read",
    "command_output": "Command and tool output",
    "conversation": "The conversation",
    "model_output": "The model's output",
    "cache_after_pause": "Cache rewritten after a pause",
    "other_cache_breaks": "Other cache breaks",
    "subagents": "Subagents and advisors",
    "somtum": "Text that Somtum added",
    "unknown": "Unknown: transcript not read",
}
_FORMAT = 2
"""Of a stored breakdown. Raise it when the method changes."""
_Stored = tuple[tuple[int, int, float, bool], Breakdown]
"""With what it was made from: the format, the requests, their cost, and whether the ledger has the session."""
_DECODER = msgspec.msgpack.Decoder(_Stored)


class Share(Struct, frozen=True):
    cause: Cause
    label: str
    cost_usd: float
    share: float


class Why(Struct, frozen=True, kw_only=True):
    totals: Totals
    causes: list[Share]
    """The dearest first. They add up to `totals.priced_cost_usd`."""
    advice: list[Advice]
    somtum_calls_usd: float | None
    """Somtum's own model calls, which are not among the agents' requests. None if a model has no known price."""


class Carried(Struct, frozen=True):
    """An estimate of what Somtum's text cost in the agents' requests."""

    tokens: int
    """Read again by later requests."""
    cost_usd: float
    """Its first reading too. Requests with no known price are left out."""


def report(project: str | None = None, since: float = 0, until: float | None = None) -> Why:
    sums = stored.sums(("session",), project, since, until)
    whole, found = Totals(**totals.fields(sums)), list(_breakdowns(sums, since, until))
    costs: dict[Cause, float] = defaultdict(float)
    for _, each in found:
        for cause, cost in each.causes.items():
            costs[cause] += cost
    rounded = {cause: round(costs[cause], 8) for cause in LABELS if cause != "unknown" or costs[cause] > 1e-8}
    bill, dearest = whole.priced_cost_usd, max(rounded, key=rounded.__getitem__)
    if abs(rounding := bill - sum(rounded.values())) < 1e-7 + 1e-9 * whole.requests:  # The store rounds each request.
        rounded[dearest] = round(rounded[dearest] + rounding, 8)
    shares = [
        Share(cause, LABELS[cause], cost, round(cost / bill, 4) if bill else 0) for cause, cost in rounded.items()
    ]
    names = summary.project_names(session for session, _ in found)
    return Why(
        totals=whole,
        causes=sorted(shares, key=lambda each: -each.cost_usd),
        advice=advice.chosen(((names[session.number], each.leads) for session, each in found), bill),
        somtum_calls_usd=calls_cost(project, since, until),
    )


def prepare(session: Session) -> None:
    """Work out one session's causes now, so that a later report need not."""
    list(_breakdowns(stored.sums(("session",), among=[session.number]), 0, None))


def carried(project: str | None, since: float) -> Carried:
    sums = stored.sums(("session",), project, since, among=stored.with_added_text())
    found = [each for _, each in _breakdowns(sums, since, None)]
    cost = sum(each.causes.get("somtum", 0.0) for each in found)
    return Carried(round(sum(each.carried_tokens for each in found)), round(cost, 8))


def calls_cost(project: str | None, since: float, until: float | None = None) -> float | None:
    spent = [call for call in calls.listed(project=project, since=since) if until is None or call.at < until]
    settings = config.load(project)
    costs = [prices.cost(call.model or "", call, call.at, settings) for call in spent if call.total]
    return None if None in costs else sum(filter(None, costs), 0.0)


def _breakdowns(sums: list[Sum], since: float, until: float | None) -> Iterator[tuple[Session, Breakdown]]:
    """A whole session's is kept until its requests, their prices or its outline change."""
    numbers = [each.key[0] for each in sums]
    whole = {each.key[0]: each for each in (stored.sums(("session",), among=numbers) if since or until else sums)}
    known, kept = {each.number: each for each in stored.sessions(numbers)}, stored.breakdowns(numbers)
    in_ledger, made = set(stored.with_added_text(numbers)), dict[Session, bytes]()
    for each in sums:
        session = known[each.key[0]]
        if each.requests != whole[session.number].requests:
            period, stored_whole = (since, math.inf if until is None else until), kept.get(session.number)
            made_from = stored_whole, each.requests, each.cost, session.number in in_ledger
            yield session, _of_part(session, period, made_from) if stored_whole else _made(session, period)
            continue
        basis = _FORMAT, each.requests, each.cost, session.number in in_ledger
        if not (result := _decoded(kept.get(session.number))) or result[0] != basis:
            result = basis, _made(session, (0, math.inf))
            made[session] = msgspec.msgpack.encode(result)
        yield session, result[1]
    if made:
        with database.writing():
            stored.save_breakdowns(made)


@lru_cache(maxsize=2048)
def _of_part(session: Session, period: tuple[float, float], made_from: object) -> Breakdown:
    """The dashboard asks for one period again and again."""
    return _made(session, period)


def _decoded(data: bytes | None) -> _Stored | None:
    try:
        return _DECODER.decode(data) if data else None
    except msgspec.DecodeError:
        return None


def _made(session: Session, period: tuple[float, float]) -> Breakdown:
    entries = ledger.session_entries(session.agent, session.id)
    added = [Added(e.at, e.subagent, e.tokens) for e in entries if e.kind == "added" and e.source not in REPLACING]
    subagents = stored.of_session(session.number, subagents=True)
    return breakdown.of(*sessions.stored_outline(session), subagents, added, config.load(), period)
