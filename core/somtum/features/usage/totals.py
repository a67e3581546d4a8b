"""Sums of requests, which never pass off an unknown price as zero."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from somtum.features.usage.amounts import dollars
from somtum.llm import prices
from somtum.model import Request
from somtum.settings import Settings
from somtum.store.usage import Sum

_EXAMPLE_PRICE = "{input: 3, output: 15, cache_read: 0.3}"
_LONE_PATH = re.compile(r"((?:[\w ]+: )?)[^\s/\\]*[/\\]\S*")
COUNTS = ("input", "output", "cache_read", "cache_write")


class Totals(Struct, frozen=True, kw_only=True):
    requests: int
    input: int
    """Uncached."""
    output: int
    cache_read: int
    cache_write: int
    total: int
    cache_hit_rate: float | None
    """The part of all input that was read from the cache."""
    cost_usd: float | None
    """None if any request has no known price."""
    priced_cost_usd: float
    """What is known of it. A tier with no known price counts at the standard rates, which is too little."""
    unpriced_requests: int
    unpriced_models: list[str]


def fields(sums: list[Sum]) -> dict[str, Any]:
    """The arguments for `Totals`, and for the values that extend it."""
    counts = {name: sum(getattr(each, name) for each in sums) for name in COUNTS}
    context = counts["input"] + counts["cache_read"] + counts["cache_write"]
    cost, unpriced = round(sum((each.cost for each in sums), 0.0), 8), sum(each.unpriced for each in sums)
    return counts | {
        "requests": sum(each.requests for each in sums),
        "total": context + counts["output"],
        "cache_hit_rate": round(counts["cache_read"] / context, 4) if context else None,
        "cost_usd": None if unpriced else cost,
        "priced_cost_usd": cost,
        "unpriced_requests": unpriced,
        "unpriced_models": sorted({model for each in sums for model in each.unpriced_models}),
    }


def of(requests: Iterable[Request], settings: Settings) -> Totals:
    def as_sum(r: Request) -> Sum:
        cost = prices.cost(r.model, r, r.at, settings)
        unpriced = [r.model] if cost is None or prices.is_partial(prices.tariff(r.model, settings)) else []
        return Sum((), 1, r.input, r.output, r.cache_read, r.cache_write, cost or 0, len(unpriced), unpriced)

    return Totals(**fields([as_sum(request) for request in requests]))


def cost_text(totals: Totals) -> str:
    """A plus marks a cost that leaves out unpriced requests."""
    if totals.unpriced_requests and (totals.priced_cost_usd or totals.unpriced_requests < totals.requests):
        return f"${totals.priced_cost_usd:,.2f}+"
    return dollars(totals.cost_usd)


def unpriced_note(models: list[str]) -> str:
    names = ", ".join(f'"{model}" (requests that name no model)' if model == "unknown" else model for model in models)
    tiers = any(model.endswith((":fast", ":ultrafast", ":priority")) for model in models)
    floor = " A fast or priority tier is counted at standard rates, and costs more." if tiers else ""
    command = shlex.join(["somtum", "config", "set", f"prices.{models[0]}", _EXAMPLE_PRICE])
    return f"No price is known for {names}.{floor} Set one, in dollars for a million tokens: {command}"


def cut(label: str, width: int) -> str:
    """A lone path loses its start, since its end names the file. Anything else loses its end."""
    if len(label) <= width:
        return label
    if (lone := _LONE_PATH.fullmatch(label)) and (room := width - len(lone[1]) - 1) > width // 3:
        return f"{lone[1]}…{label[-room:]}"
    return label[: width - 1] + "…"
