"""The stats report as text, for the terminal and for the `stats` tool."""

from somtum.kit.wording import plural
from somtum.reports.stats import RETIRED, Calls, Stats
from somtum.store.ledger import Total


def lines(stats: Stats, period: str) -> list[str]:
    gating, outputs = stats.ledger.file_gating, stats.ledger.large_outputs
    blocks = [
        _own_use(stats, period),
        _saver(
            "File gating",
            period,
            {
                "full reads avoided": gating.avoided,
                "summaries shown": gating.summaries_shown,
                "read anyway": gating.read_anyway,
            },
            gating.net,
        ),
        _saver(
            "Large outputs",
            period,
            {
                "outputs withheld": outputs.withheld,
                "excerpts shown": outputs.excerpts_shown,
                "read anyway": outputs.read_anyway,
            },
            outputs.net,
        ),
        _facts(stats),
        _repeated_rules(stats),
        _estimate(stats),
    ]
    return [line for block in blocks if block for line in (*block, "")][:-1]


def _row(name: str, count: str, tokens: int, remark: str = "") -> str:
    return f"  {name}{count:>{29 - len(name)}}{tokens:>11,} tok   {remark}".rstrip()


def _calls(name: str, made: Calls) -> list[str]:
    remarks = {"skipped": made.skipped, "failed": made.failed, "estimated": made.unreported}
    remark = ", ".join(f"{count:,} {what}" for what, count in remarks.items() if count)
    return [_row(name, plural(made.calls, "call"), made.tokens, remark)] if made.calls or made.skipped else []


def _own_use(stats: Stats, period: str) -> list[str]:
    own, injected = stats.ledger, stats.ledger.injected
    rows = [
        *_calls("extraction", own.extraction),
        *_calls("file summaries", own.file_summaries),
        *_calls("search", own.search),
    ]
    if injected.prompts:
        remark = "estimated: no vocabulary" if injected.estimated else "added to your agent's input"
        rows.append(_row("injected context", plural(injected.prompts, "prompt"), injected.tokens, remark))
    if not rows:
        return [f"Somtum has used no tokens ({period})."]
    return [f"Somtum's own token use, metered ({period})", *rows, _row("total", "", own.total)]


def _saver(title: str, period: str, parts: dict[str, Total], net: int) -> list[str]:
    """The first part is the gain, and the others count against it."""
    if not any(part.count for part in parts.values()):
        return []
    how = "estimated" if any(part.estimated for part in parts.values()) else "metered"
    rows = [
        _row(name, f"{part.count:,}", -part.tokens if n else part.tokens)
        for n, (name, part) in enumerate(parts.items())
    ]
    return [f"{title}, {how} ({period})", *rows, _row("net", "", net, "saved" if net >= 0 else "lost")]


def _facts(stats: Stats) -> list[str]:
    lessons, cache, own = stats.lessons, stats.cache, stats.ledger
    counts = {name: f"{count:,} {name}" for name, count in sorted(stats.memories.items(), key=lambda each: -each[1])}
    kinds = ", ".join(text for name, text in counts.items() if name not in RETIRED)
    facts = {"Memories": f"{stats.active_memories:,}" + (f" ({kinds})" if kinds else "")}
    if retired := [counts[name] for name in RETIRED if name in counts]:
        facts["Not in use"] = ", ".join(retired)
    if lessons.added or lessons.dropped:
        facts["Lessons"] = f"{lessons.added:,} added for {lessons.tokens:,} tok, {lessons.dropped:,} dropped"
    if cache.hit_rate is not None:
        hits = f"{cache.hits:,} of {plural(cache.hits + cache.misses, 'question')}"
        facts["Prompt cache"] = f"{cache.hit_rate:.0%} hit rate ({hits}), {cache.tokens:,} tok added"
    facts["Budget today"] = f"{stats.budget.spent_today:,} of {stats.budget.daily_tokens:,} tok"
    if own.total > own.injected.tokens:
        known = f"${stats.cost_usd or 0:,.4f} at API prices, which a subscription does not bill"
        facts["Model calls"] = "unpriced: set prices.MODEL" if stats.cost_usd is None else known
    if (carried := stats.carried).tokens:
        facts["Carried"] = f"{carried.tokens:,} tok read again by later requests, ${carried.cost_usd:,.4f} (estimate)"
    if stats.share is not None:
        bill = "" if stats.cost_share is None else f", {stats.cost_share:.2%} of their bill"
        facts["Share"] = f"{stats.share:.2%} of the agents' {stats.agent_tokens:,} tok{bill}"
    return [f"{name:<14}{value}" for name, value in facts.items()]


def _repeated_rules(stats: Stats) -> list[str]:
    rows = [
        f"  {rule.short_id}  {rule.missed} missed, {rule.ignored} ignored  {rule.title[:44]}"
        for rule in stats.repeated_rules[:10]
    ]
    advice = [
        "  Missed, so not injected in time: somtum edit ID --pin",
        "  Ignored, though injected: somtum suggest-claude-md",
    ]
    return ["Rules that you had to repeat", *rows, *advice] if rows else []


def _estimate(stats: Stats) -> list[str]:
    estimate = stats.estimate
    if estimate.breakeven is None:
        return []
    return [
        "Estimate, not metered",
        _row("context replaced by memories", "", estimate.tokens_replaced),
        f"  breakeven ratio{estimate.breakeven:>25,.1f}x      of what was spent",
    ]
