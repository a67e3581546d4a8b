"""What Somtum itself cost and saved."""

from collections.abc import Mapping

from msgspec import Struct

from somtum import config, projects
from somtum.features.usage import summary, why
from somtum.features.usage.why import REPLACING
from somtum.memory import maintenance
from somtum.store import calls, ledger, memories
from somtum.store.ledger import EntryKind, Total

RETIRED = ("superseded", "forgotten")

Totals = Mapping[tuple[str, EntryKind], Total]


class Calls(Struct, frozen=True):
    calls: int
    tokens: int
    failed: int
    unreported: int
    """Calls that reported no usage, and are charged at their reservation."""
    skipped: int = 0


class Injected(Struct, frozen=True):
    prompts: int
    """Events at which anything was added: prompts, session starts, file reads and tool calls."""
    tokens: int
    estimated: bool
    by_source: dict[str, int]


class Gating(Struct, frozen=True):
    avoided: Total
    summaries_shown: Total
    read_anyway: Total
    net: int


class Outputs(Struct, frozen=True):
    withheld: Total
    excerpts_shown: Total
    read_anyway: Total
    net: int


class Ledger(Struct, frozen=True):
    extraction: Calls
    file_summaries: Calls
    search: Calls
    injected: Injected
    total: int
    file_gating: Gating
    large_outputs: Outputs


class Lessons(Struct, frozen=True):
    added: int
    dropped: int
    tokens: int


class Cache(Struct, frozen=True):
    hits: int
    misses: int
    hit_rate: float | None
    tokens: int


class Budget(Struct, frozen=True):
    daily_tokens: int
    spent_today: int


class Estimate(Struct, frozen=True):
    tokens_replaced: int
    """Each time that a memory was recalled, its share of the transcript that it came from."""
    breakeven: float | None
    """That, over all that was spent."""


class Stats(Struct, frozen=True):
    ledger: Ledger
    lessons: Lessons
    cache: Cache
    memories: dict[str, int]
    repeated_rules: list[maintenance.RepeatedRule]
    budget: Budget
    cost_usd: float | None
    """Of Somtum's own model calls. None if any model has no known price."""
    agent_tokens: int
    carried: why.Carried
    share: float | None
    """The ledger's total and the carried tokens, over the agents' tokens."""
    cost_share: float | None
    """The same in dollars: its model calls and what its text cost, over the agents' bill, if all is priced."""
    estimate: Estimate

    @property
    def active_memories(self) -> int:
        return sum(count for name, count in self.memories.items() if name not in RETIRED)


def report(project: str | None, since: float) -> Stats:
    """For one project or for all. The agents' tokens are those of the last scan."""
    settings, totals = config.load(project), ledger.totals(project, since)
    spent, items = calls.listed(project=project, since=since), ledger.item_counts(project, since)
    own = _ledger(project, since, spent, totals)
    cost, carried = why.calls_cost(project, since), why.carried(project, since)
    agents = summary.total(project, since)
    hits, misses = items.get(("cache", False), 0), _of(totals, "cache", "missed").count
    replaced = _tokens_replaced(project, since)
    return Stats(
        ledger=own,
        lessons=Lessons(
            items.get(("lessons", False), 0), items.get(("lessons", True), 0), _of(totals, "lessons").tokens
        ),
        cache=Cache(hits, misses, _ratio(hits, hits + misses), _of(totals, "cache").tokens),
        memories=memories.counts(project),
        repeated_rules=maintenance.repeated_rules(project, since),
        budget=Budget(settings.budget.daily_tokens, calls.spent_today()),
        cost_usd=cost,
        agent_tokens=agents.total,
        carried=carried,
        share=_ratio(own.total + carried.tokens, agents.total),
        cost_share=(cost + carried.cost_usd) / agents.cost_usd if cost is not None and agents.cost_usd else None,
        estimate=Estimate(replaced, _ratio(replaced, own.total)),
    )


def _of(totals: Totals, source: str, kind: EntryKind = "added") -> Total:
    return totals.get((source, kind), Total())


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _ledger(project: str | None, since: float, spent: list[calls.Spent], totals: Totals) -> Ledger:
    def for_purpose(purpose: str) -> Calls:
        made = [call for call in spent if call.purpose == purpose]
        failed, unreported = sum(call.state == "failed" for call in made), sum(call.estimated for call in made)
        return Calls(
            len(made), sum(call.total for call in made), failed, unreported, _of(totals, purpose, "skipped").count
        )

    def saver(source: str) -> tuple[Total, Total, Total, int]:
        withheld, shown, reread = (_of(totals, source, kind) for kind in ("withheld", "added", "reread"))
        return withheld, shown, reread, withheld.tokens - shown.tokens - reread.tokens

    added = {source: total for (source, kind), total in totals.items() if kind == "added" and source not in REPLACING}
    injected = Injected(
        prompts=ledger.events_served(project, since, REPLACING),
        tokens=sum(total.tokens for total in added.values()),
        estimated=any(total.estimated for total in added.values()),
        by_source={source: total.tokens for source, total in added.items()},
    )
    return Ledger(
        extraction=for_purpose("extraction"),
        file_summaries=for_purpose("file_summaries"),
        search=for_purpose("search"),
        injected=injected,
        total=sum(call.total for call in spent) + injected.tokens,
        file_gating=Gating(*saver("gating")),
        large_outputs=Outputs(*saver("large_outputs")),
    )


def _tokens_replaced(project: str | None, since: float) -> int:
    total = 0
    for id in [project] if project else [each.id for each in projects.known()]:
        uses = ledger.uses(id, since)
        total += sum(tokens * uses[memory] for memory, tokens in memories.source_tokens(id, uses).items())
    return total
