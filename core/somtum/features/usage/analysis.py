"""Where one session's tokens went: an outline, priced and explained."""

from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from somtum.features.usage import outlines, totals
from somtum.features.usage.outlines import Kind, Outline
from somtum.features.usage.totals import Totals
from somtum.llm import prices
from somtum.model import Request, Usage
from somtum.settings import Settings

_NOTABLE_RATIO = 1.5
_SMALLEST_BREAK = 1024
"""No vendor caches a shorter prefix, and some round to blocks."""
_CACHE_SECONDS = 300
_DOUBT = "Its text explains little of the jump. The rest may be a picture, or something that is not logged."


class Subject(Struct, frozen=True, kw_only=True):
    agent: str
    id: str
    directory: str | None
    path: str | None
    """None once the transcript is gone."""


class Step(Struct, frozen=True, kw_only=True, gc=False):
    step: int
    at: float
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int
    context: int
    total: int
    cost_usd: float | None
    compaction: bool
    """This request wrote a compaction's summary."""
    subagent: bool


class BiggestTurn(Struct, frozen=True, kw_only=True):
    step: int
    input: int
    """Cached or not."""
    ratio: float
    cause: str | None
    cause_step: int | None
    cause_tokens: int | None
    """By how much the context grew at that step."""
    cause_doubt: str | None


class Carried(Struct, frozen=True, kw_only=True):
    """All that came from one source, and what it cost to read again. An estimate."""

    rank: int
    kind: Kind
    label: str
    count: int
    step: int
    """Where it first entered."""
    tokens: int
    carried_tokens: int
    cost_usd: float | None


class CacheBreak(Struct, frozen=True, kw_only=True):
    step: int
    tokens: int
    cost_usd: float | None
    """More than reading them from the cache would have cost."""
    reason: str


class Savings(Struct, frozen=True):
    count: int
    tokens: int


class Unlogged(Struct, frozen=True):
    input: int
    output: int
    cache_read: int
    cache_write: int
    total: int


class Report(Struct, frozen=True, kw_only=True):
    session: Subject
    totals: Totals
    subagents: Totals
    """Those with files of their own, which `totals` leaves out."""
    subagent_share: float
    """Of all tokens, for subagents of either kind."""
    steps: list[Step]
    compactions: list[int]
    biggest_turn: BiggestTurn | None
    carrying_cost: list[Carried]
    cache_breaks: list[CacheBreak]
    cache_breaks_cost_usd: float | None
    context_savings: Savings
    unlogged: Unlogged | None
    """What the agent's own running total shows beyond the transcript."""


def report(subject: Subject, outline: Outline, subagents: list[Request], settings: Settings) -> Report:
    own, theirs = totals.of(outline.steps, settings), totals.of(subagents, settings)
    delegated = theirs.total + sum(step.total for step in outline.steps if step.subagent)
    breaks = _cache_breaks(outline, settings)
    costs = [each.cost_usd for each in breaks if each.cost_usd is not None]
    return Report(
        session=subject,
        totals=own,
        subagents=theirs,
        subagent_share=round(delegated / (own.total + theirs.total), 4) if delegated else 0,
        steps=[_step(number, request, settings) for number, request in enumerate(outline.steps, 1)],
        compactions=outline.compactions,
        biggest_turn=_biggest_turn(outline),
        carrying_cost=_carrying_cost(outline, settings),
        cache_breaks=breaks,
        cache_breaks_cost_usd=round(sum(costs), 8) if len(costs) == len(breaks) else None,
        context_savings=Savings(*outline.savings),
        unlogged=_unlogged(outline, own, theirs),
    )


def _step(number: int, request: Request, settings: Settings) -> Step:
    cost = prices.cost(request.model, request, request.at, settings)
    return Step(
        step=number,
        cost_usd=cost and round(cost, 8),
        subagent=bool(request.subagent),
        **{name: getattr(request, name) for name in ("at", "model", *totals.COUNTS, "context", "total", "compaction")},
    )


