"""Where one session's tokens went: an outline, priced and explained."""

from itertools import accumulate

from msgspec import Struct

from somtum.features.usage import cache_breaks, outlines, totals
from somtum.features.usage.outlines import Kind, Outline
from somtum.features.usage.totals import Totals
from somtum.llm import prices
from somtum.model import Request, Usage
from somtum.settings import Settings

_NOTABLE_RATIO = 1.5
_USUAL_RATIOS = prices.Rates(input=1, output=5, cache_read=0.1, cache_write=1.25, cache_write_1h=2)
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
    aside: bool
    """No step of the conversation, such as an advisor's request."""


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


class Jump(Struct, frozen=True, kw_only=True):
    step: int
    tokens: int
    cause: str | None
    """None if the transcript was gone before it could be read."""
    doubt: str | None


class Costliest(Struct, frozen=True, kw_only=True):
    step: int
    cost_usd: float | None
    """None if no step has a price. The choice then goes by the usual ratios between prices."""
    reason: str
    """What most of it paid for."""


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
    overall: Totals
    """With its subagents. For a stored session, it is the figure that lists show."""
    subagent_share: float
    """Of all tokens, for subagents of either kind."""
    steps: list[Step]
    """Its subagents' where only their files are left."""
    compactions: list[int]
    biggest_turn: BiggestTurn | None
    largest_jump: Jump | None
    costliest_step: Costliest | None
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
    shown = outline.steps or sorted(subagents, key=lambda each: each.at)
    return Report(
        session=subject,
        totals=own,
        subagents=theirs,
        overall=totals.of([*outline.steps, *subagents], settings),
        subagent_share=round(delegated / (own.total + theirs.total), 4) if delegated else 0,
        steps=[_step(number, request, settings, not outline.steps) for number, request in enumerate(shown, 1)],
        compactions=outline.compactions,
        biggest_turn=_biggest_turn(outline),
        largest_jump=_largest_jump(outline),
        costliest_step=_costliest_step(shown, breaks, settings),
        carrying_cost=_carrying_cost(outline, settings),
        cache_breaks=breaks,
        cache_breaks_cost_usd=round(sum(costs), 8) if len(costs) == len(breaks) else None,
        context_savings=Savings(*outline.savings),
        unlogged=_unlogged(outline, own, theirs),
    )


def _step(number: int, request: Request, settings: Settings, delegated: bool) -> Step:
    cost = prices.cost(request.model, request, request.at, settings)
    return Step(
        step=number,
        cost_usd=cost and round(cost, 8),
        subagent=delegated or bool(request.subagent),
        aside=request.aside,
        **{name: getattr(request, name) for name in ("at", "model", *totals.COUNTS, "context", "total", "compaction")},
    )


def _biggest_turn(outline: Outline) -> BiggestTurn | None:
    """By gptme's rule: the average includes the step itself."""
    sizes = [outlines.size(step) for step in outline.steps if not step.aside]
    everything = sum(sizes)
    if len(sizes) < 2 or not everything:
        return None
    number, cause = outlines.biggest(outline.steps), outline.cause
    size = max(sizes)
    if (ratio := size * len(sizes) / everything) < _NOTABLE_RATIO:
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


def _largest_jump(outline: Outline) -> Jump | None:
    if not (found := outlines.largest_jump(outline.steps, outline.compactions)):
        return None
    cause = next((each for each in (outline.jump, outline.cause) if each and each.step == found[0]), None)
    doubt = _DOUBT if cause and not cause.explained else None
    return Jump(step=found[0], tokens=found[1], cause=cause.source.label if cause else None, doubt=doubt)


def _costliest_step(steps: list[Request], breaks: list[CacheBreak], settings: Settings) -> Costliest | None:
    if not steps:
        return None
    known = [prices.rates(step.model, step.context, step.at, settings) for step in steps]
    priced = any(known)
    rated = {n: each or _USUAL_RATIOS for n, each in enumerate(known, 1) if each or not priced}
    number = max(rated, key=lambda n: rated[n].cost(steps[n - 1]))
    step, rates = steps[number - 1], rated[number]
    cost, broken = rates.cost(step), next((each for each in breaks if each.step == number), None)
    output, read = rates.cost(Usage(output=step.output)), rates.cost(Usage(cache_read=step.cache_read))
    sent = f"{step.context - step.cache_read:,} uncached tokens" + (f": {broken.reason}" if broken else "")
    parts = {f"{step.output:,} tokens of output": output, f"reading {step.cache_read:,} cached tokens": read}
    parts[sent] = cost - output - read
    return Costliest(step=number, cost_usd=round(cost, 8) if priced else None, reason=max(parts, key=parts.__getitem__))


def _carrying_cost(outline: Outline, settings: Settings) -> list[Carried]:
    steps = outline.steps
    rates = [prices.rates(step.model, step.context, step.at, settings) for step in steps]
    running: dict[str, tuple[list[float], list[int]]] = {}
    for subagent in {steps[stay.first - 1].subagent for item in outline.items for stay in item.stays}:
        readers = [
            (step.subagent == subagent and not step.aside, rate) for step, rate in zip(steps, rates, strict=True)
        ]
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
    def priced(number: int, found: cache_breaks.Break) -> CacheBreak:
        step = outline.steps[number - 1]
        rates = prices.rates(step.model, step.context, step.at, settings)
        extra = round(rates.cost(step) - rates.cost(found.had_it_held), 8) if rates else None
        return CacheBreak(step=number, tokens=found.tokens, cost_usd=extra, reason=found.reason)

    return [priced(*each) for each in cache_breaks.find(outline).items()]


def _unlogged(outline: Outline, own: Totals, subagents: Totals) -> Unlogged | None:
    if (claimed := outline.running_total) is None:
        return None
    logged = [own, subagents] if claimed.with_subagents else [own]
    gaps = {
        name: max(getattr(claimed, name) - sum(getattr(each, name) for each in logged), 0) for name in totals.COUNTS
    }
    return Unlogged(**gaps, total=sum(gaps.values())) if any(gaps.values()) else None
