"""Choose and word the advice that a period's sessions bear out."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from somtum.features.usage import savings
from somtum.features.usage.amounts import short
from somtum.features.usage.savings import Kind, Lead
from somtum.kit.wording import plural

MOST = 3
_SMALLEST_SHARE, _SMALLEST_SAVING = 0.005, 0.05
_NEARLY_AS_GOOD = 0.75
_FEWEST_TIMES: dict[Kind, int] = {"files": 3, "commands": 3, "server": 3}
"""Fewer are no habit."""
_IN_ONE_PROJECT = ("files", "commands", "instructions")


class Advice(Struct, frozen=True, kw_only=True):
    kind: Kind
    text: str
    """What the sessions show, and the one thing to do."""
    saving_usd: float
    """An estimate for the period, after `cost_usd`. Two pieces may save the same money."""
    cost_usd: float
    """Of following it."""
    method: str
    subject: str
    """The context's size, the file, the command or the server."""
    times: int
    sessions: int


def chosen(sessions: Iterable[tuple[str, list[Lead]]], bill: float) -> list[Advice]:
    """From each session's project and leads. The best of each kind, the largest saving first."""
    summed: dict[tuple[Kind, str, str], Lead] = {}
    spread: Counter[tuple[Kind, str, str]] = Counter()
    for project, leads in sessions:
        for lead in leads:
            relative = lead.kind in _IN_ONE_PROJECT and not (lead.kind == "instructions" and lead.name.startswith("/"))
            key = lead.kind, lead.name, project if relative else ""
            summed.setdefault(key, Lead(lead.kind, lead.name)).add(lead.tokens, lead.saved, lead.spent, lead.times)
            spread[key] += 1
    found = [
        _worded(lead, key[2], spread[key])
        for key, lead in summed.items()
        if lead.times >= _FEWEST_TIMES.get(lead.kind, 1)
        and lead.saved - lead.spent >= max(bill * _SMALLEST_SHARE, _SMALLEST_SAVING)
        and not (lead.kind.startswith("server") and (("server called", lead.name, "") in summed or _is_ours(lead)))
    ]
    best = {each.kind: each for each in sorted(found, key=lambda each: each.saving_usd)}
    if "compact" in best:  # A summary loses detail, so a later one is better than its price says.
        enough = best["compact"].saving_usd * _NEARLY_AS_GOOD
        sizes = (each for each in found if each.kind == "compact" and each.saving_usd >= enough)
        best["compact"] = max(sizes, key=lambda each: int(each.subject))
    return sorted(best.values(), key=lambda each: -each.saving_usd)[:MOST]


def _is_ours(server: Lead) -> bool:
    """Somtum's server answers hooks, which no transcript shows as calls."""
    return "somtum" in server.name


def _worded(lead: Lead, project: str, sessions: int) -> Advice:
    usual, several, where = (
        short(lead.tokens / lead.times),
        plural(sessions, "session"),
        f" in {project}" * bool(project),
    )
    rebuilt, kept = short(savings.REBUILT), short(savings.SHORT)
    cut_short = (
        f"The cost of writing and carrying all but {kept} tokens of it, less half for the times that the agent needs "
        "the rest, and an extra request each of those times."
    )
    if lead.kind == "compact":
        size, more = short(int(lead.name)), plural(lead.times, "more compaction")
        text = f"{several} went on past {size} tokens of context. Compact, or hand off to a new session, at {size}."
        method = (
            f"Those sessions replayed with {more}. Each reads the context once, writes "
            f"a {short(savings.SUMMARY)} summary, and goes on from the starting context plus {rebuilt} tokens of "
            "summary and files read again."
        )
    elif lead.kind == "pause":
        text = (
            f"{plural(lead.times, 'prompt')} came after the cache had expired, and paid to write about {usual} tokens "
            f"again. After a long pause, start a new session if the context is over {short(savings.SIZES[0])}."
        )
        method = f"Those rewrites, less writing the starting context and {rebuilt} tokens to pick up the work."
    elif lead.kind == "files":
        text = (
            f"{lead.name}{where} was read {lead.times:,} times in {several}, at about {usual} tokens each. "
            "Split it, or tell the agent to read only the part that it needs."
        )
        method = cut_short
    elif lead.kind == "commands":
        text = (
            f"`{lead.name}`{where} ran {lead.times:,} times in {several}, and printed about {usual} tokens each. "
            "Make it print less, with a quiet option or a filter."
        )
        method = cut_short
    elif lead.kind == "instructions":
        text = (
            f"{lead.name}{where} put about {usual} tokens into every request of {several}. "
            f"Cut it to {kept}, and move the rest into files that the agent reads when it needs them."
        )
        method = f"The cost of carrying all but {kept} tokens, less half for what the agent then reads anyway."
    else:
        text = (
            f"The MCP server {lead.name} was loaded in {several} and never called, at about {usual} tokens in every "
            "request. Switch it off until you need it."
        )
        method = "The cost of carrying what the transcripts show of its tools and instructions. Doing it is free."
    return Advice(
        kind=lead.kind,
        text=text,
        saving_usd=round(lead.saved - lead.spent, 4),
        cost_usd=round(lead.spent, 4),
        method=method,
        subject=lead.name,
        times=lead.times,
        sessions=sessions,
    )