def _biggest_turn(outline: Outline) -> BiggestTurn | None:
    """By gptme's rule: the average includes the step itself."""
    everything = sum(step.context for step in outline.steps)
    if len(outline.steps) < 2 or not everything:
        return None
    number, cause = outlines.biggest(outline.steps), outline.cause
    size = outline.steps[number - 1].context
    if (ratio := size * len(outline.steps) / everything) < _NOTABLE_RATIO:
        return None
    return BiggestTurn(
        step=number,
        input=size,
        ratio=ratio,
        cause=cause.source.label if cause else None,
        cause_step=cause.step if cause else None,
        cause_tokens=cause.growth if cause else None,
        cause_doubt=_DOUBT if cause and not cause.explained else None,
    )


def _carrying_cost(outline: Outline, settings: Settings) -> list[Carried]:
    steps = outline.steps
    rates = [prices.rates(step.model, step.context, step.at, settings) for step in steps]
    running: dict[str, tuple[list[float], list[int]]] = {}
    for subagent in {steps[stay.first - 1].subagent for item in outline.items for stay in item.stays}:
        readers = [(step.subagent == subagent, rate) for step, rate in zip(steps, rates, strict=True)]
        running[subagent] = (
            [0, *accumulate(rate.cache_read / 1e6 if reads and rate else 0 for reads, rate in readers)],
            [0, *accumulate(int(reads and not rate) for reads, rate in readers)],
        )

    def cost(stays: list[outlines.Stay]) -> float | None:
        dollars = 0.0
        for stay in stays:
            per_token, unpriced = running[steps[stay.first - 1].subagent]
            if unpriced[stay.last] != unpriced[stay.first]:
                return None
            dollars += stay.tokens * (per_token[stay.last] - per_token[stay.first])
        return round(dollars, 8)

    return [
        Carried(
            rank=item.rank,
            kind=item.source.kind,
            label=item.source.label,
            count=len(item.stays),
            step=min(stay.first for stay in item.stays),
            tokens=sum(stay.tokens for stay in item.stays),
            carried_tokens=sum(stay.tokens * stay.rereads for stay in item.stays),
            cost_usd=cost(item.stays),
        )
        for item in outline.items
    ]


def _cache_breaks(outline: Outline, settings: Settings) -> list[CacheBreak]:
    breaks: list[CacheBreak] = []
    latest: dict[str, Request] = {}
    for number, step in enumerate(outline.steps, 1):
        if step.compaction:
            continue
        before, latest[step.subagent] = latest.get(step.subagent), step
        if before is None or number in outline.compactions:
            continue
        lost = min(before.cache_read + before.cache_write, step.context) - step.cache_read
        if lost >= _SMALLEST_BREAK:
            rates = prices.rates(step.model, step.context, step.at, settings)
            extra = round(rates.cost(step) - rates.cost(_had_it_held(step, lost)), 8) if rates else None
            breaks.append(CacheBreak(step=number, tokens=lost, cost_usd=extra, reason=_reason(before, step)))
    return breaks


def _had_it_held(step: Request, lost: int) -> Usage:
    rewritten = min(lost, step.cache_write)
    return replace(
        step,
        cache_read=step.cache_read + lost,
        cache_write=step.cache_write - rewritten,
        input=step.input - (lost - rewritten),
    )


def _reason(before: Request, step: Request) -> str:
    if step.model != before.model:
        return "the model changed"
    idle = step.at - before.at
    if idle > (3600 if before.cache_write_1h else _CACHE_SECONDS):
        return f"after {idle / 60:.0f} minutes idle" if idle < 7200 else f"after {idle / 3600:.0f} hours idle"
    return "earlier context changed, or was evicted"


def _unlogged(outline: Outline, own: Totals, subagents: Totals) -> Unlogged | None:
    if (claimed := outline.running_total) is None:
        return None
    logged = [own, subagents] if claimed.with_subagents else [own]
    gaps = {
        name: max(getattr(claimed, name) - sum(getattr(each, name) for each in logged), 0) for name in totals.COUNTS
    }
    return Unlogged(**gaps, total=sum(gaps.values())) if any(gaps.values()) else None
